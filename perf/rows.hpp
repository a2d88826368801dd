#pragma once

#include "timing.hpp"

namespace latke::perf {

struct Row {
  std::string name;  ///< <kernel>/<case>/<precision>/<lattice>
  std::vector<int> lattice;
  Run run;
  bool single;
  bool has_ceiling;
};

/// The rows with published figures that suit this back end.
std::vector<Row> standard_rows();

/// Every case that this lattice allows.
std::vector<Row> rows_at(const std::vector<int>& lattice, bool single);

}  // namespace latke::perf

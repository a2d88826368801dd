#pragma once

#include <latke/io/detail/checksum.hpp>
#include <latke/io/detail/lime.hpp>

namespace latke::detail {

/// A record of binary data, with what the records around it say. What they leave open is 0 or
/// empty.
struct LimeField {
  LimeRecord data;
  bool ildg = false;  ///< whether it has an ildg-format record
  std::vector<std::int64_t> lattice{};
  int real_bytes = 0;
  std::int64_t site_bytes = 0;
  int colours = 0;
  int rows = 3;
  std::optional<Checksum> checksum{};
  std::optional<double> plaquette{};
  std::optional<double> link_trace{};
  std::optional<int> index{};  ///< of a vector in Hadrons' set
};

struct LimeContents {
  std::vector<LimeField> fields;
  std::vector<std::string> other_records;  ///< the types of those that hold more than a format
};

/// Throws if records are damaged or contradict each other.
LimeContents lime_contents(const RawFile& file);

}  // namespace latke::detail

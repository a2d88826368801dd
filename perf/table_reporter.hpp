#pragma once

#include <benchmark/benchmark.h>

namespace latke::perf {

/// One aligned line for each row. Only the first rank's prints.
class TableReporter : public benchmark::BenchmarkReporter {
 public:
  explicit TableReporter(bool speaks) : speaks_(speaks) {}

  bool ReportContext(const Context& context) override;
  void ReportRuns(const std::vector<Run>& runs) override;

 private:
  bool speaks_;
};

}  // namespace latke::perf

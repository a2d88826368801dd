#include "table_reporter.hpp"

#include <format>
#include <iostream>

namespace latke::perf {
namespace {

constexpr int name_width = 46;

}  // namespace

bool TableReporter::ReportContext(const Context& /*context*/) {
  if (speaks_) {
    std::cout << std::format("{:{}}{:>11}{:>10}{:>10}  of ceiling\n", "row", name_width, "ms",
                             "GB/s", "GFLOP/s");
  }
  return true;
}

void TableReporter::ReportRuns(const std::vector<Run>& runs) {
  if (!speaks_) return;
  for (const Run& run : runs) {
    const std::string name =
        run.run_name.function_name + (run.aggregate_name.empty() ? "" : "_" + run.aggregate_name);
    benchmark::UserCounters counters = run.counters;
    const auto column = [&](const char* key, int width, int decimals) {
      const auto counter = counters.extract(key);
      return counter ? std::format("{:{}.{}f}", counter.mapped().value, width, decimals)
                     : std::string(width, ' ');
    };
    std::cout << std::format("{:{}}{:11.4f}", name, name_width, run.GetAdjustedRealTime())
              << column("GB/s", 10, 1) << column("GFLOP/s", 10, 1) << column("share", 12, 2);
    for (const auto& [key, counter] : counters)
      std::cout << std::format("  {}={:.3}", key, counter.value);
    std::cout << '\n' << std::flush;
  }
}

}  // namespace latke::perf

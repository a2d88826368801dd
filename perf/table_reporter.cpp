#include "table_reporter.hpp"

#include <latke/core/error.hpp>

#include <iomanip>
#include <iostream>

namespace latke::perf {
namespace {

constexpr int name_width = 46;

}  // namespace

bool TableReporter::ReportContext(const Context& /*context*/) {
  if (speaks_) {
    std::cout << text(std::left, std::setw(name_width), "row", std::right, std::setw(11), "ms",
                      std::setw(10), "GB/s", std::setw(10), "GFLOP/s", "  of ceiling\n");
  }
  return true;
}

void TableReporter::ReportRuns(const std::vector<Run>& runs) {
  if (!speaks_) return;
  for (const Run& run : runs) {
    const std::string name =
        run.run_name.function_name + (run.aggregate_name.empty() ? "" : "_" + run.aggregate_name);
    std::cout << text(std::left, std::setw(name_width), name);
    benchmark::UserCounters counters = run.counters;
    const auto column = [&](const char* key, int width, int decimals) {
      const auto counter = counters.extract(key);
      return counter ? text(std::fixed, std::setprecision(decimals), std::setw(width),
                            counter.mapped().value)
                     : std::string(width, ' ');
    };
    std::cout << text(std::fixed, std::setprecision(4), std::setw(11), run.GetAdjustedRealTime())
              << column("GB/s", 10, 1) << column("GFLOP/s", 10, 1) << column("share", 12, 2);
    for (const auto& [key, counter] : counters)
      std::cout << text("  ", key, '=', std::setprecision(3), counter.value);
    std::cout << std::endl;
  }
}

}  // namespace latke::perf

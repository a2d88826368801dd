#include "program.hpp"
#include "rows.hpp"
#include "table_reporter.hpp"

#include <latke/core/communicator.hpp>

#include <fstream>
#include <iostream>

namespace latke::perf {
namespace {

struct Settings {
  std::vector<int> lattice;
  std::vector<int> ranks;
  std::string precision;
  std::optional<double> seconds;
  bool su3_bench = false;

  explicit Settings(const app::Arguments& arguments) {
    app::Options options(
        "latke-perf",
        "Time Latke's kernels. Google Benchmark's flags work too, such as\n"
        "--benchmark_filter=force, --benchmark_list_tests and --benchmark_out=FILE.json",
        arguments);
    options.add_extents("--lattice", lattice, "Run every kernel on this lattice");
    options.add_choice("--precision", precision, {"32", "64"}, "With --lattice; 64 by default");
    options.add_extents("--ranks", ranks, "The grid of ranks, for lattices with as many axes");
    options.add("--seconds", seconds,
                "About how long each row is repeated; 0.5 on CPUs and 0.02 on GPUs by default");
    options.add("--su3-bench", su3_bench,
                "Print su3_bench's figures; by default 32^4 in 32 bits, as it does");
    options.parse();
    if (!precision.empty() && lattice.empty() && !su3_bench) {
      throw app::UsageError("--precision needs --lattice");
    }
  }

  Geometry geometry(const std::vector<int>& extents) const {
    const bool applies = ranks.size() == extents.size() || !lattice.empty();
    return Geometry(extents, MPI_COMM_WORLD, applies ? ranks : std::vector<int>{});
  }
};

/// Measured when a row first needs them.
struct Ceilings {
  const Result& copy() { return copy_ ? *copy_ : copy_.emplace(copy_ceiling()); }
  const Result& fma() { return fma_ ? *fma_ : fma_.emplace(fma_ceiling()); }

  /// The least time that the machine allows, over the time taken.
  double share(const Result& result, bool single) {
    const double flops = fma().flops * (single ? 2 : 1);
    return std::max(result.bytes / copy().bytes * copy().seconds,
                    result.flops / flops * fma().seconds) /
           result.seconds;
  }

 private:
  std::optional<Result> copy_;
  std::optional<Result> fma_;
};

/// Rows time themselves, so that all ranks agree on the number of repeats. A row that fails is
/// added to `failures`, and the others still run.
void add_row(const std::string& name, const std::function<Result()>& run,
             std::vector<std::string>& failures) {
  const auto body = [=, &failures](benchmark::State& state) {
    while (state.KeepRunning()) {
      try {
        const Result result = run();
        state.SetIterationTime(result.seconds);
        if (result.bytes > 0) state.counters["GB/s"] = result.bytes / result.seconds / 1e9;
        if (result.flops > 0) state.counters["GFLOP/s"] = result.flops / result.seconds / 1e9;
        for (const auto& [key, value] : result.counters) state.counters[key] = value;
      } catch (const Error& error) {
        failures.push_back(text(name, ": ", error.what()));
        state.SkipWithError(error.what());
      }
    }
  };
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): Google Benchmark keeps it.
  benchmark::RegisterBenchmark(name.c_str(), body)
      ->Iterations(1)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
}

/// Gives Google Benchmark its flags and returns the rest. Only the first rank writes results.
app::Arguments start_benchmark(const app::Arguments& arguments) {
  app::Arguments own;
  app::Arguments flags{"latke-perf"};
  std::string out;
  for (const std::string& argument : arguments) {
    if (!argument.starts_with("--benchmark_")) {
      own.push_back(argument);
    } else if (argument.starts_with("--benchmark_enable_random")) {
      throw app::UsageError(argument, " would give each rank another order of rows");
    } else if (app::is_first_rank() || !argument.starts_with("--benchmark_out")) {
      flags.push_back(argument);
      if (argument.starts_with("--benchmark_out=")) out = argument.substr(argument.find('=') + 1);
    }
  }
  collectively(MPI_COMM_WORLD, [&] {
    if (!out.empty() && !std::ofstream(out, std::ios::app)) throw Error(out, ": cannot write it");
  });
  static std::string program = flags[0];  // Google Benchmark keeps this pointer
  std::vector<char*> pointers{program.data()};
  for (std::size_t i = 1; i < flags.size(); ++i) pointers.push_back(flags[i].data());
  int count = static_cast<int>(pointers.size());
  benchmark::Initialize(&count, pointers.data());
  own.insert(own.end(), pointers.begin() + 1, pointers.begin() + count);
  return own;
}

void run_rows(const Settings& settings, bool own_table) {
  for (const auto& [key, value] : app::describe_build()) {
    benchmark::AddCustomContext(key, app::to_text(value));
  }
  benchmark::AddCustomContext("seconds_per_row", text(seconds_per_row));
  if (!settings.ranks.empty()) benchmark::AddCustomContext("rank_grid", join(settings.ranks));
  Ceilings ceilings;
  std::vector<std::string> failures;
  add_row("ceiling/copy", [&] { return ceilings.copy(); }, failures);
  add_row("ceiling/fma", [&] { return ceilings.fma(); }, failures);
  for (const Row& row : settings.lattice.empty()
                            ? standard_rows()
                            : rows_at(settings.lattice, settings.precision == "32")) {
    const auto run = [&, row] {
      Result result = row.run(settings.geometry(row.lattice));
      if (row.has_ceiling) result.counters["share"] = ceilings.share(result, row.single);
      return result;
    };
    add_row(row.name, run, failures);
  }
  TableReporter table(app::is_first_rank());
  const std::size_t matched = own_table || !app::is_first_rank()
                                  ? benchmark::RunSpecifiedBenchmarks(&table)
                                  : benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  if (matched == 0) throw app::UsageError("--benchmark_filter matches no row");
  if (!failures.empty()) throw Error(join(failures, "\n"));
}

void run(const app::Arguments& arguments) {
  const Settings settings(start_benchmark(arguments));
  if (settings.seconds) seconds_per_row = *settings.seconds;
  if (!settings.lattice.empty()) settings.geometry(settings.lattice);
  if (settings.su3_bench) {
    const std::vector<int> lattice =
        settings.lattice.empty() ? std::vector<int>(4, 32) : settings.lattice;
    return report_like_su3_bench(settings.geometry(lattice), settings.precision != "64");
  }
  run_rows(settings, std::ranges::none_of(arguments, [](const std::string& flag) {
             return flag.starts_with("--benchmark_format");
           }));
}

}  // namespace
}  // namespace latke::perf

int main(int argc, char** argv) {
  return latke::app::run_program("latke-perf", argc, argv, latke::perf::run);
}

#include "subcommand.hpp"

#include <latke/kernels/gauge/flow.hpp>
#include <latke/kernels/gauge/flow_scales.hpp>

#include <cstring>
#include <numeric>

namespace latke::app {
namespace {

struct FlowJob {
  std::vector<std::string> files;
  std::optional<double> time;
  std::optional<double> step;
  std::string precision = "64";
  std::string out;
  ActionOptions action;
  InputOptions input;
  OutputOptions output;
  CommonOptions common;

  explicit FlowJob(Options& options)
      : action(options), input(options), output(options), common(options) {
    options.add("files", files, "Gauge fields of one ensemble, in any format", Need::required);
    options.add("--time", time, "The flow time to reach", Need::required);
    options.add("--step", step,
                "By default 0.02, or a quarter of the stability bound if that is less");
    options.add_choice("--precision", precision, {"32", "64"}, "Of the links; 64 by default");
    options.add("--out", out, "Save the flowed field to this HDF5 file");
    options.parse();
    if (*time < 0) throw UsageError("--time must not be negative");
    if (step && *step <= 0) throw UsageError("--step must be positive");
    if (!out.empty() && files.size() > 1) throw UsageError("--out takes the flow of one file only");
  }
};

std::vector<FileInfo> ensemble_files(const FlowJob& job) {
  std::vector<FileInfo> found = job.input.gauge_files(job.files);
  for (std::size_t n = 0; n < found.size(); ++n) {
    if (found[n].lattice == found[0].lattice) continue;
    throw Error(job.files[n], ": its lattice is ", join(found[n].lattice), " but that of ",
                job.files[0], " is ", join(found[0].lattice),
                "; files that are flowed together form one ensemble");
  }
  return found;
}

/// The files that count for the scales, in the order of their chains. A shell lists config.100
/// before config.20, so names that are all there is to go by are ordered by their numbers.
std::vector<std::size_t> chain_order(const std::vector<std::string>& files,
                                     const std::vector<FileInfo>& found) {
  std::vector<std::size_t> order(files.size());
  std::iota(order.begin(), order.end(), 0);
  const auto mark = [&](std::size_t n) { return found[n].chain.value_or(ChainMark{}); };
  if (files.size() > 1) std::erase_if(order, [&](std::size_t n) { return mark(n).thermalizing; });
  std::ranges::sort(order, [&](std::size_t a, std::size_t b) {
    const auto place = [&](std::size_t n) {
      return std::pair(mark(n).parameters, mark(n).trajectory);
    };
    if (place(a) != place(b)) return place(a) < place(b);
    return strverscmp(files[a].c_str(), files[b].c_str()) < 0;
  });
  return order;
}

void report_scales(const FlowJob& job, const std::vector<FileInfo>& found,
                   const std::vector<double>& times,
                   const std::vector<std::vector<double>>& energies, Printer& printer) {
  std::vector<std::vector<double>> counted;
  for (const std::size_t n : chain_order(job.files, found)) counted.push_back(energies[n]);
  if (counted.size() < found.size()) {
    printer.message(text("t0 and w0 leave out ", found.size() - counted.size(), " of the ",
                         found.size(), " files, which were saved during thermalization"));
  } else if (found[0].chain && found[0].chain->thermalizing) {
    printer.message(job.files[0] + " was saved during thermalization");
  }
  const FlowScales scales = flow_scales(times, counted);
  Record last{{"t0", scales.t0.value}, {"w0", scales.w0.value}};
  if (job.files.size() > 1) {
    last.emplace_back("t0_error", scales.t0.error);
    last.emplace_back("w0_error", scales.w0.error);
  }
  printer.list(last);
}

template <class Real>
void flow_files(const FlowJob& job, const Action& action, double step) {
  Printer printer = job.common.printer();
  const std::vector<FileInfo> found = ensemble_files(job);
  // The default step lies below the bound, which is slow to work out.
  if (job.step && step > action.flow_step_bound()) {
    printer.message(text("warning: the step ", step, " is above this action's stability bound of ",
                         std::format("{:.3}", action.flow_step_bound()),
                         ", so results may be wrong"));
  }
  auto links = job.common.links_for<Su3Field<Real>>(job.files[0], found[0]);
  links.reserve_halo(action.table().halo_depth());
  std::vector<double> times;
  std::vector<std::vector<double>> energies;
  for (const std::string& file : job.files) {
    job.input.load_su3(links, file, printer);
    times.clear();
    energies.emplace_back();
    const auto report = [&](const FlowPoint& point) {
      times.push_back(point.time);
      energies.back().push_back(point.observables.energy);
      printer.row({{"file", file},
                   {"t", point.time},
                   {"plaquette", point.observables.plaquettes.mean()},
                   {"energy_clover", point.observables.energy},
                   {"charge", point.observables.charge}});
      const double done =
          static_cast<double>(energies.size() - 1) + (*job.time > 0 ? point.time / *job.time : 1);
      printer.progress(text("file ", energies.size(), " of ", found.size()),
                       done / static_cast<double>(found.size()));
    };
    // Made for each file, so that its fields and the file's full links are never held together.
    naming(file, [&] {
      GradientFlow<Real>(links.lattice(), action).run(links, *job.time, step, report);
    });
  }
  if (!job.out.empty()) save(links, job.out, job.output);
  report_scales(job, found, times, energies, printer);
}

}  // namespace

void flow(Options& options) {
  FlowJob job(options);
  const Action action = job.action.action();
  const double step = job.step ? *job.step : default_flow_step(action);
  if (*job.time / step > GradientFlow<double>::max_steps) {
    throw UsageError("--time and --step make more than ", GradientFlow<double>::max_steps,
                     " steps");
  }
  if (!job.out.empty()) job.output.check(job.out);
  (job.precision == "32" ? flow_files<float> : flow_files<double>)(job, action, step);
}

}  // namespace latke::app

#include "subcommand.hpp"

#include <latke/kernels/gauge/flow.hpp>
#include <latke/kernels/gauge/flow_scales.hpp>

#include <iomanip>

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
    options.add("files", files, "Gauge fields in HDF5, NERSC or MILC format, in the chain's order",
                Need::required);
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

Lattice<4> common_lattice(const FlowJob& job) {
  const auto lattices = job.input.gauge_lattices(job.files);
  for (std::size_t n = 0; n < lattices.size(); ++n) {
    if (lattices[n] == lattices[0]) continue;
    throw Error(job.files[n], ": its lattice is ", join(lattices[n]), " but that of ", job.files[0],
                " is ", join(lattices[0]), "; files that are flowed together form one ensemble");
  }
  return Lattice<4>(job.common.geometry(lattices[0]));
}

template <class Real>
void flow_files(const FlowJob& job, const Action& action, double step) {
  Printer printer = job.common.printer();
  const Lattice<4> lattice = common_lattice(job);
  // The default step lies below the bound, which is slow to work out.
  if (job.step && step > action.flow_step_bound()) {
    printer.message(text("warning: the step ", step, " is above this action's stability bound of ",
                         std::setprecision(3), action.flow_step_bound(),
                         ", so results may be wrong"));
  }
  Su3Field<Real> links(lattice);
  links.reserve_halo(action.table().halo_depth());
  std::vector<double> times;
  std::vector<std::vector<double>> energies;
  for (const std::string& file : job.files) {
    if (const double defect = load(links, file, job.input); defect > 0) {
      printer.message(text(file, ": projected the links to SU(3); they were off by up to ",
                           std::setprecision(2), defect));
    }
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
    };
    // Made for each file, so that its fields and the file's full links are never held together.
    naming(file, [&] { GradientFlow<Real>(lattice, action).run(links, *job.time, step, report); });
  }
  if (!job.out.empty()) save(links, job.out, job.output);

  const FlowScales scales = flow_scales(times, energies);
  Record last{{"t0", scales.t0.value}, {"w0", scales.w0.value}};
  if (job.files.size() > 1) {
    last.emplace_back("t0_error", scales.t0.error);
    last.emplace_back("w0_error", scales.w0.error);
  }
  printer.list(last);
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

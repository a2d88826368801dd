#include "subcommand.hpp"

#include <latke/kernels/gauge/observables.hpp>

namespace latke::app {

void measure(Options& options) {
  std::vector<std::string> files;
  std::optional<double> beta;
  options.add("files", files, "Gauge fields, in any format", Need::required);
  options.add("--beta", beta, "Also measure the action and its squared force at this coupling");
  ActionOptions action_options(options);
  InputOptions input(options);
  CommonOptions common(options);
  options.parse();
  const Action action = action_options.action();
  Printer printer = common.printer();
  const std::vector<FileInfo> found = input.gauge_files(files);

  for (std::size_t n = 0; n < files.size(); ++n) {
    auto links = common.links_for<GaugeField<double>>(files[n], found[n]);
    links.reserve_halo(std::max(2, beta ? action.table().halo_depth() : 0));
    load(links, files[n], input);
    const CloverObservables observables = clover(links);
    const Complex<double> polyakov = polyakov_loop(links);
    Record record{{"file", files[n]},
                  {"lattice", found[n].lattice},
                  {"plaquette", observables.plaquettes.mean()},
                  {"plaquette_spatial", observables.plaquettes.spatial},
                  {"plaquette_temporal", observables.plaquettes.temporal},
                  {"rectangle", mean_loop(links, "xxyXXY")},
                  {"link_trace", link_trace(links)},
                  {"polyakov", std::vector{polyakov.re, polyakov.im}},
                  {"energy_clover", observables.energy},
                  {"charge", observables.charge}};
    if (beta) {
      record.emplace_back("action", gauge_action(links, action, *beta));
      record.emplace_back("force_norm2", force_norm2(links, action, *beta));
    }
    printer.list(record);
  }
  if (!beta && action_options.given()) printer.message("the action is measured only with --beta");
}

}  // namespace latke::app

#include "subcommand.hpp"

#include <latke/kernels/reduce.hpp>

namespace latke::app {

void stats(Options& options) {
  std::string file;
  options.add("file", file, "A field, in any format", Need::required);
  InputOptions input(options);
  CommonOptions common(options);
  options.parse();

  const FileInfo found = inspect(file, MPI_COMM_WORLD, input);
  SiteFormat site = found.site;
  // A third row that is rebuilt from single precision has more digits than the file's.
  if (found.holds_gauge_field()) site.real_bytes = sizeof(double);
  AnyField field = common.field_for(file, found, site);
  load(field, file, input);
  const std::vector<double> sum = reduce_components(field, Operation::sum);
  const std::vector<double> min = reduce_components(field, Operation::min);
  const std::vector<double> max = reduce_components(field, Operation::max);

  Printer printer = common.printer();
  if (printer.json()) {
    return printer.list({{"lattice", found.lattice}, {"sum", sum}, {"min", min}, {"max", max}});
  }
  const std::string title = text(file, ", lattice ", join(found.lattice));
  for (int c = 0; c < field.reals(); ++c) {
    printer.row({{"", title}, {"component", c}, {"sum", sum[c]}, {"min", min[c]}, {"max", max[c]}});
  }
}

}  // namespace latke::app

#include "subcommand.hpp"

namespace latke::app {

void convert(Options& options) {
  std::string in;
  std::string out;
  std::string precision;
  options.add("in", in, "A field, in any format", Need::required);
  options.add("out", out, "The file to write", Need::required);
  OutputOptions output(options);
  options.add_choice("--format", output.format, format_names(), "Of the file to write",
                     Need::required);
  options.add_choice("--precision", precision, {"32", "64"}, "By default the input's");
  options.add("--two-rows", output.two_rows, "NERSC's short form, for links in SU(3)");
  InputOptions input(options);
  CommonOptions common(options);
  options.parse();
  if (!precision.empty()) output.precision = std::stoi(precision);
  // What fails for the most modest gauge field is wrong whatever the input.
  naming<UsageError>(output.two_rows ? "--two-rows" : "--precision",
                     [&] { check_format({2, 2, 2, 2}, {sizeof(float), true, {4, 3, 3}}, output); });

  const FileInfo found = inspect(in, MPI_COMM_WORLD, input);
  naming(out, [&] { check_format(found.lattice, found.site, output); });
  output.check(out);
  output.chain = found.chain;
  Printer printer = common.printer();
  if (found.holds_gauge_field()) {
    // Headers state the plaquette, and a rebuilt row has more digits than the file's.
    if (precision.empty() && output.format != "openqcd")
      output.precision = 8 * found.site.real_bytes;
    auto links = common.links_for<GaugeField<double>>(in, found);
    load(links, in, input);
    save(links, out, output);
    const double rounding = output.precision == 32 ? 1e-6 : 1e-14;
    if (const double defect = output.two_rows ? su3_defect(links) : 0; defect > rounding) {
      printer.message(text(out, ": its third rows will be rebuilt, and differ from those of ", in,
                           " by about ", std::format("{:.2}", defect)));
    }
  } else {
    AnyField field = common.field_for(in, found, found.site);
    load(field, in, input);
    save(field, out, output);
  }
  std::vector<std::string> left = found.unread;
  if (found.chain && output.format != "hdf5") left.emplace_back("its place in its chain");
  if (!left.empty()) printer.message(text(in, ": left behind ", join(left, ", ")));
}

}  // namespace latke::app

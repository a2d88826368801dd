#include "subcommand.hpp"

#include <latke/core/random.hpp>

namespace latke::app {

void create(Options& options) {
  std::string file;
  std::vector<int> extents;
  std::string start = "hot";
  RandomKey key;
  options.add("file", file, "The HDF5 file to write", Need::required);
  options.add_extents("--lattice", extents, "Such as 8x8x8x16", Need::required);
  options.add_choice("--start", start, {"hot", "cold"},
                     "Haar-random links, the default, or unit ones");
  options.add("--seed", key.seed, "For random links; 0 by default");
  OutputOptions output(options);
  CommonOptions common(options);
  options.parse();
  if (extents.size() != 4) throw UsageError("--lattice: a gauge field needs four extents");
  output.check(file);

  Su3Field<double> links{Lattice<4>(common.geometry(extents))};
  if (start == "hot") {
    fill_haar(links, key);
  } else {
    fill_unit(links);
  }
  save(links, file, output);
}

}  // namespace latke::app

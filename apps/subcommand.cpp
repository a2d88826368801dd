#include "subcommand.hpp"

#include <latke/core/rank_grid.hpp>

#include <filesystem>

namespace latke::app {
namespace {

/// Blames an option for what the library refuses.
template <class Work>
auto blaming(const std::string& option, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw UsageError(option, ": ", error.what());
  }
}

LoopTerm parse_loop(const std::string& written) {
  const std::size_t equals = written.find('=');
  if (equals == std::string::npos) {
    throw UsageError("--loop: '", written, "' is not SHAPE=COEFFICIENT, such as xyXY=1");
  }
  std::string shape = written.substr(0, equals);
  std::erase(shape, ' ');
  return {shape, parse_number(written.substr(equals + 1), "--loop")};
}

}  // namespace

CommonOptions::CommonOptions(Options& options) {
  options.add("--json", json_, "Print JSON Lines instead of tables");
  options.add_extents("--ranks", ranks_, "The grid of ranks, such as 1x1x2x2; chosen if not given");
}

Geometry CommonOptions::geometry(const std::vector<int>& extents) const {
  if (!ranks_.empty()) blaming("--ranks", [&] { check_rank_grid(extents, ranks_, world_size()); });
  return Geometry(extents, MPI_COMM_WORLD, ranks_);
}

ActionOptions::ActionOptions(Options& options) {
  options.add_choice("--action", name_, {"wilson", "symanzik", "iwasaki", "dbw2"},
                     "The gauge action; wilson by default");
  options.add("--loop", loops_,
              "SHAPE=COEFFICIENT, such as xxyXXY=-0.1, once for each shape of your own action");
}

Action ActionOptions::action() const {
  if (loops_.empty()) return Action::named(name_.empty() ? "wilson" : name_);
  if (!name_.empty()) throw UsageError("give --action or --loop, not both");
  std::vector<LoopTerm> terms;
  std::transform(loops_.begin(), loops_.end(), std::back_inserter(terms), parse_loop);
  return blaming("--loop", [&] { return Action(terms); });
}

InputOptions::InputOptions(Options& options) {
  options.add("--ignore-checksum", ignore_checksum, "Accept a wrong checksum or stated plaquette");
  options.add_extents("--lattice", lattice, "The lattice that the file must have");
  options.add("--dataset", dataset, "The dataset of an HDF5 file; data by default");
}

std::vector<std::vector<int>> InputOptions::gauge_lattices(
    const std::vector<std::string>& files) const {
  std::vector<std::vector<int>> lattices;
  for (const std::string& file : files) {
    const FileInfo found = inspect(file, MPI_COMM_WORLD, *this);
    if (!found.holds_gauge_field() || found.lattice.size() != 4) {
      throw Error(file,
                  ": it is not an SU(3) gauge field, which has the shape (t, z, y, x, 4, 3, 3) ",
                  "and complex numbers");
    }
    lattices.push_back(found.lattice);
  }
  return lattices;
}

OutputOptions::OutputOptions(Options& options) {
  options.add("--force", overwrite, "Replace the output file if it exists");
  history = options.call();
}

void OutputOptions::check(const std::string& path) const {
  collectively(MPI_COMM_WORLD, [&] {
    if (!overwrite && std::filesystem::is_regular_file(path)) {
      throw Error(path, ": it exists; --force replaces it");
    }
  });
  check_target(path, MPI_COMM_WORLD, *this);
}

}  // namespace latke::app

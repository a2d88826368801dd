#include "subcommand.hpp"

#include <latke/core/rank_grid.hpp>

namespace latke::app {
namespace {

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

void CommonOptions::check_ranks(const std::vector<int>& extents) const {
  if (ranks_.empty()) return;
  naming<UsageError>("--ranks", [&] { check_rank_grid(extents, ranks_, world_size()); });
}

Geometry CommonOptions::geometry(const std::vector<int>& extents) const {
  check_ranks(extents);
  return Geometry(extents, MPI_COMM_WORLD, ranks_);
}

AnyField CommonOptions::field_for(const std::string& file, const FileInfo& found,
                                  const SiteFormat& site) const {
  check_ranks(found.lattice);
  return naming(file, [&] { return AnyField(geometry(found.lattice), site); });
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
  std::ranges::transform(loops_, std::back_inserter(terms), parse_loop);
  return naming<UsageError>("--loop", [&] { return Action(terms); });
}

InputOptions::InputOptions(Options& options, Need lattice_need) {
  options.add("--ignore-checksum", ignore_checksum, "Accept a wrong checksum or stated plaquette");
  options.add_extents("--lattice", lattice,
                      "Such as 8x8x8x16; an input must have it, or is taken to if it states none",
                      lattice_need);
  options.add("--dataset", dataset,
              "The dataset of an HDF5 file, or the number of a gauge field in a LIME file");
}

std::vector<FileInfo> InputOptions::gauge_files(const std::vector<std::string>& files) const {
  std::vector<FileInfo> found;
  for (const std::string& file : files) {
    found.push_back(inspect(file, MPI_COMM_WORLD, *this));
    if (found.back().holds_gauge_field()) continue;
    throw Error(file,
                ": it is not an SU(3) gauge field, which has the shape (t, z, y, x, 4, 3, 3) ",
                "and complex numbers");
  }
  return found;
}

OutputOptions::OutputOptions(Options& options) {
  options.add("--force", overwrite, "Replace the output file if it exists");
  history = options.call();
}

}  // namespace latke::app

#include "subcommand.hpp"

#include <latke/io/meson_files.hpp>

#include <set>

namespace latke::app {
namespace {

std::vector<Gamma> parse_gammas(const std::vector<std::string>& words) {
  std::vector<Gamma> gammas;
  std::set<std::string> seen;
  for (const std::string& name : split_list(join(words, " "))) {
    const auto named = [&] { return name == "all" ? Gamma::all() : std::vector{Gamma(name)}; };
    for (const Gamma& gamma : naming<UsageError>("--gamma", named)) {
      if (seen.insert(gamma.name()).second) gammas.push_back(gamma);
    }
  }
  if (gammas.empty()) throw UsageError("--gamma names no matrix");
  return gammas;
}

std::vector<Momentum> parse_momenta(const std::vector<std::string>& words) {
  std::vector<Momentum> momenta;
  std::set<Momentum> seen;
  for (const std::string& word : words) {
    const std::vector<std::string> parts = split_list(word);
    if (parts.size() != 3) {
      throw UsageError("--momentum: '", word, "' is not three numbers such as 0,0,1");
    }
    Momentum momentum{};
    // Adding zero turns -0 into 0, for the file's name.
    for (int axis = 0; axis < 3; ++axis)
      momentum[axis] = parse_number(parts[axis], "--momentum") + 0.0;
    if (seen.insert(momentum).second) momenta.push_back(momentum);
  }
  return momenta;
}

}  // namespace

void contract(Options& options) {
  MesonJob job;
  std::vector<std::string> gammas;
  std::vector<std::string> momenta;
  std::string precision = "32";
  options.add("--left", job.left,
              "The vectors that are conjugated, in HDF5 or as Hadrons saves them", Need::required);
  options.add("--right", job.right, "The other vectors", Need::required);
  options.add_words("--gamma", gammas, "Names such as Gamma5, GammaX or SigmaXY, or all",
                    Need::required);
  options.add_words("--momentum", momenta, "Such as 0,0,1, in units of 2 pi / L; 0,0,0 by default");
  options.add("--out", job.folder, "The folder for the meson fields", Need::required);
  options.add_choice("--precision", precision, {"32", "64"},
                     "Of the files written; 32 by default, as Hadrons reads them");
  options.add_bytes("--memory", job.memory_bytes,
                    "For each rank, such as 8GiB; by default 80% of what is free");
  options.add("--force", job.overwrite, "Replace output files that exist");
  InputOptions input(options);
  CommonOptions common(options);
  options.parse();
  job.kinds.gammas = parse_gammas(gammas);
  if (!momenta.empty()) job.kinds.momenta = parse_momenta(momenta);
  job.precision = std::stoi(precision);
  job.input = input;

  std::vector<int> extents = input.lattice;
  if (extents.empty()) {
    extents = inspect(job.left, MPI_COMM_WORLD, input).lattice;
    extents.resize(4, 1);
  }
  if (extents.size() != 4) throw UsageError("--lattice: vectors need four extents");
  const Lattice<4> lattice(common.geometry(extents));
  Printer printer = common.printer();
  printer.progress("contraction", 0);
  const MesonBlocks blocks = write_meson_files(
      lattice, job, [&](double share) { printer.progress("contraction", share); });
  printer.message(text("100% done: ", job.kinds.gammas.size() * job.kinds.momenta.size(),
                       " meson fields are in ", job.folder, ", from blocks of ", blocks.left, " x ",
                       blocks.right, " vectors"));
}

}  // namespace latke::app

// Meson fields from files of vectors to Hadrons' files, in blocks that fit a memory budget.
#pragma once

#include <latke/io/files.hpp>
#include <latke/kernels/meson_fields.hpp>

#include <functional>

namespace latke {

struct MesonJob {
  std::string left;  ///< conjugated; usually Hadrons' w
  std::string right;
  MesonKinds kinds;
  std::string folder;  ///< for the results; made if need be
  /// Of the results. The products are in double unless this and both inputs are 32.
  int precision = 32;
  /// For each rank's vectors, results and work space. By default 80% of what is free.
  double memory_bytes = 0;
  bool overwrite = false;
  LoadOptions input{};
};

/// As Hadrons names it, such as "Gamma5_0_-1_0". Its file is this with ".h5".
std::string meson_name(const Gamma& gamma, const Momentum& momentum);

/// How many vectors of each side, and how many momenta, were worked on at once.
struct MesonBlocks {
  int left;
  int right;
  int momenta;
};

/// Collective. The files appear when all are whole. `progress` gets the share that is done.
MesonBlocks write_meson_files(const Lattice<4>& lattice, const MesonJob& job,
                              const std::function<void(double)>& progress = {});

}  // namespace latke

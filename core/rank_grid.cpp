#include <latke/core/rank_grid.hpp>

#include <latke/core/error.hpp>

#include <limits>

namespace latke {
namespace {

/// In units of one site's work. A ghost costs more along the faster axes, where faces are
/// scattered in memory and cut through packs.
double cost(std::span<const int> extents, std::span<const int> grid) {
  double volume = 1;
  double halo_share = 0;
  for (std::size_t axis = 0; axis < grid.size(); ++axis) {
    const int local = (extents[axis] - 1) / grid[axis] + 1;
    const double weight = axis == 0 ? 4 : 1 + 0.1 * static_cast<double>(grid.size() - 1 - axis);
    volume *= local;
    if (grid[axis] > 1) halo_share += weight * (0.01 + 1.0 / local);
  }
  return volume * (1 + halo_share);
}

/// Empty if there is none.
std::vector<int> best_grid(std::span<const int> extents, int ranks) {
  std::vector<int> grid(extents.size());
  std::vector<int> best;
  double least = std::numeric_limits<double>::infinity();
  const auto search = [&](const auto& self, std::size_t axis, int left) -> void {
    if (axis == grid.size()) {
      if (left > 1 || cost(extents, grid) >= least) return;
      least = cost(extents, grid);
      best = grid;
      return;
    }
    for (grid[axis] = 1; grid[axis] <= std::min(left, extents[axis]); ++grid[axis]) {
      if (left % grid[axis] == 0) self(self, axis + 1, left / grid[axis]);
    }
  };
  search(search, 0, ranks);
  return best;
}

}  // namespace

std::vector<int> choose_rank_grid(std::span<const int> extents, int ranks) {
  std::vector<int> grid = best_grid(extents, ranks);
  if (!grid.empty()) return grid;
  int fewer = ranks;
  while (grid.empty()) grid = best_grid(extents, --fewer);
  throw Error("too many ranks: no grid of ", ranks, " ranks leaves each a site of the ",
              join(extents), " lattice; ", fewer, " would work, as ", join(grid));
}

void check_rank_grid(std::span<const int> extents, std::span<const int> grid, int ranks) {
  const auto refuse = [&](const std::string& cause) {
    throw Error("the rank grid ", join(grid), " ", cause, "; ",
                join(choose_rank_grid(extents, ranks)), " would work");
  };
  if (grid.size() != extents.size()) {
    refuse(text("has ", grid.size(), " axes and the lattice has ", extents.size()));
  }
  double count = 1;
  for (std::size_t axis = 0; axis < grid.size(); ++axis) {
    if (grid[axis] < 1 || grid[axis] > extents[axis]) {
      refuse(text("leaves a rank without a site of the ", join(extents), " lattice"));
    }
    count *= grid[axis];
  }
  if (count != ranks) refuse(text("is for ", count, " ranks and this run has ", ranks));
}

}  // namespace latke

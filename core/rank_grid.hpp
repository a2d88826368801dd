#pragma once

#include <span>
#include <vector>

namespace latke {

/// The grid of ranks with the least work and halo for its busiest rank. Later axes are split
/// first. Throws, naming rank counts that work, if no grid leaves each rank a site.
std::vector<int> choose_rank_grid(std::span<const int> extents, int ranks);

/// Throws, naming a grid that works, unless `grid` holds `ranks` ranks and leaves each a site.
void check_rank_grid(std::span<const int> extents, std::span<const int> grid, int ranks);

}  // namespace latke

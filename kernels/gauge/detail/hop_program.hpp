// Paths and loops, flattened into the list of links that a kernel multiplies.
#pragma once

#include <latke/core/lattice.hpp>
#include <latke/kernels/gauge/steps.hpp>

#include <cstdint>
#include <map>
#include <memory>

namespace latke::detail {

struct Hop {
  enum Role : std::uint8_t {
    factor,  ///< of a product
    empty,   ///< stands for a product of no links
    close    ///< multiplies the weighted sum of the products since the last such hop
  };

  struct alignas(8) Step {
    std::array<std::int8_t, 4> at;  ///< the link's site, from the kernel's
    std::uint8_t direction;
    bool backward;
    Role role;
    bool last;  ///< of its product
  };

  Step step;
  double weight;  ///< of the product that ends here
};

/// Paths or loops with their weights.
using WeightedSteps = std::map<Steps, double>;

struct HopProgram {
  static constexpr int max_parts = 6;

  std::vector<Hop> hops;
  std::array<int, max_parts + 1> part_starts{};
  int depth = 0;  ///< of the halo that the hops reach
};

/// One part for each direction. Paths that end on the same link share its multiplication.
std::shared_ptr<const HopProgram> compile_paths(const std::array<WeightedSteps, 4>& paths);

/// The loops are dealt out to all the parts.
std::shared_ptr<const HopProgram> compile_loops(const WeightedSteps& loops);

struct HopsOnDevice {
  const Hop* hops;
  std::array<int, HopProgram::max_parts + 1> part_starts;
};

/// Collective. The lattice keeps the copies of the last few programs.
HopsOnDevice on_device(const std::shared_ptr<const HopProgram>& program, const Geometry& geometry);

}  // namespace latke::detail

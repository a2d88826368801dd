#include <latke/kernels/gauge/detail/hop_program.hpp>

#include <latke/core/memory.hpp>

#include <deque>

namespace latke::detail {
namespace {

using Site = std::array<int, 4>;

/// Appends the hop for one step from `x`, and moves `x`.
void append_hop(HopProgram& program, Site& x, int step, Hop::Role role) {
  const int axis = axis_of(step);
  if (is_backward(step)) --x[axis];
  Hop hop{{{}, static_cast<std::uint8_t>(axis), is_backward(step), role, false}, 0};
  for (int d = 0; d < 4; ++d) {
    hop.step.at[d] = static_cast<std::int8_t>(x[d]);
    program.depth = std::max(program.depth, std::abs(x[d]));
  }
  program.hops.push_back(hop);
  if (!is_backward(step)) ++x[axis];
}

void append_product(HopProgram& program, Site x, const Steps& steps, double weight) {
  if (steps.empty()) program.hops.push_back({{{}, 0, false, Hop::empty, false}, 0});
  for (const int step : steps) append_hop(program, x, step, Hop::factor);
  program.hops.back().step.last = true;
  program.hops.back().weight = weight;
}

struct CopiedProgram {
  std::shared_ptr<const HopProgram> program;
  Buffer<Hop> hops;
};

}  // namespace

std::shared_ptr<const HopProgram> compile_paths(const std::array<WeightedSteps, 4>& paths) {
  auto program = std::make_shared<HopProgram>();
  for (int mu = 0; mu < 4; ++mu) {
    std::map<int, WeightedSteps> by_last_step;
    for (const auto& [path, weight] : paths[mu]) {
      by_last_step[path.back()][Steps(path.begin(), path.end() - 1)] = weight;
    }
    for (const auto& [last, heads] : by_last_step) {
      for (const auto& [head, weight] : heads) {
        append_product(*program, displacement({mu}), head, weight);
      }
      Site x = displacement({reverse(last)});
      append_hop(*program, x, last, Hop::close);
    }
    program->part_starts[mu + 1] = static_cast<int>(program->hops.size());
  }
  return program;
}

std::shared_ptr<const HopProgram> compile_loops(const WeightedSteps& loops) {
  auto program = std::make_shared<HopProgram>();
  for (int part = 0; part < HopProgram::max_parts; ++part) {
    int number = 0;
    for (const auto& [loop, weight] : loops) {
      if (number++ % HopProgram::max_parts == part) append_product(*program, {}, loop, weight);
    }
    program->part_starts[part + 1] = static_cast<int>(program->hops.size());
  }
  return program;
}

HopsOnDevice on_device(const std::shared_ptr<const HopProgram>& program, const Geometry& geometry) {
  constexpr std::size_t most_kept = 16;
  auto& kept = geometry.workspace<std::deque<CopiedProgram>>();
  for (const CopiedProgram& copy : kept) {
    if (copy.program == program) return {copy.hops.data(), program->part_starts};
  }
  // Kernels read one hop ahead.
  std::vector<Hop> hops = program->hops;
  hops.emplace_back();
  const auto copy = allocate<Hop>(geometry, "latke::gauge::hops", static_cast<Index>(hops.size()));
  Kokkos::deep_copy(copy, Buffer<Hop, Kokkos::HostSpace>(hops.data(), hops.size()));
  if (kept.size() == most_kept) kept.pop_front();
  kept.push_back({program, copy});
  return {copy.data(), program->part_starts};
}

}  // namespace latke::detail

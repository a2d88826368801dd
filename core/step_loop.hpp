#pragma once

#include <latke/core/field.hpp>

namespace latke::detail {

/// Calls body(first site, in the order of storage) for this rank's steps of `Width` sites. The last
/// step of a line runs on into padding or ghosts.
template <int Width, class Body>
void for_each_step(const std::string& label, const Geometry& geometry, const Body& body) {
  // Finding a task's place takes divisions, which a CPU spreads over many steps.
  constexpr int task_steps = on_gpu ? 1 : 1024 / Width;
  Box tasks = steps_of(geometry, Width).pack_box();
  const int line_steps = tasks.extent[0];
  tasks.extent[0] = ceil_divide(line_steps, task_steps);
  for_each_index(
      label, tasks.volume(), KOKKOS_LAMBDA(Index task) {
        Coordinates x = tasks.point(task);
        const int first = x[0] * task_steps;
        for (int step = 0; step < task_steps && first + step < line_steps; ++step) {
          x[0] = (first + step) * Width;
          body(x);
        }
      });
}

}  // namespace latke::detail

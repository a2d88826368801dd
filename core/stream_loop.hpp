#pragma once

#include <latke/core/divisor.hpp>
#include <latke/core/random.hpp>
#include <latke/core/step_loop.hpp>

namespace latke::detail {

using PackStreams = RandomStreams<Pack<double>>;

/// Calls body(first site, in the order of storage; its step's random streams).
template <class Body>
void for_each_stream(const std::string& label, const Geometry& geometry, RandomKey key,
                     const Body& body) {
  const AxisOrder& order = geometry.axis_order();
  const Box global = geometry.global_box();
  const Index origin = global.number(geometry.local_box().first);
  std::array<Index, max_dimensions> strides{};
  for (int place = 0; place < max_dimensions; ++place)
    strides.at(place) = global.stride(order.axis_at(place));
  const Divisor by_row(geometry.local_box().extent[order.axis_at(0)]);
  for_each_step<pack_width<double>>(
      label, geometry, KOKKOS_LAMBDA(const Coordinates& x) {
        Index line = origin;
        LATKE_UNROLL
        for (int place = 1; place < max_dimensions; ++place) line += x[place] * strides[place];
        PackStreams::Sites sites;
        for (int lane = 0; lane < pack_width<double>; ++lane) {
          auto along = static_cast<unsigned>(x[0] + lane);
          const Index rows = by_row.take(along);
          sites[lane] = line + rows * strides[1] + along * strides[0];
        }
        PackStreams streams(key, sites);
        body(x, streams);
      });
}

}  // namespace latke::detail

// Products of links along paths.
#pragma once

#include <latke/kernels/gauge/detail/hop_program.hpp>
#include <latke/kernels/gauge/detail/link_cursor.hpp>

namespace latke::detail {

/// Steps of a Walker. A negative one goes backwards.
inline constexpr int along_mu = 1;
inline constexpr int along_nu = 2;
inline constexpr int along_rho = 3;

/// Follows a path whose shape is known at compile time, along three axes given at run time.
template <class Cursor>
struct Walker {
  using Value = Cursor::Value;

  const Cursor& cursor;
  std::array<Axis, 3> axes;
  std::array<int, 3> at{};

  template <int... Steps>
  LATKE_INLINE Walker after() const {
    Walker moved = *this;
    ((moved.at[(Steps > 0 ? Steps : -Steps) - 1] += Steps > 0 ? 1 : -1), ...);
    return moved;
  }

  /// The stored link that a step from here crosses; see LinkCursor::link.
  template <int Step>
  LATKE_INLINE const Value& link(Value& spare) const {
    if constexpr (Step < 0) {
      return after<Step>().template link<-Step>(spare);
    } else {
      return cursor.link(axes[0].offset(at[0]) + axes[1].offset(at[1]) + axes[2].offset(at[2]),
                         axes[Step - 1].direction, spare);
    }
  }

  /// The product of one step.
  template <int Step>
  LATKE_INLINE decltype(auto) start(Value& spare) const {
    if constexpr (Step < 0 && on_gpu) {
      return reversed(link<Step>(spare));
    } else if constexpr (Step < 0) {
      return Reversed<typename Cursor::T, Cursor::rows>{link<Step>(spare)};
    } else {
      return link<Step>(spare);
    }
  }

  template <int Step, int... Rest, class Product>
  LATKE_INLINE Value extend(const Product& product) const {
    Value spare;
    if constexpr (sizeof...(Rest) == 0) {
      return times<(Step < 0)>(product, link<Step>(spare));
    } else {
      return after<Step>().template extend<Rest...>(times<(Step < 0)>(product, link<Step>(spare)));
    }
  }

  template <int Step, int... Rest>
  LATKE_INLINE Value product() const {
    Value spare;
    return after<Step>().template extend<Rest...>(start<Step>(spare));
  }

  template <int Step, int... Rest, class Sum, class Product>
  LATKE_INLINE void add_extended(Sum& sum, const Product& product) const {
    Value spare;
    if constexpr (sizeof...(Rest) == 0) {
      add_path<(Step < 0)>(sum, product, link<Step>(spare));
    } else {
      after<Step>().template add_extended<Rest...>(sum,
                                                   times<(Step < 0)>(product, link<Step>(spare)));
    }
  }

  template <int Step, int... Rest, class Sum>
  LATKE_INLINE void add_product(Sum& sum) const {
    Value spare;
    after<Step>().template add_extended<Rest...>(sum, start<Step>(spare));
  }
};

/// Runs one part of a program. Calls finish(product, weight) where a product ends, and
/// close(link, backward) at a closing hop.
template <class Cursor, class Finish, class Close>
LATKE_INLINE void run_hops(const Cursor& cursor, const HopsOnDevice& program, int part,
                           const Finish& finish, const Close& close) {
  using Value = Cursor::Value;
  int first = 0;
  int end = 0;
  LATKE_UNROLL
  for (int other = 0; other < HopProgram::max_parts; ++other) {
    first = other == part ? program.part_starts[other] : first;
    end = other == part ? program.part_starts[other + 1] : end;
  }
  // The next hop's place is worked out while this one's link is on its way.
  const Hop* hop = program.hops + first;
  const auto place = [&] {
    const Hop::Step step = hop->step;
    Offset offset{};
    LATKE_UNROLL
    for (int axis = 0; axis < 4; ++axis)
      offset = offset + cursor.axis(axis).any_offset(step.at[axis]);
    return std::pair<Offset, Hop::Step>(offset, step);
  };
  auto next = place();
  const auto advance = [&](Hop::Step& step) {
    step = next.second;
    Value spare;
    const Value link = cursor.link(next.first, step.direction, spare);
    ++hop;
    next = place();
    return link;
  };
  LATKE_NO_UNROLL
  while (hop < program.hops + end) {
    Hop::Step step;
    Value product = advance(step);
    if (step.role == Hop::close) {
      close(product, step.backward);
      continue;
    }
    const Hop::Step opening = step;
    Value link{};
    if (!opening.last) link = advance(step);
    if (opening.backward) product = reversed(product);
    if (opening.role == Hop::empty) product = identity<typename Cursor::T, Cursor::rows, 3>();
    LATKE_NO_UNROLL
    while (!opening.last) {
      product = step.backward ? times<true>(product, link) : times<false>(product, link);
      if (step.last) break;
      link = advance(step);
    }
    finish(product, hop[-1].weight);
  }
}

}  // namespace latke::detail

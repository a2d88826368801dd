#pragma once

#include <latke/core/kokkos.hpp>

#include <array>

namespace latke {

inline constexpr int max_dimensions = 5;

/// x first. Axes beyond a lattice's dimensions have extent 1 and coordinate 0.
using Coordinates = std::array<int, max_dimensions>;

template <class T>
LATKE_INLINE constexpr T ceil_divide(T a, T b) {
  return (a + b - 1) / b;
}

template <class T>
LATKE_INLINE constexpr T round_up(T a, T multiple) {
  return ceil_divide(a, multiple) * multiple;
}

/// Brings a coordinate that is less than one period out of range back into [0, period).
LATKE_INLINE int wrap(int x, int period) {
  return x < 0 ? x + period : x >= period ? x - period : x;
}

struct Box {
  Coordinates first{};
  Coordinates extent{1, 1, 1, 1, 1};

  LATKE_INLINE Index volume() const {
    Index product = 1;
    LATKE_UNROLL
    for (int axis = 0; axis < max_dimensions; ++axis) product *= extent[axis];
    return product;
  }

  /// By how much a point's number grows with a step along the axis.
  Index stride(int axis) const {
    Index product = 1;
    for (int faster = 0; faster < axis; ++faster) product *= extent[faster];
    return product;
  }

  /// The coordinates of a point, given its lexicographic number in the box, x fastest.
  template <int Dimensions = max_dimensions>
  LATKE_INLINE Coordinates point(Index number) const {
    Coordinates x = first;
    auto rest = static_cast<std::uint64_t>(number);
    LATKE_UNROLL
    for (int axis = 0; axis + 1 < Dimensions; ++axis) {
      const std::uint64_t quotient = rest / static_cast<unsigned>(extent[axis]);
      x[axis] += static_cast<int>(rest - quotient * extent[axis]);
      rest = quotient;
    }
    x[Dimensions - 1] += static_cast<int>(rest);
    return x;
  }

  /// The inverse of `point`.
  LATKE_INLINE Index number(const Coordinates& x) const {
    Index sum = 0;
    LATKE_UNROLL
    for (int axis = max_dimensions - 1; axis >= 0; --axis) {
      sum = sum * extent[axis] + (x[axis] - first[axis]);
    }
    return sum;
  }
};

}  // namespace latke

// The order in which a field's axes are stored. A CPU runs fastest along long axes that have no
// ghosts, so it may store x, y and z in any order. Later axes, and all on a GPU, keep their places.
#pragma once

#include <latke/core/box.hpp>

#include <cstdint>

namespace latke {

class AxisOrder {
 public:
  AxisOrder() = default;
  /// The best for ranks of this grid that have so many sites along each axis.
  AxisOrder(int dimensions, const Coordinates& local_extent, const Coordinates& grid);

  /// Place 0 is the fastest.
  LATKE_INLINE int axis_at(int place) const { return !on_gpu && place < 3 ? axes_[place] : place; }
  LATKE_INLINE int place_of(int axis) const { return !on_gpu && axis < 3 ? places_[axis] : axis; }

  /// From one entry for each axis to one for each place.
  template <class T, std::size_t N>
  LATKE_INLINE std::array<T, N> to_places(const std::array<T, N>& x) const {
    return gathered(x, axes_);
  }

  template <class T, std::size_t N>
  LATKE_INLINE std::array<T, N> to_axes(const std::array<T, N>& x) const {
    return gathered(x, places_);
  }

  /// The points of a box of lattice sites, in rows along the fastest place. Other axes keep their
  /// turn, so that an array with x fastest is passed through a plane at a time.
  LATKE_INLINE Coordinates point_by_rows(Box box, Index number) const {
    const auto swapped = [&](Coordinates x) {
      if constexpr (!on_gpu) std::swap(x[0], x[axis_at(0)]);
      return x;
    };
    return swapped(Box{swapped(box.first), swapped(box.extent)}.point(number));
  }

 private:
  using Permutation = std::array<std::uint8_t, 3>;

  /// By masks, because an index that is known only at run time would keep a site loop scalar.
  template <class T, std::size_t N>
  LATKE_INLINE static std::array<T, N> gathered(const std::array<T, N>& x, Permutation from) {
    std::array<T, N> result = x;
    constexpr int count = on_gpu ? 0 : std::min<int>(N, 3);
    LATKE_UNROLL
    for (int i = 0; i < count; ++i) {
      result[i] = 0;
      LATKE_UNROLL
      for (int j = 0; j < count; ++j) result[i] |= x[j] & -T{from[i] == j};
    }
    return result;
  }

  Permutation axes_{0, 1, 2};
  Permutation places_{0, 1, 2};
};

}  // namespace latke

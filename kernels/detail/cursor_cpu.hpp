// Where a CPU's site loop is, and how it finds that site's neighbours.
#pragma once

#include <latke/core/divisor.hpp>
#include <latke/kernels/detail/neighbour_cache.hpp>

namespace latke::detail {

/// Finds the row of a site in a line.
struct RowsOfLine {
  explicit RowsOfLine(const Layout& steps)
      : length(steps.extent[0]),
        by_length(length),
        reciprocal(steps.joined ? ceil_divide(1 << 20, length) : 0) {}

  int length;
  Divisor by_length;
  int reciprocal;  ///< in 20 bits, which is exact for a short row and a batch of lanes
};

/// The site being visited: lane `lane` of a step that starts at `x`, where x runs along the line.
struct Cursor {
  Coordinates x;
  int lane;
  int in_stretch;  ///< of the step's first site
  NeighbourCache* cache;
  RowsOfLine rows;

  LATKE_INLINE void advance(int sites) {
    x[0] += sites;
    in_stretch += sites;
  }

  LATKE_INLINE Coordinates site() const {
    Coordinates site = x;
    auto first = static_cast<unsigned>(x[0]);
    site[1] += static_cast<int>(rows.by_length.take(first));
    const int further = (static_cast<int>(first) + lane) * rows.reciprocal >> 20;
    site[0] = static_cast<int>(first) + lane - further * rows.length;
    site[1] += further;
    return site;
  }
};

/// Of a field with `Reals` at a site, or 0 if that is known only at run time.
template <class Real, int Reals, int D>
class Neighbours {
 public:
  Neighbours() = default;
  /// `layout` is a copy of the field's that outlasts the launch.
  LATKE_INLINE Neighbours(const FieldData<const Real>& field, const Layout* layout,
                          const Cursor& at)
      : data_(field.data),
        layout_(layout),
        reals_(field.reals),
        cache_(at.cache),
        own_((Reals == 1 ? at.in_stretch : slot_offset<Real>(at.in_stretch, reals())) + at.lane),
        centre_(find(0, false)) {
    LATKE_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      ahead_[axis] = find(key_of(axis, 1), false);
      behind_[axis] = find(key_of(axis, -1), false);
    }
  }

  LATKE_INLINE int reals() const { return Reals > 0 ? Reals : reals_; }

  // Each gives the address of a site, which if `beyond` holds NaN.

  LATKE_INLINE const Real* along(int axis, int offset, bool beyond) const {
    if (offset == 1) return ahead_[axis] + own_;
    if (offset == -1) return behind_[axis] + own_;
    return find(key_of(axis, offset), beyond) + own_;
  }

  LATKE_INLINE const Real* at(const std::array<int, D>& offsets, bool beyond) const {
    return at(offsets, beyond, std::make_integer_sequence<int, D>());
  }

 private:
  LATKE_INLINE static OffsetKey key_of(int axis, int offset) {
    return OffsetKey{offset} << offset_bits * axis;
  }

  template <int... Axis>
  LATKE_INLINE const Real* at(const std::array<int, D>& offsets, bool beyond,
                              std::integer_sequence<int, Axis...> /*axes*/) const {
    const int moves = (int{offsets[Axis] != 0} + ...);
    if (__builtin_constant_p(moves) && moves <= 1) {
      return moves == 0
                 ? centre_ + own_
                 : along(((int{offsets[Axis] != 0} * Axis) + ...), (offsets[Axis] + ...), beyond);
    }
    return find((key_of(Axis, offsets[Axis]) + ...), beyond) + own_;
  }

  LATKE_INLINE const Real* find(OffsetKey key, bool beyond) const {
    const Real* found = NeighbourCache::neighbours(cache_, data_, layout_, reals(), key, beyond);
#ifdef __clang__
    // A use keeps the call from sinking into a branch, from where it could not leave the loop.
    __builtin_assume(found != nullptr);
#endif
    return found;
  }

  const Real* data_;
  const Layout* layout_;
  int reals_;
  NeighbourCache* cache_;
  Index own_;
  // The nearest neighbours are asked for at once, so that reading them under a condition or in a
  // loop needs no call. The compiler drops those that are never read.
  const Real* centre_;
  std::array<const Real*, D> ahead_;
  std::array<const Real*, D> behind_;
};

}  // namespace latke::detail

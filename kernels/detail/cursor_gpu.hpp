// Where a GPU's site loop is, and how it finds that site's neighbours.
#pragma once

#include <latke/core/layout.hpp>

namespace latke::detail {

/// The site being visited.
struct Cursor {
  static constexpr int lane = 0;

  Coordinates x;

  LATKE_INLINE Coordinates site() const { return x; }
};

/// Of a field with `Reals` at a site, or 0 if that is known only at run time.
template <class Real, int Reals, int D>
class Neighbours {
 public:
  Neighbours() = default;
  LATKE_INLINE Neighbours(const FieldData<const Real>& field, const Layout* /*layout*/,
                          const Cursor& at)
      : data_(field.data), reals_(field.reals), row_(0) {
    LATKE_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      x_[axis] = at.x[axis];
      period_[axis] = field.layout.period[axis];
      stride_[axis] = axis == 0 ? 0 : field.layout.stride[axis];
      row_ += x_[axis] * stride_[axis];
    }
  }

  LATKE_INLINE int reals() const { return Reals > 0 ? Reals : reals_; }

  // Each gives the address of a site. An offset that is beyond the depth comes as 0.

  LATKE_INLINE const Real* along(int axis, int offset, bool /*beyond*/) const {
    return address(row_ + rows_to(axis, offset), axis == 0 ? offset : 0);
  }

  LATKE_INLINE const Real* at(const std::array<int, D>& offsets, bool /*beyond*/) const {
    Index row = row_;
    LATKE_UNROLL
    for (int axis = 1; axis < D; ++axis) row += rows_to(axis, offsets[axis]);
    return address(row, offsets[0]);
  }

 private:
  /// The offset after wrapping around. Branches would keep nvcc from unrolling loops over offsets.
  LATKE_INLINE static int wrapped(int x, int offset, int period) {
    const int up = period & (offset & (x + offset)) >> 31;
    const int down = period & (-offset & (period - 1 - x - offset)) >> 31;
    return offset + up - down;
  }

  LATKE_INLINE Index rows_to(int axis, int offset) const {
    return wrapped(x_[axis], offset, period_[axis]) * stride_[axis];
  }

  LATKE_INLINE const Real* address(Index row, int offset) const {
    const Index slot = row + x_[0] + wrapped(x_[0], offset, period_[0]);
    return data_ + (Reals == 1 ? slot : slot_offset<Real>(slot, reals()));
  }

  const Real* data_;
  int reals_;
  Index row_;  ///< the slot at which the site's row starts
  std::array<int, D> x_;
  std::array<int, D> period_;
  std::array<Index, D> stride_;
};

}  // namespace latke::detail

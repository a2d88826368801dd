// What a site loop's function receives, beside plain site values.
#pragma once

#include <latke/core/layout.hpp>

#include <limits>

namespace latke {

/// The outputs of one site. Each starts as its reduction's neutral value.
template <std::size_t N>
using Outputs = std::array<double, N>;

/// A site's global coordinates and its lexicographic number, x fastest.
template <int D>
struct Position {
  std::array<int, D> x;
  Index number;
};

/// The components of one site of a field of `Components`. With a const `Real` they are read-only.
template <class Real>
class SiteComponents {
 public:
  using Reference = std::conditional_t<std::is_const_v<Real>, std::remove_const_t<Real>, Real&>;

  SiteComponents() = default;
  LATKE_INLINE SiteComponents(Real* site, int size) : site_(site), size_(size) {}

  LATKE_INLINE int size() const { return size_; }

  LATKE_INLINE Reference operator[](int component) const {
    if constexpr (std::is_const_v<Real>) {
      if (site_ == nullptr) return std::numeric_limits<Reference>::quiet_NaN();
    }
    return site_[component_offset<Real>(component, size_)];
  }

 private:
  Real* site_;
  int size_;
};

namespace detail {

/// The site being visited: lane `lane` of a step of sites along x that starts at `x`.
struct Cursor {
  Coordinates x;
  int lane;
  /// The step's length if no neighbour of its sites wraps around x, else 0. Once inlined it is a
  /// constant, and the loop over lanes has constant offsets and vectorises.
  int inner_step;
};

}  // namespace detail

/// Reads a field at and around the site. Offsets beyond the depth given to `neighbours` yield NaN.
template <class Site, int D>
class Stencil {
  using Real = RealOf<Site>;

 public:
  using Value = std::conditional_t<has_runtime_size<Site>, SiteComponents<const Real>, Site>;

  Stencil() = default;
  LATKE_INLINE Stencil(const FieldData<const Real>& field, int depth, const detail::Cursor& cursor)
      : data_(field.data),
        reals_(field.reals),
        depth_(depth),
        lane_(cursor.lane),
        inner_step_(cursor.inner_step),
        row_(0) {
    LATKE_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      x_[axis] = cursor.x[axis];
      period_[axis] = field.layout.period[axis];
      stride_[axis] = axis == 0 ? 0 : field.layout.stride[axis];
      row_ += x_[axis] * stride_[axis];
    }
  }

  /// The site itself.
  LATKE_INLINE Value operator()() const { return at({}); }

  /// One offset for each axis, x first.
  template <class... Offsets>
  LATKE_INLINE Value operator()(int x, Offsets... others) const {
    static_assert(1 + sizeof...(others) == D, "give one offset for each axis");
    return at({x, others...});
  }

  LATKE_INLINE Value along(int axis, int offset) const {
    const bool beyond = too_far(offset);
    offset = beyond ? 0 : offset;
    return value(row_ + rows_to(axis, offset), axis == 0 ? offset : 0, beyond);
  }

  LATKE_INLINE Value at(std::array<int, D> offsets) const {
    bool beyond = false;
    Index row = row_;
    LATKE_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      beyond |= too_far(offsets[axis]);
      offsets[axis] = too_far(offsets[axis]) ? 0 : offsets[axis];
      if (axis > 0) row += rows_to(axis, offsets[axis]);
    }
    return value(row, offsets[0], beyond);
  }

 private:
  /// The depth is at least 1, so the usual constant offsets cost no test.
  LATKE_INLINE bool too_far(int offset) const {
    const int distance = offset < 0 ? -offset : offset;
    return (distance > 1) & (distance > depth_);
  }

  /// The offset after wrapping around. It has no branches, so that it moves out of loops.
  LATKE_INLINE static int wrapped(int x, int offset, int period) {
    if (offset < 0) return offset + (period & (x + offset) >> 31);
    return offset > 0 ? offset - (period & (period - 1 - x - offset) >> 31) : 0;
  }

  LATKE_INLINE Index rows_to(int axis, int offset) const {
    return wrapped(x_[axis], offset, period_[axis]) * stride_[axis];
  }

  LATKE_INLINE const Real* site_address(Index row, int offset) const {
    const int x = x_[0] + lane_;
    return address(row + x + wrapped(x, offset, period_[0]));
  }

  LATKE_INLINE Value value(Index row, int offset, bool beyond) const {
    if constexpr (has_runtime_size<Site>) {
      return {beyond ? nullptr : site_address(row, offset), reals_};
    } else {
      Site site = load(row, offset);
      auto* reals = reinterpret_cast<Real*>(&site);
      LATKE_UNROLL
      for (int c = 0; c < count_of<Site, Real>; ++c) {
        reals[c] = beyond ? std::numeric_limits<Real>::quiet_NaN() : reals[c];
      }
      return site;
    }
  }

  LATKE_INLINE const Real* address(Index slot) const {
    constexpr int fixed = count_of<Site, Real>;
    if constexpr (has_runtime_size<Site>) return data_ + slot_offset<Real>(slot, reals_);
    return data_ + (fixed == 1 ? slot : slot_offset<Real>(slot, fixed));
  }

  LATKE_INLINE Site load(Index row, int offset) const {
    constexpr int count = count_of<Site, Real>;
    constexpr int lanes = block_lanes<Real>;
    if (on_gpu || inner_step_ == 0) return load_components<Site, Real>(site_address(row, offset));
    const Real* start = address(row + x_[0] + offset);
    Site site = load_components<Site, Real>(start + lane_);
    if (count == 1 || offset == 0) return site;
    // The step's later lanes may lie in the next block. Read both places and choose.
    const int in_block = lanes - ((x_[0] + offset) & (lanes - 1));
    const Real* next = start + (in_block < inner_step_ ? (count - 1) * lanes : 0);
    const Site later = load_components<Site, Real>(next + lane_);
    LATKE_UNROLL
    for (int c = 0; c < count; ++c) {
      const Real own = reinterpret_cast<const Real*>(&site)[c];
      const Real other = reinterpret_cast<const Real*>(&later)[c];
      reinterpret_cast<Real*>(&site)[c] = lane_ < in_block ? own : other;
    }
    return site;
  }

  const Real* data_;
  int reals_;
  int depth_;
  int lane_;
  int inner_step_;
  Index row_;  ///< the slot at which the site's row starts
  std::array<int, D> x_;
  std::array<int, D> period_;
  std::array<Index, D> stride_;
};

}  // namespace latke

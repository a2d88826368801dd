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
        inner_step_(cursor.inner_step) {
    LATKE_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      x_[axis] = cursor.x[axis];
      period_[axis] = field.layout.period[axis];
      stride_[axis] = field.layout.stride[axis];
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
    std::array<int, D> offsets;
    LATKE_UNROLL
    for (int other = 0; other < D; ++other) offsets[other] = other == axis ? offset : 0;
    return at(offsets);
  }

  LATKE_INLINE Value at(std::array<int, D> offsets) const {
    bool beyond = false;
    Index row = 0;
    LATKE_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      // The depth is at least 1, so the usual constant offsets cost no test.
      const int distance = offsets[axis] < 0 ? -offsets[axis] : offsets[axis];
      const bool too_far = (distance > 1) & (distance > depth_);
      beyond |= too_far;
      offsets[axis] = too_far ? 0 : offsets[axis];
      if (axis > 0) row += shifted(axis, x_[axis], offsets[axis]) * stride_[axis];
    }
    if constexpr (has_runtime_size<Site>) {
      return {beyond ? nullptr : address(row + shifted(0, x_[0] + lane_, offsets[0])), reals_};
    } else {
      Site site = load(row, offsets[0]);
      auto* reals = reinterpret_cast<Real*>(&site);
      LATKE_UNROLL
      for (int c = 0; c < count_of<Site, Real>; ++c) {
        reals[c] = beyond ? std::numeric_limits<Real>::quiet_NaN() : reals[c];
      }
      return site;
    }
  }

 private:
  LATKE_INLINE int shifted(int axis, int x, int offset) const {
    x += offset;
    if (offset < 0) return x < 0 ? x + period_[axis] : x;
    return offset > 0 && x >= period_[axis] ? x - period_[axis] : x;
  }

  LATKE_INLINE const Real* address(Index slot) const {
    constexpr int fixed = count_of<Site, Real>;
    if constexpr (has_runtime_size<Site>) return data_ + slot_offset<Real>(slot, reals_);
    return data_ + (fixed == 1 ? slot : slot_offset<Real>(slot, fixed));
  }

  LATKE_INLINE Site load(Index row, int offset) const {
    constexpr int count = count_of<Site, Real>;
    constexpr int lanes = block_lanes<Real>;
    if (on_gpu || inner_step_ == 0) {
      return load_components<Site, Real>(address(row + shifted(0, x_[0] + lane_, offset)));
    }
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
  std::array<int, D> x_;
  std::array<int, D> period_;
  std::array<Index, D> stride_;
};

}  // namespace latke

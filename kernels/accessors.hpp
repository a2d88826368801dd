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
  /// What a CPU's sweep promises, so that neighbouring lanes read neighbouring addresses and the
  /// compiler can vectorise them. Once inlined it is a constant.
  enum Promise {
    nothing,
    no_wrapping,  ///< of any neighbour around x
    whole_packs   ///< neighbours wrap around x by whole packs, if at all
  };

  Coordinates x;
  int lane;
  Promise promise;
  int step;
};

/// Where a site of `Count` reals lies. In a CPU's vectorised loop the later lanes may lie in the
/// next block, so both places are read and one is chosen.
template <class Real, int Count>
struct SitePlace {
  const Real* own;
  const Real* later;
  bool is_own;
  bool beyond;  ///< then it reads as NaN

  /// The part of the site that starts at component `first`.
  template <class Part>
  LATKE_INLINE Part read(int first) const {
    Part part = load<Part>(own, first);
    const Part other = load<Part>(later, first);
    auto* reals = reinterpret_cast<Real*>(&part);
    LATKE_UNROLL
    for (int c = 0; c < count_of<Part, Real>; ++c) {
      const Real mine = reals[c];
      const Real next = reinterpret_cast<const Real*>(&other)[c];
      reals[c] = beyond ? std::numeric_limits<Real>::quiet_NaN() : is_own ? mine : next;
    }
    return part;
  }

  template <class Part>
  LATKE_INLINE static Part load(const Real* site, int first) {
    if constexpr (word_reals(count_of<Part, Real>) == word_reals(Count)) {
      return load_components<Part, Real>(site + first * block_lanes<Real>);
    } else {
      Part part;
      LATKE_UNROLL
      for (int c = 0; c < count_of<Part, Real>; ++c) {
        // Whole words, so that one load serves both of their reals.
        const int at = first + c;
        const auto word =
            load_components<Complex<Real>, Real>(site + (at & ~1) * block_lanes<Real>);
        reinterpret_cast<Real*>(&part)[c] = (at & 1) == 0 ? word.re : word.im;
      }
      return part;
    }
  }
};

}  // namespace detail

/// What a Stencil gives for a site that is a std::array: only the elements that are asked for are
/// read. It converts to the array.
template <class Site>
class ArrayAtSite {
  using Real = RealOf<Site>;
  using Element = typename Site::value_type;

 public:
  LATKE_INLINE explicit ArrayAtSite(const detail::SitePlace<Real, count_of<Site, Real>>& place)
      : place_(place) {}

  LATKE_INLINE constexpr int size() const { return count_of<Site, Element>; }

  LATKE_INLINE Element operator[](int index) const {
    return place_.template read<Element>(index * count_of<Element, Real>);
  }

  LATKE_INLINE operator Site() const { return place_.template read<Site>(0); }

 private:
  detail::SitePlace<Real, count_of<Site, Real>> place_;
};

namespace detail {

template <class Site>
struct StencilValue {
  using Type = Site;
};

template <class Real>
struct StencilValue<Components<Real>> {
  using Type = SiteComponents<const Real>;
};

template <class Element, std::size_t N>
struct StencilValue<std::array<Element, N>> {
  using Type = ArrayAtSite<std::array<Element, N>>;
};

}  // namespace detail

/// Reads a field at and around the site. Offsets beyond the depth given to `neighbours` yield NaN.
template <class Site, int D>
class Stencil {
  using Real = RealOf<Site>;
  static constexpr int lanes = block_lanes<Real>;
  static constexpr int fixed_reals = has_runtime_size<Site> ? 0 : count_of<Site, Real>;

 public:
  using Value = typename detail::StencilValue<Site>::Type;

  Stencil() = default;
  LATKE_INLINE Stencil(const FieldData<const Real>& field, int depth, const detail::Cursor& cursor)
      : data_(field.data),
        reals_(field.reals),
        depth_(depth),
        lane_(cursor.lane),
        promise_(cursor.promise),
        step_(cursor.step),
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

  LATKE_INLINE const Real* address(Index slot) const {
    if constexpr (has_runtime_size<Site>) return data_ + slot_offset<Real>(slot, reals_);
    return data_ + (fixed_reals == 1 ? slot : slot_offset<Real>(slot, fixed_reals));
  }

  LATKE_INLINE const Real* site_address(Index row, int offset) const {
    if (!on_gpu && promise_ == detail::Cursor::whole_packs && step_ == lanes) {
      const int moved = lane_ + offset;
      const Index pack = row + x_[0] + wrapped(x_[0], moved & -lanes, period_[0]);
      return data_ + pack * (fixed_reals > 0 ? fixed_reals : reals_) + (moved & (lanes - 1));
    }
    const int x = x_[0] + lane_;
    return address(row + x + wrapped(x, offset, period_[0]));
  }

  LATKE_INLINE Value value(Index row, int offset, bool beyond) const {
    if constexpr (has_runtime_size<Site>) {
      return {beyond ? nullptr : site_address(row, offset), reals_};
    } else if constexpr (std::is_same_v<Value, Site>) {
      return place(row, offset, beyond).template read<Site>(0);
    } else {
      return Value(place(row, offset, beyond));
    }
  }

  LATKE_INLINE detail::SitePlace<Real, fixed_reals> place(Index row, int offset,
                                                          bool beyond) const {
    if (on_gpu || promise_ != detail::Cursor::no_wrapping) {
      const Real* site = site_address(row, offset);
      return {site, site, true, beyond};
    }
    const Real* site = address(row + x_[0] + offset) + lane_;
    if (fixed_reals == 1 || offset == 0) return {site, site, true, beyond};
    const int in_block = lanes - ((x_[0] + offset) & (lanes - 1));
    return {site, site + (in_block < step_ ? (fixed_reals - 1) * lanes : 0), lane_ < in_block,
            beyond};
  }

  const Real* data_;
  int reals_;
  int depth_;
  int lane_;
  detail::Cursor::Promise promise_;
  int step_;
  Index row_;  ///< the slot at which the site's row starts
  std::array<int, D> x_;
  std::array<int, D> period_;
  std::array<Index, D> stride_;
};

}  // namespace latke

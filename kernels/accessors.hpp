// What a site loop's function receives, beside plain site values.
#pragma once

#include <latke/core/layout.hpp>

#if LATKE_GPU
#include <latke/kernels/detail/cursor_gpu.hpp>
#else
#include <latke/kernels/detail/cursor_cpu.hpp>
#endif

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

  /// The compiler vectorises around a loop over components only if it sees that there is one.
  LATKE_INLINE int size() const { return !on_gpu && size_ < 1 ? 1 : size_; }

  LATKE_INLINE Reference operator[](int component) const {
    if constexpr (on_gpu && std::is_const_v<Real>) {
      if (site_ == nullptr) return std::numeric_limits<Reference>::quiet_NaN();
    }
    return site_[component_offset<Real>(component, size_)];
  }

 private:
  Real* site_;
  int size_;
};

namespace detail {

/// Where a site of `Count` reals lies.
template <class Real, int Count>
struct SitePlace {
  const Real* site;
  bool is_nan;  ///< whatever it holds

  /// The part of the site that starts at component `first`.
  template <class Part>
  LATKE_INLINE Part read(int first) const {
    Part part = load<Part>(first);
    auto* reals = reinterpret_cast<Real*>(&part);
    LATKE_UNROLL
    for (int c = 0; c < count_of<Part, Real>; ++c)
      reals[c] = on_gpu && is_nan ? std::numeric_limits<Real>::quiet_NaN() : reals[c];
    return part;
  }

  template <class Part>
  LATKE_INLINE Part load(int first) const {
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
  using Element = Site::value_type;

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
  static constexpr int fixed_reals = has_runtime_size<Site> ? 0 : count_of<Site, Real>;

 public:
  using Value = detail::StencilValue<Site>::Type;

  Stencil() = default;
  LATKE_INLINE Stencil(const FieldData<const Real>& field, const Layout* layout, int depth,
                       const detail::Cursor& cursor)
      : neighbours_(field, layout, cursor), depth_(depth) {}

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
    return value(neighbours_.along(axis, on_gpu && beyond ? 0 : offset, beyond), beyond);
  }

  LATKE_INLINE Value at(std::array<int, D> offsets) const {
    bool beyond = false;
    LATKE_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      beyond |= too_far(offsets[axis]);
      if (on_gpu && too_far(offsets[axis])) offsets[axis] = 0;
    }
    return value(neighbours_.at(offsets, beyond), beyond);
  }

 private:
  /// The depth is at least 1, so the usual constant offsets cost no test.
  LATKE_INLINE bool too_far(int offset) const {
    const int distance = offset < 0 ? -offset : offset;
    return (distance > 1) & (distance > depth_);
  }

  LATKE_INLINE Value value(const Real* site, bool beyond) const {
    if constexpr (has_runtime_size<Site>) {
      return {on_gpu && beyond ? nullptr : site, neighbours_.reals()};
    } else if constexpr (std::is_same_v<Value, Site>) {
      return detail::SitePlace<Real, fixed_reals>{site, beyond}.template read<Site>(0);
    } else {
      return Value(detail::SitePlace<Real, fixed_reals>{site, beyond});
    }
  }

  detail::Neighbours<Real, fixed_reals, D> neighbours_;
  int depth_;
};

}  // namespace latke

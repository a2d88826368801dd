#pragma once

#include <latke/kernels/site_arguments.hpp>

namespace latke {

/// Where the numbers of a set of vectors lie: [time slice][vector][spin][site][colour], as
/// interleaved complex numbers. Each slice is then a matrix that GEMM reads in place. Time is the
/// last axis, and spin is a site's first index if it has several and that has four values. Real
/// sites are stored as complex.
struct VectorSetLayout {
  Box slice;  ///< this rank's part of a time slice
  int spins;
  int colours;
  Index spin_pitch;    ///< from one spin to the next, with zeros between them
  Index slice_stride;  ///< from one slice to the next

  /// From one vector to the next.
  LATKE_INLINE Index pitch() const { return spins * spin_pitch; }

  /// From a vector's start to spin 0 and colour 0 of a site, in local coordinates.
  LATKE_INLINE Index site_offset(Coordinates x, int time_axis) const {
    Index time = 0;
    LATKE_UNROLL
    for (int axis = 0; axis < max_dimensions; ++axis) {
      time = axis == time_axis ? x[axis] : time;
      x[axis] = axis == time_axis ? 0 : x[axis];
    }
    return time * slice_stride + slice.number(x) * colours;
  }
};

/// Many vectors in one allocation, which starts as zeros. Making one is collective.
class AnyVectorSet {
 public:
  static constexpr int max_size = 1 << 16;

  AnyVectorSet(Geometry geometry, SiteFormat format, int size);
  AnyVectorSet(AnyVectorSet&&) = default;
  AnyVectorSet& operator=(AnyVectorSet&&) noexcept = default;

  const Geometry& geometry() const { return geometry_; }
  const SiteFormat& format() const { return format_; }
  int size() const { return size_; }
  const VectorSetLayout& layout() const { return layout_; }

  /// The first slice of one vector. `Real` must be the set's.
  template <class Real>
  Real* data(int vector = 0) const {
    if (vector < 0 || vector >= size_) throw Error("a set of ", size_, " has no vector ", vector);
    return reinterpret_cast<Real*>(words_.data()) + 2 * vector * layout_.pitch();
  }

  /// The first vectors of this set, in the same memory.
  AnyVectorSet head(int size);

  /// What a rank holds for each vector, at most.
  static double vector_bytes(const Geometry& geometry, const SiteFormat& format);

 private:
  AnyVectorSet(const AnyVectorSet&) = default;

  Geometry geometry_;
  SiteFormat format_;
  int size_;
  VectorSetLayout layout_;
  Buffer<float> words_;
};

/// One vector of a set, to be named in a site loop with `read`, `write` or `update`.
template <class Site, int D, bool Writable>
struct SetMember {
  const AnyVectorSet& set;
  int index;
};

template <class Site, int D = 4>
class VectorSet : public AnyVectorSet {
 public:
  VectorSet(const Lattice<D>& lattice, int size)
      : AnyVectorSet(lattice, SiteTraits<Site>::format(), size) {}

  SetMember<Site, D, true> operator[](int index) { return {*this, index}; }
  SetMember<Site, D, false> operator[](int index) const { return {*this, index}; }
};

namespace detail {

template <Access Mode, class Site, int D>
struct BoundMember : ArgumentTraits<Site, D, true> {
  using Real = RealOf<Site>;
  using Value = Site;
  using Parameter = std::conditional_t<Mode == Access::read, const Site&, Site&>;

  static constexpr int parts = SiteTraits<Site>::complex ? 2 : 1;
  static constexpr int numbers = count_of<Site, Real> / parts;

  Real* data;
  VectorSetLayout layout;
  std::array<Index, D> strides;  ///< in the set, along the axes in the order of fields

  /// Calls visit(real in the site, real in the set) for each real.
  template <class SiteReal, class Visit>
  LATKE_INLINE void pair_up(const Cursor& at, SiteReal* site, const Visit& visit) const {
    const Coordinates x = at.site();
    Real* spin = data;
    LATKE_UNROLL
    for (int place = 0; place < D; ++place) spin += 2 * x[place] * strides[place];
    int colour = 0;
    LATKE_UNROLL
    for (int number = 0; number < numbers; ++number) {
      LATKE_UNROLL
      for (int part = 0; part < parts; ++part) {
        visit(site[number * parts + part], spin[2 * colour + part]);
      }
      if (++colour == layout.colours) {
        colour = 0;
        spin += 2 * layout.spin_pitch;
      }
    }
  }

  LATKE_INLINE Site fetch(const Cursor& at) const {
    Site site{};
    if constexpr (Mode != Access::write) {
      pair_up(at, reinterpret_cast<Real*>(&site), [](Real& own, Real stored) { own = stored; });
    }
    return site;
  }

  LATKE_INLINE void commit(const Cursor& at, const Site& site) const {
    if constexpr (Mode != Access::read) {
      pair_up(at, reinterpret_cast<const Real*>(&site),
              [](Real own, Real& stored) { stored = own; });
    }
  }
};

template <Access Mode, class Site, int D>
struct MemberArgument {
  const AnyVectorSet& set;
  int index;

  void declare(LaunchUses& uses) const {
    uses.add(set.geometry(), set.data<RealOf<Site>>(index), Mode);
  }
  BoundMember<Mode, Site, D> bind() const {
    std::array<Index, D> strides{};
    for (int place = 0; place < D; ++place) {
      Coordinates unit{};
      unit.at(set.geometry().axis_order().axis_at(place)) = 1;
      strides.at(place) = set.layout().site_offset(unit, D - 1);
    }
    return {{}, set.data<RealOf<Site>>(index), set.layout(), strides};
  }
};

}  // namespace detail

template <class Site, int D, bool Writable>
auto read(const SetMember<Site, D, Writable>& member) {
  return detail::MemberArgument<detail::Access::read, Site, D>{member.set, member.index};
}

template <class Site, int D>
auto write(const SetMember<Site, D, true>& member) {
  return detail::MemberArgument<detail::Access::write, Site, D>{member.set, member.index};
}

template <class Site, int D>
auto update(const SetMember<Site, D, true>& member) {
  return detail::MemberArgument<detail::Access::update, Site, D>{member.set, member.index};
}

}  // namespace latke

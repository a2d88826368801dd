// How a site loop is told its fields and their uses.
//
// An argument declares its use to the launch, and then binds: it gives a small object that the
// kernel holds, whose `fetch` makes what the function receives and whose `commit` stores it.
#pragma once

#include <latke/comms/halo.hpp>
#include <latke/kernels/accessors.hpp>

#include <string>
#include <vector>

namespace latke {
namespace detail {

enum class Access { read, write, update, neighbours };

/// Collects a launch's arguments and refuses those that do not go together.
class LaunchUses {
 public:
  explicit LaunchUses(const std::string& label) : label_(label) {}

  void add(const Geometry& geometry);
  /// `object` identifies what is read or written.
  void add(const Geometry& geometry, const void* object, Access access);
  void add(const AnyField& field, Access access, int depth);

  const Geometry& geometry() const { return *geometry_; }
  const std::vector<HaloNeed>& halos() const { return halos_; }
  /// As they were named. Only a halo, which this launch then has, can change that.
  bool all_gapless() const { return all_gapless_; }

 private:
  const std::string& label_;
  const Geometry* geometry_ = nullptr;
  std::vector<std::pair<const void*, Access>> uses_;
  std::vector<HaloNeed> halos_;
  bool all_gapless_ = true;
};

/// A site given by its slot, where all fields are gapless and none needs coordinates. GPUs only.
struct FlatCursor {
  Index site;
};

/// What a launch needs to know of an argument at compile time.
template <class Site, int D, bool NeedsCoordinates>
struct ArgumentTraits {
  static constexpr int dimensions = D;
  static constexpr int step = pack_width<RealOf<Site>>;
  static constexpr bool needs_coordinates = NeedsCoordinates;
  /// Whether lanes may run on past a step, because a line is one stretch of memory.
  static constexpr bool whole_rows =
      !has_runtime_size<Site> && sizeof(Site) == sizeof(RealOf<Site>);
  static constexpr int site_bytes = has_runtime_size<Site> ? 1024 : sizeof(Site);
  static constexpr bool counted_at_run_time = has_runtime_size<Site>;
  static constexpr bool is_stencil = false;
  /// Whether it is a field that is named with write(), and if so, may bypass a CPU's caches.
  static constexpr bool replaces = false;
  static constexpr bool may_stream = false;

  /// For a CPU that is about to work on so many sites, and will go on along the line.
  LATKE_INLINE void look_ahead(const Coordinates& /*x*/, int /*sites*/, bool /*one_stream*/) const {
  }
};

template <Access Mode, class Site, int D>
struct BoundField : ArgumentTraits<Site, D, Mode == Access::neighbours> {
  static constexpr bool is_stencil = Mode == Access::neighbours;
  static constexpr bool replaces = Mode == Access::write;
  static constexpr bool may_stream = replaces && !has_runtime_size<Site> && sizeof(Site) <= 256;
  static constexpr bool writes = Mode == Access::write || Mode == Access::update;
  using Real = std::conditional_t<writes, RealOf<Site>, const RealOf<Site>>;
  using Value =
      std::conditional_t<Mode == Access::neighbours, Stencil<Site, D>,
                         std::conditional_t<has_runtime_size<Site>, SiteComponents<Real>, Site>>;
  using Parameter = std::conditional_t<writes, Value&, const Value&>;

  FieldData<Real> field;
  const Layout* layout;  ///< a copy that outlasts the launch, for a CPU's stencils
  int depth;
  bool streams = false;

  static BoundField to(const AnyField& source, int depth) {
    if constexpr (writes) {
      return {{},
              const_cast<AnyField&>(source).write<Real>(),
              &source.layout(),
              depth,
              may_stream && outgrows_caches(source.layout(), sizeof(Site))};
    } else {
      return {{}, source.read<RealOf<Site>>(), &source.layout(), depth};
    }
  }

  LATKE_INLINE Real* address(Index slot) const {
    constexpr int fixed = has_runtime_size<Site> ? 0 : count_of<Site, Real>;
    return field.data +
           (fixed == 1 ? slot : slot_offset<Real>(slot, fixed > 0 ? fixed : field.reals));
  }
  LATKE_INLINE Real* address(const FlatCursor& at) const { return address(at.site); }
  LATKE_INLINE Real* address(const Cursor& at) const {
    return address(field.layout.template slot<D>(at.x)) + at.lane;
  }

  /// One stream for each field is enough where a loop mostly works from the cache, as on stencils,
  /// whose farthest plane alone comes from memory.
  LATKE_INLINE void look_ahead(Coordinates x, int sites, bool one_stream) const {
    constexpr int lead = 4096 / sizeof(Real);
    if (may_stream && streams) return;
    if (is_stencil) x[D - 1] += depth;
    const Real* site = address(field.layout.template slot<D>(x));
    if (one_stream) {
      const int reals = has_runtime_size<Site> ? field.reals : count_of<Site, Real>;
      prefetch(site + lead, std::min(reals * sites, int{lead}) * sizeof(Real));
    } else if (Mode != Access::write) {
      prefetch_onward(site, sites * sizeof(Site));
    }
  }

  template <class At>
  LATKE_INLINE Value fetch(const At& at) const {
    if constexpr (Mode == Access::neighbours) {
      return {field, layout, depth, at};
    } else if constexpr (has_runtime_size<Site>) {
      const Value site(address(at), field.reals);
      if constexpr (on_gpu && replaces) {  // a CPU has zeroed the whole step
        for (int c = 0; c < site.size(); ++c) site[c] = 0;
      }
      return site;
    } else if constexpr (Mode == Access::write) {
      return Site{};
    } else {
      return load_components<Site, RealOf<Site>>(address(at));
    }
  }

  template <class At>
  LATKE_INLINE void commit(const At& at, const Value& value) const {
    if constexpr (writes && !has_runtime_size<Site>) store_components<Real>(address(at), value);
  }
};

template <Access Mode, class Site, int D>
struct FieldArgument {
  const AnyField& field;
  int depth = 0;

  void declare(LaunchUses& uses) const { uses.add(field, Mode, depth); }
  auto bind() const { return BoundField<Mode, Site, D>::to(field, depth); }
};

/// For bound arguments that have nothing to store.
struct NoCommit {
  template <class At, class Value>
  LATKE_INLINE void commit(const At& /*at*/, const Value& /*value*/) const {}
};

template <int D>
struct BoundPosition : ArgumentTraits<float, D, true>, NoCommit {
  using Value = Position<D>;
  using Parameter = const Value&;

  Coordinates origin;
  Coordinates extent;
  AxisOrder order;

  LATKE_INLINE Value fetch(const Cursor& at) const {
    const Coordinates x = order.to_axes(at.site());
    Value position{};
    LATKE_UNROLL
    for (int axis = D - 1; axis >= 0; --axis) {
      position.x[axis] = origin[axis] + x[axis];
      position.number = position.number * extent[axis] + position.x[axis];
    }
    return position;
  }
};

template <int D>
struct PositionArgument {
  const Geometry& geometry;

  void declare(LaunchUses& uses) const { uses.add(geometry); }
  BoundPosition<D> bind() const {
    return {
        {}, {}, geometry.local_box().first, geometry.global_box().extent, geometry.axis_order()};
  }
};

}  // namespace detail

/// The function gets `const Site&`, or SiteComponents<const Real>.
template <class Site, int D>
auto read(const Field<Site, D>& field) {
  return detail::FieldArgument<detail::Access::read, Site, D>{field};
}

/// The function gets a `Site&` of zeros, or SiteComponents<Real>, that replaces the site.
template <class Site, int D>
auto write(Field<Site, D>& field) {
  return detail::FieldArgument<detail::Access::write, Site, D>{field};
}

/// The function gets the site to change, as `Site&` or SiteComponents<Real>.
template <class Site, int D>
auto update(Field<Site, D>& field) {
  return detail::FieldArgument<detail::Access::update, Site, D>{field};
}

/// The function gets a Stencil<Site, D> that reaches `depth` sites along every axis at once.
template <class Site, int D>
auto neighbours(const Field<Site, D>& field, int depth = 1) {
  return detail::FieldArgument<detail::Access::neighbours, Site, D>{field, depth};
}

/// The function gets a Position<D>.
template <int D>
auto position(const Lattice<D>& lattice) {
  return detail::PositionArgument<D>{lattice};
}

}  // namespace latke

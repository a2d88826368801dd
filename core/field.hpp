#pragma once

#include <latke/core/error.hpp>
#include <latke/core/lattice.hpp>
#include <latke/core/layout.hpp>

#include <memory>

namespace latke {

class HaloPlan;

/// Longer rows lose little to padding, or to the start of a stencil's stretch.
inline constexpr int short_row_limit = 512;

/// Whether a CPU stores the rows of each plane back to back, with no padding or ghosts between.
bool has_short_rows(const Geometry& geometry);

/// This rank's sites in steps of so many, which run on from one short row into the next. Steps lie
/// within the packs of every field that is at least as wide.
Layout steps_of(const Geometry& geometry, int step);

/// A field whose site type and number of dimensions are known at run time. It starts as zeros and
/// can be moved but not copied. Making one is collective.
class AnyField {
 public:
  static constexpr int max_halo_depth = 1 << 10;

  AnyField(Geometry geometry, SiteFormat format);
  AnyField(AnyField&&) = default;
  AnyField& operator=(AnyField&&) noexcept = default;

  const Geometry& geometry() const { return geometry_; }
  const SiteFormat& format() const { return format_; }
  int reals() const { return reals_; }
  const Layout& layout() const { return storage_.layout; }

  /// Collective. Makes room for ghosts to this depth, which moves the storage. Kernels call it
  /// themselves, so it happens once, at the first that needs the depth.
  void reserve_halo(int depth) const;
  int halo_capacity() const { return storage_.capacity; }

  /// For one kernel launch. `Real` must be the field's.
  template <class Real>
  FieldData<const Real> read() const {
    return {reinterpret_cast<const Real*>(start()), reals_, layout()};
  }

  /// For one kernel launch, on all ranks. It marks the ghosts as stale.
  template <class Real>
  FieldData<Real> write() {
    storage_.fresh_depth = 0;
    return {reinterpret_cast<Real*>(start()), reals_, layout()};
  }

  /// All of the storage, with its ghosts and padding.
  Index stored_reals() const { return stored_reals(layout()); }

 protected:
  /// From now on the field may change unseen, so its ghosts are exchanged at every use.
  void expose() { storage_.exposed = true; }

 private:
  friend class HaloPlan;

  // Ghosts are a cache of other ranks' sites, so reading a const field may change them.
  struct Storage {
    Buffer<float> words;
    Layout layout;
    int capacity = 0;
    int fresh_depth = 0;
    bool exposed = false;
    std::map<int, std::shared_ptr<HaloPlan>> plans;  ///< by depth
  };

  Storage make_storage(int halo_depth) const;
  Index stored_reals(const Layout& layout) const;
  void* start() const;

  Geometry geometry_;
  SiteFormat format_;
  int reals_;
  mutable Storage storage_;
};

/// Calls `work` with a zero of the field's real type, to pick a template's instantiation.
template <class FieldOrSet, class Work>
decltype(auto) with_real(const FieldOrSet& field, Work&& work) {
  return field.format().real_bytes == sizeof(float) ? work(float{}) : work(double{});
}

/// Throws, naming `caller`, unless the two lie on one lattice and have as many reals at a site.
void require_alike(const AnyField& a, const AnyField& b, const std::string& caller);

/// Collective. The two may differ in precision.
void copy(AnyField& to, const AnyField& from);

template <class Site, int D>
class Field : public AnyField {
 public:
  using SiteType = Site;
  using Real = RealOf<Site>;

  explicit Field(const Lattice<D>& lattice)
    requires(!has_runtime_size<Site>)
      : AnyField(lattice, SiteTraits<Site>::format()) {}

  Field(const Lattice<D>& lattice, int components)
    requires has_runtime_size<Site>
      : AnyField(lattice, {sizeof(Real), false, {components}}) {}

  /// Takes over a field whose type was found at run time. Throws if it is of another type.
  explicit Field(AnyField&& field)
    requires(!has_runtime_size<Site>)
      : AnyField(std::move(field)) {
    if (format() != SiteTraits<Site>::format() || geometry().dimensions() != D) {
      throw Error("the field is not of the type that it is converted to");
    }
  }

  Lattice<D> lattice() const { return Lattice<D>(geometry()); }

  /// Collective. The storage, indexed [block][component][lane], with ghosts and padding and in no
  /// promised order of sites. It is valid until the halo grows or the field is moved or flowed.
  auto view() {
    expose();
    const int lanes = block_lanes<Real> * word_reals(reals());
    const int words = reals() / word_reals(reals());
    return Kokkos::View<Real***, Kokkos::LayoutRight, DeviceSpace, Kokkos::MemoryUnmanaged>(
        write<Real>().data, stored_reals() / words / lanes, words, lanes);
  }
};

}  // namespace latke

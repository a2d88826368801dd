#pragma once

#include <latke/comms/halo.hpp>

namespace latke::detail {

/// The order in which stencils visit a patch's packs: in slabs that are narrow in y and z, each
/// run through along t, so that a slab's neighbours in t are still in the cache.
class SlabOrder {
 public:
  SlabOrder(const Patch& patch, int pack_sites) : patch_(patch), pack_sites_(pack_sites) {}

  LATKE_INLINE unsigned packs() const { return extent(0) * extent(1) * extent(2) * extent(3); }

  /// The first site of a pack.
  LATKE_INLINE std::array<int, 4> operator[](unsigned number) const {
    const auto take = [&](unsigned size) {
      const unsigned whole = number / size;
      number -= whole * size;
      return whole;
    };
    const unsigned line = extent(0) * extent(3);
    const unsigned z_first = take(line * extent(1) * slab) * slab;
    const unsigned z_size = std::min(+slab, extent(2) - z_first);
    const unsigned y_first = take(line * z_size * slab) * slab;
    const unsigned y_size = std::min(+slab, extent(1) - y_first);
    const unsigned t = take(extent(0) * y_size * z_size);
    const unsigned z = z_first + take(extent(0) * y_size);
    const unsigned y = y_first + take(extent(0));
    return {place(0, number) * (on_gpu ? 1 : pack_sites_), place(1, y), place(2, z), place(3, t)};
  }

 private:
  static constexpr unsigned slab = 8;

  LATKE_INLINE unsigned extent(int axis) const { return patch_.box.extent[axis]; }

  LATKE_INLINE int place(int axis, unsigned x) const {
    return patch_.wrapped(axis, patch_.box.first[axis] + static_cast<int>(x));
  }

  Patch patch_;
  int pack_sites_;
};

}  // namespace latke::detail

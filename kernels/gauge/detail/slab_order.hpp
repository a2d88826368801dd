#pragma once

#include <latke/comms/halo.hpp>
#include <latke/core/divisor.hpp>

namespace latke::detail {

/// The order in which stencils visit a patch's packs: in slabs that are narrow in y and z, each
/// run through along t, so that a slab's neighbours in t are still in the cache.
class SlabOrder {
 public:
  /// Slabs have at most `slab` sites along y and z.
  SlabOrder(const Patch& patch, int pack_sites, unsigned slab = 8)
      : patch_(patch),
        pack_sites_(pack_sites),
        packs_(patch.box.volume()),
        row_(extent(0)),
        y_(extent(1), slab),
        z_(extent(2), slab),
        layer_rows_(extent(1) * z_.size * extent(3)),
        slab_rows_(y_.size * z_.size * extent(3)),
        last_slab_rows_(y_.size * z_.last_size * extent(3)) {}

  LATKE_INLINE unsigned packs() const { return packs_; }

  /// The first site of a pack.
  LATKE_INLINE std::array<int, 4> operator[](unsigned number) const {
    unsigned row = row_.take(number);
    const unsigned z_slab = layer_rows_.take(row);
    const bool last_z = z_slab == z_.last;
    const unsigned y_slab = last_z ? last_slab_rows_.take(row) : slab_rows_.take(row);
    unsigned plane = y_slab == y_.last ? y_.by_last_size.take(row) : y_.by_size.take(row);
    const unsigned t = last_z ? z_.by_last_size.take(plane) : z_.by_size.take(plane);
    return {place(0, number) * (on_gpu ? 1 : pack_sites_), place(1, y_slab * y_.size + row),
            place(2, z_slab * z_.size + plane), place(3, t)};
  }

 private:
  /// An axis cut into nearly equal slabs, of which the last may be smaller.
  struct Cut {
    Cut(unsigned extent, unsigned most)
        : size(ceil_divide(extent, ceil_divide(extent, most))),
          last((extent - 1) / size),
          last_size(extent - last * size),
          by_size(size),
          by_last_size(last_size) {}

    unsigned size;
    unsigned last;
    unsigned last_size;
    Divisor by_size;
    Divisor by_last_size;
  };

  unsigned extent(int axis) const { return patch_.box.extent[axis]; }

  LATKE_INLINE int place(int axis, unsigned x) const {
    return patch_.wrapped(axis, patch_.box.first[axis] + static_cast<int>(x));
  }

  Patch patch_;
  int pack_sites_;
  unsigned packs_;
  Divisor row_;
  Cut y_;
  Cut z_;
  Divisor layer_rows_;
  Divisor slab_rows_;
  Divisor last_slab_rows_;
};

}  // namespace latke::detail

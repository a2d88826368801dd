#pragma once

#include <latke/comms/halo.hpp>
#include <latke/core/divisor.hpp>

namespace latke::detail {

/// The order in which stencils visit a patch's packs: in slabs that are narrow in y and z, each
/// run through along t, so that a slab's neighbours in t are still in the cache.
class SlabOrder {
 public:
  /// Slabs have at most `slab` sites along y and z.
  SlabOrder(const Patch& patch, const Layout& layout, unsigned slab = 8)
      : patch_(patch),
        pack_sites_(layout.width),
        joined_(layout.joined),
        packs_(patch.box.volume()),
        row_(joined_ ? 1 : extent(0)),
        y_(extent(joined_ ? 0 : 1),
           joined_ ? slab * std::max(32, layout.extent[0]) / layout.width : slab),
        z_(extent(2), slab),
        layer_rows_(extent(joined_ ? 0 : 1) * z_.size * extent(3)),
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
    const unsigned y = y_slab * y_.size + row;
    const bool joined = !on_gpu && joined_;
    return {place(0, joined ? y : number) * (on_gpu ? 1 : pack_sites_), joined ? 0 : place(1, y),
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
  bool joined_;  ///< then each pack of a line counts as a row
  unsigned packs_;
  Divisor row_;
  Cut y_;
  Cut z_;
  Divisor layer_rows_;
  Divisor slab_rows_;
  Divisor last_slab_rows_;
};

}  // namespace latke::detail

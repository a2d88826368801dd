// The items of a site loop on a CPU, and the order in which a thread takes them.
#pragma once

#include <latke/kernels/detail/reduce_kernel.hpp>
#include <latke/kernels/site_arguments.hpp>

namespace latke::detail {

/// A patch's rows along x, cut into pieces of whole steps.
template <int Dimensions, int Step>
class RowPieces {
  static constexpr int piece_steps = 2048 / Step;
  /// Stencils go through all planes in a band of rows, so that the last planes are in the cache.
  static constexpr Index band_bytes = 96 << 10;

 public:
  /// If `joined`, rows that follow one another count as one.
  RowPieces(const Patch& patch, const LaunchUses& uses, bool joined)
      : patch_(patch), pieces_(patch.box), row_sites_(uses.geometry().local_box().extent[0]) {
    for (int axis = 1; joined && axis < Dimensions; ++axis) {
      const int rows = patch.box.extent[axis];
      if (Index{row_sites_} * rows > 1 << 30) break;
      row_sites_ *= rows;
      patch_.period[0] = patch_.box.extent[0] *= rows;
      pieces_.extent[axis] = 1;
    }
    pieces_.first[0] = 0;
    pieces_.extent[0] = ceil_divide(patch_.box.extent[0], piece_steps);
    band_ = plane_ = count();
    Index row_bytes = 0;
    for (const HaloNeed& need : uses.halos()) {
      row_bytes += Index{row_sites_} * need.field->reals() * need.field->format().real_bytes;
    }
    if (Dimensions < 3 || row_bytes * pieces_.extent[1] <= band_bytes) return;
    plane_ = Index{pieces_.extent[0]} * pieces_.extent[1];
    band_ = pieces_.extent[0] * std::max<Index>(band_bytes / row_bytes, 8);
  }

  Index count() const { return pieces_.volume(); }
  LATKE_INLINE int row_sites() const { return row_sites_; }
  bool are_whole_rows() const {
    return patch_.box.extent[0] == patch_.period[0] && pieces_.extent[0] == 1;
  }

  /// The first site of one of the patch's steps along x.
  LATKE_INLINE int site_of_step(int step) const {
    return patch_.wrapped(0, patch_.box.first[0] + step) * Step;
  }

  /// Calls visit(the start of the row, the piece's first step, the end of its steps).
  template <class Visit>
  LATKE_INLINE void for_each(const Items& items, const Visit& visit) const {
    for (Index band = 0; band < plane_; band += band_) {
      for (Index plane = items.first / plane_ * plane_; plane < items.end; plane += plane_) {
        const Index first = std::max(items.first, plane + band);
        const Index end = std::min(items.end, plane + std::min(band + band_, plane_));
        Coordinates piece = pieces_.point<Dimensions>(first);
        for (Index item = first; item < end; ++item, advance(piece)) {
          Coordinates x{};
          LATKE_UNROLL
          for (int axis = 1; axis < Dimensions; ++axis) x[axis] = patch_.wrapped(axis, piece[axis]);
          visit(x, piece[0] * piece_steps,
                std::min((piece[0] + 1) * piece_steps, patch_.box.extent[0]));
        }
      }
    }
  }

 private:
  LATKE_INLINE void advance(Coordinates& piece) const {
    for (int axis = 0; axis < Dimensions; ++axis) {
      if (++piece[axis] < pieces_.first[axis] + pieces_.extent[axis]) return;
      piece[axis] = pieces_.first[axis];
    }
  }

  Patch patch_;
  Box pieces_;
  int row_sites_;
  Index plane_;  ///< pieces in a plane and in its band
  Index band_;
};

}  // namespace latke::detail

// The items of a site loop on a CPU, and the order in which a thread takes them.
#pragma once

#include <latke/kernels/detail/reduce_kernel.hpp>
#include <latke/kernels/site_arguments.hpp>

namespace latke::detail {

/// A patch's lines, cut into pieces of whole steps.
template <int Dimensions, int Step>
class LinePieces {
  static constexpr int piece_steps = 2048 / Step;
  /// Stencils go through all planes in a band of rows, so that the last planes are in the cache.
  static constexpr Index band_bytes = 96 << 10;

 public:
  /// If `gapless`, lines that follow one another count as one.
  LinePieces(const Patch& patch, const Layout& steps, const LaunchUses& uses, bool gapless)
      : patch_(patch), pieces_(patch.box), line_sites_(steps.line_sites) {
    for (int axis = 1; gapless && axis < Dimensions; ++axis) {
      const int lines = patch.box.extent[axis];
      if (Index{line_sites_} * lines > 1 << 30) break;
      line_sites_ *= lines;
      patch_.period[0] = patch_.box.extent[0] *= lines;
      pieces_.extent[axis] = 1;
    }
    pieces_.first[0] = 0;
    pieces_.extent[0] = ceil_divide(patch_.box.extent[0], piece_steps);
    band_ = plane_ = count();
    Index line_bytes = 0;
    for (const HaloNeed& need : uses.halos()) {
      line_bytes += Index{line_sites_} * need.field->reals() * need.field->format().real_bytes;
    }
    if (Dimensions < 3 || line_bytes * pieces_.extent[1] <= band_bytes) return;
    plane_ = Index{pieces_.extent[0]} * pieces_.extent[1];
    const Index fitting = band_bytes * pieces_.extent[0] / line_bytes;
    // Joined rows make one line of the plane, whose pieces hold many rows each.
    band_ = pieces_.extent[1] == 1
                ? std::max<Index>(fitting, 1)
                : pieces_.extent[0] * std::max<Index>(band_bytes / line_bytes, 8);
  }

  Index count() const { return pieces_.volume(); }
  LATKE_INLINE int line_sites() const { return line_sites_; }

  /// Calls visit(a piece's first site, its end along the line).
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
          // The patch may go on at the start of the line.
          int first_step = patch_.box.first[0] + piece[0] * piece_steps;
          const int end_step =
              std::min(first_step + piece_steps, patch_.box.first[0] + patch_.box.extent[0]);
          do {
            const int start = patch_.wrapped(0, first_step);
            const int steps = std::min(end_step - first_step, patch_.period[0] - start);
            x[0] = start * Step;
            visit(x, std::min((start + steps) * Step, line_sites_));
            first_step += steps;
          } while (first_step < end_step);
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
  int line_sites_;
  Index plane_;  ///< pieces in a plane and in its band
  Index band_;
};

}  // namespace latke::detail

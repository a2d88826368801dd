// The site loop on a CPU. An item is a piece of a row along x, walked in steps of one pack.
//
// The user's function is for one site, and the compiler must vectorise it. Mostly it gets a loop
// over lanes for that. But it leaves such a loop scalar if a stencil's components are looped over
// inside it, or if neighbours wrap around. There the lanes are written out, and it joins them.
#pragma once

#include <latke/kernels/detail/site_visitor.hpp>

namespace latke::detail {

template <class Visitor>
class SiteSweep {
  static constexpr std::size_t n = Visitor::outputs;
  using Accumulators = std::array<Accumulator, n>;
  static constexpr int step = Visitor::step;
  static constexpr int dimensions = Visitor::dimensions;
  static constexpr int piece_steps = 2048 / step;
  /// Stencils go through all planes in a band of rows, so that the last planes are in the cache.
  static constexpr Index band_bytes = 96 << 10;
  static constexpr int batch_packs = 8;
  static constexpr int batch_sites = batch_packs * pack_width<double>;
  static constexpr bool may_unroll =
      (Visitor::has_indexed_stencil || (Visitor::has_stencil && Visitor::whole_rows)) &&
      Visitor::unrolled_reals <= 128;
  /// Up to this length, a row that is no whole number of packs is not walked in steps.
  static constexpr int short_row = Visitor::whole_rows && n <= 16 ? 128 : 0;
  static constexpr bool always_unrolled = may_unroll && Visitor::has_indexed_stencil;

 public:
  using Shape = Teams<>;

  SiteSweep(const Visitor& visitor, const Patch& patch, const LaunchUses& uses)
      : visitor_(visitor),
        patch_(patch),
        pieces_(patch.box),
        row_sites_(uses.geometry().local_box().extent[0]),
        depth_(uses.depth()) {
    // Rows that follow one another in every field are joined, unless coordinates are needed.
    const bool joinable = !Visitor::needs_coordinates && uses.all_gapless();
    for (int axis = 1; joinable && axis < dimensions; ++axis) {
      const int rows = patch.box.extent[axis];
      if (Index{row_sites_} * rows > 1 << 30) break;
      row_sites_ *= rows;
      patch_.period[0] = patch_.box.extent[0] *= rows;
      pieces_.extent[axis] = 1;
    }
    pieces_.first[0] = 0;
    pieces_.extent[0] = ceil_divide(patch_.box.extent[0], piece_steps);
    band_ = plane_ = items();
    Index row_bytes = 0;
    for (const HaloNeed& need : uses.halos()) {
      const Layout& layout = need.field->layout();
      wraps_by_packs_ = wraps_by_packs_ && layout.period[0] % layout.width == 0;
      row_bytes += Index{row_sites_} * need.field->reals() * need.field->format().real_bytes;
    }
    if (dimensions < 3 || row_bytes * pieces_.extent[1] <= band_bytes) return;
    plane_ = Index{pieces_.extent[0]} * pieces_.extent[1];
    band_ = pieces_.extent[0] * std::max<Index>(band_bytes / row_bytes, 8);
  }

  Index items() const { return pieces_.volume(); }

  void launch(const std::string& label) const {
    const Index parts = std::min<Index>(Exec().concurrency(), items());
    for_each_index(label, parts, [sweep = *this, parts](Index part) {
      Accumulators none;
      sweep(0, {sweep.items() * part / parts, sweep.items() * (part + 1) / parts, 1}, none);
    });
  }

  void operator()(int /*group*/, const Items& items, Accumulators& accumulators) const {
    if constexpr (always_unrolled) {
      run_unrolled(items, accumulators);
    } else if (row_sites_ <= short_row && !(wraps_by_packs_ && row_sites_ % step == 0) &&
               patch_.box.extent[0] == patch_.period[0]) {
      if constexpr (short_row > 0) run_short_rows(items, accumulators);
    } else {
      run_loops(items, accumulators);
    }
  }

 private:
  // Otherwise g++ fills the batch by calls to memcpy where an output is a plain copy.
  LATKE_GCC_OPTION("no-tree-loop-distribute-patterns")
  LATKE_FLATTEN void run_loops(const Items& items, Accumulators& accumulators) const {
    run(items, accumulators);
  }

  // Otherwise g++ vectorises the function's own loops over components, with gathers.
  LATKE_GCC_OPTION("no-tree-loop-vectorize")
  LATKE_FLATTEN void run_unrolled(const Items& items, Accumulators& accumulators) const {
    run(items, accumulators);
  }

  /// Each row is one loop, whose outputs follow the last row's without a gap.
  LATKE_GCC_OPTION("no-tree-loop-distribute-patterns")
  LATKE_FLATTEN void run_short_rows(const Items& items, Accumulators& accumulators) const {
    const SiteSweep self = *this;
    const int first = Visitor::has_stencil ? std::min(depth_, row_sites_) : 0;
    const int end = std::max(first, row_sites_ - first);
    Waiting<4 * short_row> waiting;
    int filled = 0;
    self.for_each_piece(
        items, [&](const Coordinates& x, int /*piece*/) __attribute__((always_inline)) {
          if (filled + self.row_sites_ > 4 * short_row)
            self.flush_all(waiting, std::exchange(filled, 0), accumulators);
          const Cursor row{x, 0, Cursor::nothing, round_up(self.row_sites_, int{step})};
          if constexpr (Visitor::has_stencil) {
            self.visitor_.look_past_stencils(row);
          } else {
            self.visitor_.look_ahead(row, row.step);
          }
          LATKE_INDEPENDENT
          for (int lane = first; lane < end; ++lane)
            self.visit_site({x, lane, Cursor::no_wrapping, step}, waiting, filled + lane);
          if constexpr (Visitor::has_stencil) {
            LATKE_NO_UNROLL
            for (int i = end - self.row_sites_; i < first; ++i) {
              const int lane = i < 0 ? i + self.row_sites_ : i;
              self.visit_site({x, lane, Cursor::nothing, step}, waiting, filled + lane);
            }
          }
          if (n > 0) filled += self.row_sites_;
        });
    flush_all(waiting, filled, accumulators);
  }

  LATKE_INLINE void run(const Items& items, Accumulators& accumulators) const {
    // A local copy, which the function's stores cannot alias.
    const SiteSweep self = *this;
    Batch batch;
    int filled = 0;
    self.for_each_piece(
        items, [&](const Coordinates& x, int piece) __attribute__((always_inline)) {
          self.visit_piece(x, piece, batch, filled, accumulators);
        });
    flush_all(batch, filled, accumulators);
  }

  /// Calls visit(the start of the row, the piece's number in it).
  template <class Visit>
  LATKE_INLINE void for_each_piece(const Items& items, const Visit& visit) const {
    for (Index band = 0; band < plane_; band += band_) {
      for (Index plane = items.first / plane_ * plane_; plane < items.end; plane += plane_) {
        const Index first = std::max(items.first, plane + band);
        const Index end = std::min(items.end, plane + std::min(band + band_, plane_));
        Coordinates piece = pieces_.point<dimensions>(first);
        for (Index item = first; item < end; ++item, advance(piece)) {
          Coordinates x{};
          LATKE_UNROLL
          for (int axis = 1; axis < dimensions; ++axis) x[axis] = patch_.wrapped(axis, piece[axis]);
          visit(x, piece[0]);
        }
      }
    }
  }

  LATKE_INLINE void advance(Coordinates& piece) const {
    for (int axis = 0; axis < dimensions; ++axis) {
      if (++piece[axis] < pieces_.first[axis] + pieces_.extent[axis]) return;
      piece[axis] = pieces_.first[axis];
    }
  }

  /// Outputs wait here, so that the loop over sites is free of the accumulators' branches.
  template <int Sites>
  struct alignas(vector_bytes) Waiting {
    std::array<std::array<double, Sites>, n> outputs;
  };
  using Batch = Waiting<batch_sites>;

  template <int Sites>
  LATKE_INLINE void pad(Waiting<Sites>& batch, int first, int end) const {
    for (std::size_t k = 0; k != n; ++k) {
      for (int i = first; i < end; ++i) batch.outputs[k][i] = visitor_.neutral_outputs[k];
    }
  }

  template <int Sites>
  LATKE_INLINE void flush_all(Waiting<Sites>& waiting, int filled,
                              Accumulators& accumulators) const {
    pad(waiting, filled, round_up(filled, int{batch_sites}));
    for (int first = 0; first < filled; first += batch_sites) flush(waiting, accumulators, first);
  }

  template <int Sites>
  LATKE_INLINE void flush(const Waiting<Sites>& batch, Accumulators& accumulators,
                          int first = 0) const {
    const auto terms_of = [&](std::size_t k) {
      std::array<Pack<double>, batch_packs> terms;
      LATKE_UNROLL
      for (int i = 0; i < batch_packs; ++i)
        terms[i] = load_widened(&batch.outputs[k][first + i * pack_width<double>]);
      return terms;
    };
    if constexpr (n <= 4) {
      // Outputs of the same value share a bound. Sums come last, because they need the registers
      // that the terms are in.
      std::array<Pack<double>, n> bounds;
      LATKE_UNROLL
      for (std::size_t k = 0; k != n; ++k) bounds[k] = Accumulator::bound_of(terms_of(k));
      LATKE_UNROLL
      for (std::size_t turn = 0; turn != 2 * n; ++turn) {
        const std::size_t k = turn < n ? turn : turn - n;
        const Operation operation = visitor_.operations[k];
        if ((operation == Operation::sum) == (turn >= n))
          accumulators[k].add(operation, terms_of(k), bounds[k]);
      }
    } else {
      LATKE_NO_UNROLL
      for (std::size_t k = 0; k != n; ++k) accumulators[k].add(visitor_.operations[k], terms_of(k));
    }
  }

  template <int Sites>
  LATKE_INLINE void visit_site(const Cursor& at, Waiting<Sites>& batch, int place) const {
    auto values = visitor_.fetch(at);
    const Outputs<n> out = visitor_.call(values);
    visitor_.commit(at, values);
    LATKE_UNROLL
    for (std::size_t k = 0; k != n; ++k) batch.outputs[k][place] = out[k];
  }

  // Each of these visits sites from `x` on, up to `end` at most, and returns the steps that it
  // took.

  /// One step at an end of the row, site by site.
  LATKE_INLINE int visit_edge(const Coordinates& x, Batch& batch, int& filled) const {
    const int sites = std::min(step, row_sites_ - x[0]);
    LATKE_NO_UNROLL
    for (int lane = 0; lane < sites; ++lane)
      visit_site({x, lane, Cursor::nothing, step}, batch, filled + lane);
    pad(batch, filled + sites, filled + step);
    if (n > 0) filled += step;
    return 1;
  }

  /// Whole batches have a fixed length, so their outputs can stay in registers.
  LATKE_INLINE int visit_batches(const Coordinates& x, int end, Accumulators& accumulators) const {
    Coordinates start = x;
    for (; start[0] + batch_sites <= end; start[0] += batch_sites) {
      Batch own;
      visitor_.look_ahead({start, 0, Cursor::nothing, step}, batch_sites);
      LATKE_INDEPENDENT
      for (int lane = 0; lane < batch_sites; ++lane)
        visit_site({start, lane, Cursor::no_wrapping, step}, own, lane);
      flush(own, accumulators);
    }
    return (start[0] - x[0]) / step;
  }

  /// As far as the batch has room.
  LATKE_INLINE int visit_inner(const Coordinates& x, int end, Batch& batch, int& filled) const {
    const int steps = (n > 0 ? std::min(end - x[0], batch_sites - filled) : end - x[0]) / step;
    const int lanes = Visitor::whole_rows && !Visitor::has_stencil ? steps * step : step;
    for (Coordinates start = x; start[0] < x[0] + steps * step; start[0] += lanes) {
      visitor_.look_past_stencils({start, 0, Cursor::nothing, step});
      LATKE_INDEPENDENT
      LATKE_NO_UNROLL
      for (int lane = 0; lane < lanes; ++lane)
        visit_site({start, lane, Cursor::no_wrapping, step}, batch, filled + lane);
      if (n > 0) filled += lanes;
    }
    return steps;
  }

  /// All lanes are read before any is written. An array of their values would stay in memory.
  template <int Lane>
  LATKE_INLINE void visit_lanes(const Coordinates& x, std::array<Outputs<n>, step>& out) const {
    const Cursor at{x, Lane, Cursor::whole_packs, step};
    auto values = visitor_.fetch(at);
    out[Lane] = visitor_.call(values);
    if constexpr (Lane + 1 < step) visit_lanes<Lane + 1>(x, out);
    visitor_.commit(at, values);
  }

  LATKE_INLINE int visit_unrolled(Coordinates x, int end, Batch& batch, int& filled) const {
    const int steps = (n > 0 ? std::min(end - x[0], batch_sites - filled) : end - x[0]) / step;
    LATKE_NO_UNROLL
    for (int done = 0; done < steps; ++done, x[0] += step) {
      visitor_.look_past_stencils({x, 0, Cursor::nothing, step});
      std::array<Outputs<n>, step> out;
      visit_lanes<0>(x, out);
      LATKE_UNROLL
      for (std::size_t k = 0; k != n; ++k) {
        LATKE_UNROLL
        for (int first = 0; first < step; first += pack_width<double>) {
          *reinterpret_cast<Pack<double>*>(&batch.outputs[k][filled + first]) =
              make_pack<Pack<double>>([&](int lane) { return out[first + lane][k]; });
        }
      }
      if (n > 0) filled += step;
    }
    return steps;
  }

  LATKE_INLINE int visit_steps(const Coordinates& x, int end, Batch& batch, int& filled,
                               Accumulators& accumulators) const {
    const int inner_end = std::min(end, (row_sites_ - depth_) / step * step);
    const bool inner = x[0] >= depth_ && x[0] < inner_end;
    if constexpr (may_unroll) {
      const int whole_end = wraps_by_packs_ ? std::min(end, row_sites_ / step * step) : inner_end;
      if (inner ? always_unrolled : wraps_by_packs_ && x[0] < whole_end) {
        return visit_unrolled(x, always_unrolled ? whole_end : x[0] + step, batch, filled);
      }
    }
    if constexpr (!always_unrolled) {
      if constexpr (n > 0 && Visitor::whole_rows) {
        if (inner && x[0] + batch_sites <= inner_end)
          return visit_batches(x, inner_end, accumulators);
      }
      if (inner) return visit_inner(x, inner_end, batch, filled);
    }
    return visit_edge(x, batch, filled);
  }

  LATKE_INLINE void visit_piece(Coordinates x, int piece, Batch& batch, int& filled,
                                Accumulators& accumulators) const {
    const int end = std::min((piece + 1) * piece_steps, patch_.box.extent[0]);
    for (int i = piece * piece_steps; i < end;) {
      x[0] = patch_.wrapped(0, patch_.box.first[0] + i) * step;
      i += visit_steps(x, x[0] + (end - i) * step, batch, filled, accumulators);
      if (n > 0 && filled == batch_sites) {
        flush(batch, accumulators);
        filled = 0;
      }
    }
  }

  Visitor visitor_;
  Patch patch_;
  Box pieces_;
  int row_sites_;
  int depth_;
  bool wraps_by_packs_ = true;
  Index plane_;  ///< items in a plane and in its band
  Index band_;
};

}  // namespace latke::detail

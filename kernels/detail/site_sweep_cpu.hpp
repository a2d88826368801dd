// The site loop on a CPU. An item is a piece of a row along x, walked in steps of one pack.
#pragma once

#include <latke/kernels/detail/site_visitor.hpp>

namespace latke::detail {

template <class Visitor>
class SiteSweep {
  static constexpr std::size_t n = Visitor::outputs;
  static constexpr int step = Visitor::step;
  static constexpr int dimensions = Visitor::dimensions;
  static constexpr int piece_steps = 2048 / step;
  static constexpr int batch_packs = 8;
  static constexpr int batch_sites = batch_packs * pack_width<double>;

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
  }

  Index items() const { return pieces_.volume(); }

  void launch(const std::string& label) const {
    const Index parts = std::min<Index>(Exec().concurrency(), items());
    for_each_index(label, parts, [sweep = *this, parts](Index part) {
      std::array<Accumulator, n> none;
      sweep(0, {sweep.items() * part / parts, sweep.items() * (part + 1) / parts, 1}, none);
    });
  }

#ifndef __clang__
  // Otherwise g++ fills the batch by calls to memcpy where an output is a plain copy.
  __attribute__((optimize("no-tree-loop-distribute-patterns")))
#endif
  LATKE_FLATTEN void
  operator()(int /*group*/, const Items& items, std::array<Accumulator, n>& accumulators) const {
    // A local copy, which the function's stores cannot alias.
    const SiteSweep self = *this;
    Batch batch;
    int filled = 0;
    Coordinates piece = pieces_.point<dimensions>(items.first);
    for (Index item = items.first; item < items.end; ++item) {
      self.visit_piece(piece, batch, filled, accumulators);
      for (int axis = 0; axis < dimensions; ++axis) {
        if (++piece[axis] < pieces_.first[axis] + pieces_.extent[axis]) break;
        piece[axis] = pieces_.first[axis];
      }
    }
    pad(batch, filled, batch_sites);
    flush(batch, accumulators);
  }

 private:
  /// Outputs wait here, so that the loop over sites is free of the accumulators' branches.
  struct alignas(vector_bytes) Batch {
    std::array<std::array<double, batch_sites>, n> outputs;
  };

  LATKE_INLINE void pad(Batch& batch, int first, int end) const {
    for (std::size_t k = 0; k != n; ++k) {
      for (int i = first; i < end; ++i) batch.outputs[k][i] = visitor_.neutral_outputs[k];
    }
  }

  LATKE_INLINE void flush(const Batch& batch, std::array<Accumulator, n>& accumulators) const {
    const auto terms_of = [&](std::size_t k) {
      std::array<Pack<double>, batch_packs> terms;
      LATKE_UNROLL
      for (int i = 0; i < batch_packs; ++i)
        terms[i] = load_widened(&batch.outputs[k][i * pack_width<double>]);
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

  LATKE_INLINE void visit_site(const Cursor& at, Batch& batch, int place) const {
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
    for (int lane = 0; lane < sites; ++lane) visit_site({x, lane, 0}, batch, filled + lane);
    pad(batch, filled + sites, filled + step);
    if (n > 0) filled += step;
    return 1;
  }

  /// Whole batches have a fixed length, so their outputs can stay in registers.
  LATKE_INLINE int visit_batches(const Coordinates& x, int end,
                                 std::array<Accumulator, n>& accumulators) const {
    Coordinates start = x;
    for (; start[0] + batch_sites <= end; start[0] += batch_sites) {
      Batch own;
      visitor_.look_ahead({start, 0, step}, batch_sites);
      LATKE_INDEPENDENT
      for (int lane = 0; lane < batch_sites; ++lane) visit_site({start, lane, step}, own, lane);
      flush(own, accumulators);
    }
    return (start[0] - x[0]) / step;
  }

  /// As far as the batch has room.
  LATKE_INLINE int visit_inner(const Coordinates& x, int end, Batch& batch, int& filled) const {
    const int steps = (n > 0 ? std::min(end - x[0], batch_sites - filled) : end - x[0]) / step;
    const int lanes = Visitor::whole_rows ? steps * step : step;
    for (Coordinates start = x; start[0] < x[0] + steps * step; start[0] += lanes) {
      LATKE_INDEPENDENT
      LATKE_NO_UNROLL
      for (int lane = 0; lane < lanes; ++lane)
        visit_site({start, lane, step}, batch, filled + lane);
      if (n > 0) filled += lanes;
    }
    return steps;
  }

  LATKE_INLINE int visit_steps(const Coordinates& x, int end, Batch& batch, int& filled,
                               std::array<Accumulator, n>& accumulators) const {
    const int inner_end = std::min(end, (row_sites_ - depth_) / step * step);
    if (x[0] < depth_ || x[0] >= inner_end) return visit_edge(x, batch, filled);
    if constexpr (n > 0 && Visitor::whole_rows) {
      if (x[0] + batch_sites <= inner_end) return visit_batches(x, inner_end, accumulators);
    }
    return visit_inner(x, inner_end, batch, filled);
  }

  LATKE_INLINE void visit_piece(const Coordinates& piece, Batch& batch, int& filled,
                                std::array<Accumulator, n>& accumulators) const {
    Coordinates x{};
    LATKE_UNROLL
    for (int axis = 1; axis < dimensions; ++axis) x[axis] = patch_.wrapped(axis, piece[axis]);
    const int end = std::min((piece[0] + 1) * piece_steps, patch_.box.extent[0]);
    for (int i = piece[0] * piece_steps; i < end;) {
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
};

}  // namespace latke::detail

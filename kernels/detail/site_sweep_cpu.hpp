// The site loop on a CPU. An item is a piece of a row along x, walked in steps of one pack.
//
// The user's function is for one site, and the compiler must vectorise it. Mostly it gets a loop
// over lanes for that. But it leaves such a loop scalar if a stencil's components are looped over
// inside it, or if neighbours wrap around. There the lanes are written out, and it joins them.
#pragma once

#include <latke/kernels/detail/row_pieces.hpp>
#include <latke/kernels/detail/site_visitor.hpp>
#include <latke/kernels/detail/waiting_outputs.hpp>

namespace latke::detail {

template <class Visitor>
class SiteSweep {
  static constexpr std::size_t n = Visitor::outputs;
  using Accumulators = std::array<Accumulator, n>;
  using Batch = WaitingOutputs<Visitor>;
  static constexpr int step = Visitor::step;
  static constexpr bool may_unroll =
      (Visitor::has_indexed_stencil || (Visitor::has_stencil && Visitor::whole_rows)) &&
      Visitor::unrolled_reals <= 128;
  static constexpr bool always_unrolled = may_unroll && Visitor::has_indexed_stencil;
  /// Up to this length, a row that is no whole number of packs is not walked in steps.
  static constexpr int short_row = Visitor::whole_rows && n <= 16 ? 128 : 0;

 public:
  using Shape = Teams<>;

  SiteSweep(const Visitor& visitor, const Patch& patch, const LaunchUses& uses)
      : visitor_(visitor),
        pieces_(patch, uses, !Visitor::needs_coordinates && uses.all_gapless()),
        depth_(uses.depth()) {
    for (const HaloNeed& need : uses.halos()) {
      const Layout& layout = need.field->layout();
      wraps_by_packs_ = wraps_by_packs_ && layout.period[0] % layout.width == 0;
    }
  }

  Index items() const { return pieces_.count(); }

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
    } else if (has_short_ragged_rows()) {
      if constexpr (short_row > 0) run_short_rows(items, accumulators);
    } else {
      run_loops(items, accumulators);
    }
  }

 private:
  bool has_short_ragged_rows() const {
    const int sites = pieces_.row_sites();
    return sites <= short_row && pieces_.are_whole_rows() &&
           (sites % step != 0 || !wraps_by_packs_);
  }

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
    const int sites = pieces_.row_sites();
    const int first = Visitor::has_stencil ? std::min(depth_, sites) : 0;
    const int end = std::max(first, sites - first);
    constexpr int room = 4 * short_row;
    WaitingOutputs<Visitor, room> waiting;
    int filled = 0;
    const auto visit_row = [&](const Coordinates& x, int, int) __attribute__((always_inline)) {
      if (filled + sites > room)
        waiting.add_all(self.visitor_, accumulators, std::exchange(filled, 0));
      self.visitor_.look_ahead(x, round_up(sites, int{step}), /*one_stream=*/true);
      LATKE_INDEPENDENT
      for (int lane = first; lane < end; ++lane)
        self.visit_site({x, lane, Cursor::no_wrapping, step}, waiting, filled + lane);
      if constexpr (Visitor::has_stencil) {
        LATKE_NO_UNROLL
        for (int i = end - sites; i < first; ++i) {
          const int lane = i < 0 ? i + sites : i;
          self.visit_site({x, lane, Cursor::nothing, step}, waiting, filled + lane);
        }
      }
      if (n > 0) filled += sites;
    };
    self.pieces_.for_each(items, visit_row);
    waiting.add_all(visitor_, accumulators, filled);
  }

  LATKE_INLINE void run(const Items& items, Accumulators& accumulators) const {
    // A local copy, which the function's stores cannot alias.
    const SiteSweep self = *this;
    Batch batch;
    int filled = 0;
    const auto visit_piece = [&](Coordinates x, int first, int end) __attribute__((always_inline)) {
      while (first < end) {
        x[0] = self.pieces_.site_of_step(first);
        first += self.visit_steps(x, x[0] + (end - first) * step, batch, filled, accumulators);
        if (n > 0 && filled == batch_sites) {
          batch.add_batch(self.visitor_, accumulators);
          filled = 0;
        }
      }
    };
    self.pieces_.for_each(items, visit_piece);
    batch.add_all(visitor_, accumulators, filled);
  }

  template <class Waiting>
  LATKE_INLINE void visit_site(const Cursor& at, Waiting& batch, int place) const {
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
    const int sites = std::min(step, pieces_.row_sites() - x[0]);
    LATKE_NO_UNROLL
    for (int lane = 0; lane < sites; ++lane)
      visit_site({x, lane, Cursor::nothing, step}, batch, filled + lane);
    batch.pad(visitor_, filled + sites, filled + step);
    if (n > 0) filled += step;
    return 1;
  }

  /// Whole batches have a fixed length, so their outputs can stay in registers.
  LATKE_INLINE int visit_batches(const Coordinates& x, int end, Accumulators& accumulators) const {
    Coordinates start = x;
    for (; start[0] + batch_sites <= end; start[0] += batch_sites) {
      Batch own;
      visitor_.look_ahead(start, batch_sites);
      LATKE_INDEPENDENT
      for (int lane = 0; lane < batch_sites; ++lane)
        visit_site({start, lane, Cursor::no_wrapping, step}, own, lane);
      own.add_batch(visitor_, accumulators);
    }
    return (start[0] - x[0]) / step;
  }

  /// As far as the batch has room.
  LATKE_INLINE int visit_inner(const Coordinates& x, int end, Batch& batch, int& filled) const {
    const int steps = (n > 0 ? std::min(end - x[0], batch_sites - filled) : end - x[0]) / step;
    const int lanes = Visitor::whole_rows && !Visitor::has_stencil ? steps * step : step;
    for (Coordinates start = x; start[0] < x[0] + steps * step; start[0] += lanes) {
      if (Visitor::has_stencil) visitor_.look_ahead(start, step);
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
      visitor_.look_ahead(x, step);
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
    const int inner_end = std::min(end, (pieces_.row_sites() - depth_) / step * step);
    const bool inner = x[0] >= depth_ && x[0] < inner_end;
    if constexpr (may_unroll) {
      const int whole_end =
          wraps_by_packs_ ? std::min(end, pieces_.row_sites() / step * step) : inner_end;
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

  Visitor visitor_;
  RowPieces<Visitor::dimensions, step> pieces_;
  int depth_;
  bool wraps_by_packs_ = true;
};

}  // namespace latke::detail

// The site loop on a CPU. An item is a piece of a line, walked in steps of one pack. The user's
// function is for one site, and it gets a loop over lanes for the compiler to vectorise.
#pragma once

#include <latke/kernels/detail/line_pieces.hpp>
#include <latke/kernels/detail/step_writes.hpp>
#include <latke/kernels/detail/waiting_outputs.hpp>

namespace latke::detail {

template <class Visitor>
class SiteSweep {
  static constexpr std::size_t n = Visitor::outputs;
  using Accumulators = std::array<Accumulator, n>;
  using Batch = WaitingOutputs<Visitor>;
  static constexpr int step = Visitor::step;

 public:
  using Shape = Teams<>;

  SiteSweep(const Visitor& visitor, const Patch& patch, const Layout& steps, const LaunchUses& uses)
      : visitor_(visitor),
        pieces_(patch, steps, uses, !Visitor::needs_coordinates && uses.all_gapless()),
        rows_(steps),
        stencils_(uses.halos()) {}

  Index items() const { return pieces_.count(); }

  void launch(const std::string& label) const {
    const Index parts = std::min<Index>(Exec().concurrency(), items());
    for_each_index(label, parts, [sweep = *this, parts](Index part) {
      Accumulators none;
      sweep(0, {sweep.items() * part / parts, sweep.items() * (part + 1) / parts, 1}, none);
    });
  }

  // Otherwise g++ fills the batch by calls to memcpy where an output is a plain copy, and
  // vectorises the function's own loops over components, which is slower than leaving them.
  LATKE_GCC_OPTIONS("no-tree-loop-distribute-patterns", "vect-cost-model=very-cheap")
  LATKE_FLATTEN void operator()(int /*group*/, const Items& items,
                                Accumulators& accumulators) const {
    // A local copy, which the function's stores cannot alias.
    const SiteSweep self = *this;
    NeighbourCache* cache =
        Visitor::has_stencil ? &NeighbourCache::prepare(stencils_, step) : nullptr;
    const int longest = Visitor::has_stencil ? cache->longest_stretch() : pieces_.line_sites();
    Batch batch;
    int filled = 0;
    self.pieces_.for_each(items, [&](Coordinates x, int end) __attribute__((always_inline)) {
      while (x[0] < end) {
        const int sites = std::min(longest, end - x[0]);
        Cursor at{x, 0, 0, nullptr, self.rows_};
        if constexpr (Visitor::has_stencil) at.cache = cache->start(at.site(), sites);
        self.visit_stretch(at, sites, batch, filled, accumulators);
        x[0] += sites;
      }
    });
    finish_streaming();
    batch.add_all(visitor_, accumulators, filled);
  }

 private:
  /// There are fewer than `Lanes` only at the end of a line.
  template <int Lanes>
  LATKE_INLINE void visit_lanes(const Cursor& first, int lanes, Batch& batch, int place) const {
    StepWrites<Visitor, Lanes> writes;
    writes.begin(visitor_, first, lanes);
    const auto visit = [&](int lane) __attribute__((always_inline)) {
      Cursor at = first;
      at.lane = lane;
      auto values = visitor_.fetch(at);
      const Outputs<n> out = visitor_.call(values);
      writes.commit(visitor_, at, values);
      LATKE_UNROLL
      for (std::size_t k = 0; k != n; ++k) batch.outputs[k][place + lane] = out[k];
    };
    if constexpr (Lanes > step) {
      // Once it is vectorised and unrolled, the outputs stay in registers.
      LATKE_INDEPENDENT
      for (int lane = 0; lane < lanes; ++lane) visit(lane);
    } else {
      LATKE_INDEPENDENT
      LATKE_NO_UNROLL
      for (int lane = 0; lane < lanes; ++lane) visit(lane);
    }
    writes.end(visitor_, first);
  }

  /// Prefetches follow the lanes, because g++ moves no call out of a loop past one.
  LATKE_INLINE void visit_stretch(Cursor at, int sites, Batch& batch, int& filled,
                                  Accumulators& accumulators) const {
    const auto count_step = [&]() __attribute__((always_inline)) {
      if (n > 0) filled += step;
      if (n > 0 && filled == batch_sites) {
        batch.add_batch(visitor_, accumulators);
        filled = 0;
      }
    };
    // Some come first, to keep memory busy while neighbours are copied.
    const int fetched =
        Visitor::has_stencil ? std::min(sites / 2, 4096 / Visitor::site_bytes) / step * step : 0;
    if (fetched > 0) visitor_.look_ahead(at.x, fetched);
    if constexpr (n > 0 && Visitor::whole_rows) {
      for (; at.in_stretch + batch_sites <= sites; at.advance(batch_sites)) {
        Batch own;
        visit_lanes<batch_sites>(at, batch_sites, own, 0);
        if (at.in_stretch + batch_sites > fetched) visitor_.look_ahead(at.x, batch_sites);
        own.add_batch(visitor_, accumulators);
      }
    }
    LATKE_NO_UNROLL
    for (; at.in_stretch + step <= sites; at.advance(step)) {
      visit_lanes<step>(at, step, batch, filled);
      if (Visitor::has_stencil && at.in_stretch >= fetched) visitor_.look_ahead(at.x, step);
      count_step();
    }
    const int rest = sites - at.in_stretch;
    if (rest == 0) return;
    batch.pad(visitor_, filled, step);
    visit_lanes<step>(at, rest, batch, filled);
    count_step();
  }

  Visitor visitor_;
  LinePieces<Visitor::dimensions, step> pieces_;
  RowsOfLine rows_;
  std::span<const HaloNeed> stencils_;
};

}  // namespace latke::detail

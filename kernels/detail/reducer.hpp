#pragma once

#include <latke/kernels/detail/accumulator.hpp>

#include <span>
#include <string>

namespace latke::detail {

/// The items that one thread takes: a stretch on a CPU, and interleaved ones on a GPU.
struct Items {
  Index first;
  Index end;
  Index step;

  /// In no particular order. A CPU alternates between two streams, which read faster than one.
  template <class Body>
  LATKE_INLINE void for_each(const Body& body) const {
    const Index half = (end - first + 1) / 2;
    for (Index i = 0; i < end - first; i += step) body(first + (on_gpu ? i : i / 2 + i % 2 * half));
  }
};

/// The shape of a reducing kernel's teams on a GPU.
template <int Threads = 256, int Resident = 4, int LeastItems = 8>
struct Teams {
  static constexpr int threads = on_gpu ? Threads : 1;
  static constexpr int resident = Resident;
  /// Per thread. Fewer would not pay for merging a team's results.
  static constexpr int least_items = LeastItems;
};

template <std::size_t N, int Threads, class Body>
struct ReduceKernel {
  Body body;
  std::array<Operation, N> operations;
  Tally* partials;
  Index items;
  int groups;
  int parts;

  LATKE_INLINE std::array<Accumulator, N> accumulate(int group, const Items& own) const {
    std::array<Accumulator, N> accumulators;
    LATKE_UNROLL
    for (std::size_t k = 0; k < N; ++k) accumulators[k] = Accumulator(operations[k]);
    body(group, own, accumulators);
    return accumulators;
  }

#if LATKE_GPU
  LATKE_INLINE void operator()(const Team& team) const {
    const int group = team.league_rank() % groups;
    const int part = team.league_rank() / groups;
    const auto accumulators = accumulate(
        group, {Index{part} * Threads + team.team_rank(), items, Index{parts} * Threads});
    LATKE_UNROLL
    for (std::size_t k = 0; k < N; ++k) {
      Tally tally = accumulators[k].tally(operations[k]);
      team.team_reduce(Kokkos::Sum<Tally>(tally));
      if (team.team_rank() == 0) partials[(group * N + k) * parts + part] = tally;
    }
  }
#else
  void operator()(Index task) const {
    const auto group = static_cast<int>(task / parts);
    const Index part = task % parts;
    const auto accumulators =
        accumulate(group, {items * part / parts, items * (part + 1) / parts, 1});
    for (std::size_t k = 0; k < N; ++k) {
      partials[(group * N + k) * parts + part] = accumulators[k].tally(operations[k]);
    }
  }
#endif
};

/// One reduction over a lattice, gathered from any number of kernel launches. It works in the
/// lattice's work space, so only one exists at a time.
class Reducer {
 public:
  /// Collective, with the same numbers on all ranks. There are `outputs` totals, which kernels
  /// treat in groups of at most `group_size`. No rank has more than `terms` terms for one.
  Reducer(const Geometry& geometry, Index outputs, int group_size, Index terms);

  /// For totals that take `site_terms` terms from each site, in a single group.
  Reducer(const Geometry& geometry, int outputs, int site_terms = 1)
      : Reducer(geometry, outputs, outputs, geometry.largest_local_box().volume() * site_terms) {}

  /// Into how many parts each group's items are cut: enough to fill the device with `tasks`, and
  /// to keep each part's terms within a Tally's limit.
  int parts(Index groups, Index items, Index tasks, Index least_items) const;

  /// The number of teams, or on a CPU of threads, that run at once.
  static Index concurrent_tasks(int resident_teams);

  /// Where a kernel leaves its tallies, indexed [output][part].
  Tally* partials() const { return partials_; }

  /// Adds the tallies of the last kernel to `count` totals, from `first` on.
  void merge(Index first, Index count, int parts);

  /// Calls body(group, items, accumulators) on threads that share out each group's items.
  /// Accumulator k of a group goes to total first + group N + k.
  template <class Shape = Teams<>, std::size_t N, class Body>
  void launch(const std::string& label, const std::array<Operation, N>& operations, Index items,
              const Body& body, int groups = 1, Index first = 0) {
    const int cuts = parts(groups, items, concurrent_tasks(Shape::resident),
                           on_gpu ? Shape::threads * Shape::least_items : 1);
    const ReduceKernel<N, Shape::threads, Body> kernel{body,  operations, partials_,
                                                       items, groups,     cuts};
    if constexpr (on_gpu) {
      for_each_team<Shape::threads, Shape::resident>(label, Index{groups} * cuts, kernel);
    } else {
      for_each_index(label, Index{groups} * cuts, kernel);
    }
    merge(first, groups * static_cast<Index>(N), cuts);
  }

  /// Waits for this rank's totals.
  std::span<Total> local_totals() const;

  /// Collective. Call it once.
  std::span<Total> global_totals() const;

  /// Collective. The first N totals over all ranks, as sums.
  template <std::size_t N>
  std::array<double, N> sums() const {
    const std::span<Total> totals = global_totals();
    std::array<double, N> values{};
    for (std::size_t k = 0; k < N; ++k) values[k] = value_of(totals[k], Operation::sum);
    return values;
  }

 private:
  const Geometry& geometry_;
  Tally* partials_;
  std::span<Total> totals_;
  Index least_parts_;
  bool merged_ = false;
};

}  // namespace latke::detail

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
template <int Threads = 512, int Resident = 2, int LeastItems = 8>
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
    auto* shared = static_cast<Tally*>(team.team_shmem().get_shmem(int{scratch_bytes}));
    const int rank = team.team_rank();
    LATKE_UNROLL
    for (int first = 0; first < static_cast<int>(N); first += together) {
      LATKE_UNROLL
      for (int k = 0; k < together; ++k) {
        const int output = std::min<int>(first + k, N - 1);
        shared[rank * together + k] = accumulators[output].tally(operations[output]);
      }
      merge_in_team(team, shared);
      if (rank < together && first + rank < static_cast<int>(N)) {
        partials[(group * N + first + rank) * parts + part] = shared[rank];
      }
      team.team_barrier();
    }
  }

  /// Outputs that are merged at once. Kokkos's own team reduction takes one after the other, and
  /// costs microseconds for each.
  static constexpr int together = std::min<int>(N, max_team_scratch / sizeof(Tally) / Threads);
  static constexpr int scratch_bytes = Threads * together * sizeof(Tally);

  LATKE_INLINE static void merge_in_team(const Team& team, Tally* shared) {
    team.team_barrier();
    LATKE_NO_UNROLL
    for (int left = Threads; left > 1;) {
      const int kept = (left + 1) / 2;
      LATKE_NO_UNROLL
      for (int i = team.team_rank(); i < (left - kept) * together; i += Threads) {
        Tally sum = shared[i];
        sum += shared[i + kept * together];
        shared[i] = sum;
      }
      left = kept;
      team.team_barrier();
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

  /// Where the next kernel leaves its tallies for `count` totals from `first` on, indexed
  /// [total][part].
  Tally* partials(Index first, Index count, int parts);

  /// Calls body(group, items, accumulators) on threads that share out each group's items.
  /// Accumulator k of a group goes to total first + group N + k.
  template <class Shape = Teams<>, std::size_t N, class Body>
  void launch(const std::string& label, const std::array<Operation, N>& operations, Index items,
              const Body& body, int groups = 1, Index first = 0) {
    const int cuts = parts(groups, items, concurrent_tasks(Shape::resident),
                           on_gpu ? Shape::threads * Shape::least_items : 1);
    Tally* tallies = partials(first, groups * static_cast<Index>(N), cuts);
    const ReduceKernel<N, Shape::threads, Body> kernel{body,  operations, tallies,
                                                       items, groups,     cuts};
    if constexpr (on_gpu) {
      for_each_team<Shape::threads, Shape::resident>(label, Index{groups} * cuts, kernel,
                                                     kernel.scratch_bytes);
    } else {
      for_each_index(label, Index{groups} * cuts, kernel);
    }
  }

  /// Waits for this rank's totals.
  std::span<Total> local_totals();

  /// Collective. Call it once.
  std::span<Total> global_totals();

  /// Collective. The first N totals over all ranks, as sums.
  template <std::size_t N>
  std::array<double, N> sums() {
    const std::span<Total> totals = global_totals();
    std::array<double, N> values{};
    for (std::size_t k = 0; k < N; ++k) values[k] = value_of(totals[k], Operation::sum);
    return values;
  }

 private:
  void merge_pending();

  const Geometry& geometry_;
  Index least_parts_;
  Tally* partials_;
  std::span<Total> totals_;
  std::span<Total> pending_;  ///< the totals that the last kernel has tallies for
  int pending_parts_ = 0;
};

}  // namespace latke::detail

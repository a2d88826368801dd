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
};

/// A CPU reads several streams faster than one. This is how far apart they are in `count` units of
/// memory. An odd distance spreads them in the cache.
LATKE_INLINE Index stream_distance(Index count, int streams) {
  return std::max<Index>(0, (count / streams - 1) | 1);
}

/// The points of a box as [outer][slice][inner].
struct Slices {
  Index outer = 1;
  Index count = 1;
  Index inner = 1;

  /// Any axis from `max_dimensions` on gives one slice of everything.
  Slices(const Coordinates& extent, int axis) {
    for (int other = 0; other < max_dimensions; ++other) {
      (other < axis ? inner : other == axis ? count : outer) *= extent[other];
    }
  }

  /// In one slice.
  LATKE_INLINE Index items() const { return outer * inner; }

  LATKE_INLINE Index number(Index slice, Index item) const {
    const Index before = outer == 1 ? 0 : inner == 1 ? item : item / inner;
    return item + (before * (count - 1) + slice) * inner;
  }
};

/// The shape of a reducing kernel's teams on a GPU.
template <int Threads = 512, int Resident = 2, int LeastItems = 8, int Groups = 1>
struct Teams {
  static constexpr int threads = on_gpu ? Threads : 1;
  static constexpr int resident = Resident;
  /// Per thread. Fewer would not pay for merging a team's results.
  static constexpr int least_items = LeastItems;
  /// That a GPU's neighbouring threads serve. With more than one, the body says where each group's
  /// results go, and `Threads` is a power of two.
  static constexpr int groups = Groups;
};

template <std::size_t N, int Threads, int Groups, class Body>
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
    constexpr int members = Threads / Groups;
    const int rank = team.team_rank();
    const int teams = ceil_divide(groups, int{Groups});
    const int first_group = team.league_rank() % teams * Groups;
    const int part = team.league_rank() / teams;
    const int group = first_group + rank % Groups;
    const auto accumulators =
        accumulate(group, {Index{part} * members + rank / Groups,
                           Groups == 1 || group < groups ? items : 0, Index{parts} * members});
    auto* shared = static_cast<Tally*>(team.team_shmem().get_shmem(int{scratch_bytes}));
    LATKE_UNROLL
    for (int first = 0; first < static_cast<int>(N); first += together) {
      LATKE_UNROLL
      for (int k = 0; k < together; ++k) {
        const int output = std::min<int>(first + k, N - 1);
        shared[rank * together + k] = accumulators[output].tally(operations[output]);
      }
      merge_in_team(team, shared);
      const int output = first + rank % together;
      int place = first_group + rank / together;
      if (rank < Groups * together && output < static_cast<int>(N) && place < groups) {
        if constexpr (Groups > 1) place = body.place_of(place);
        partials[(place * N + output) * parts + part] = shared[rank];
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
    for (int left = Threads; left > Groups;) {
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
    const int teams = ceil_divide(groups, int{Shape::groups});
    const int cuts = parts(teams, items, concurrent_tasks(Shape::resident),
                           on_gpu ? Shape::threads / Shape::groups * Shape::least_items : 1);
    Tally* tallies = partials(first, groups * static_cast<Index>(N), cuts);
    const ReduceKernel<N, Shape::threads, Shape::groups, Body> kernel{body,  operations, tallies,
                                                                      items, groups,     cuts};
    if constexpr (on_gpu) {
      for_each_team<Shape::threads, Shape::resident>(label, Index{teams} * cuts, kernel,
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

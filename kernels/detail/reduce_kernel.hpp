// How a reduction's items are shared out, and how a team merges its threads' results.
#pragma once

#include <latke/kernels/detail/accumulator.hpp>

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
template <int Threads = 512, int Resident = 2, int LeastItems = 8, int Groups = 1,
          int MostItems = 0>
struct Teams {
  static constexpr int threads = on_gpu ? Threads : 1;
  static constexpr int resident = Resident;
  /// Per thread. Fewer would not pay for merging a team's results.
  static constexpr int least_items = LeastItems;
  /// Per GPU thread, if not 0. Teams that run for longer drift apart, and stop sharing the cache.
  static constexpr int most_items = MostItems;
  /// That a GPU's neighbouring threads serve. With more than one, the body says where each group's
  /// results go, and `Threads` is a power of two.
  static constexpr int groups = Groups;
};

template <std::size_t N, class Shape, class Body>
struct ReduceKernel {
  static constexpr int threads = Shape::threads;
  static constexpr int team_groups = Shape::groups;

  Body body;
  std::array<Operation, N> operations;
  Tally* partials;
  Index first_item;  ///< 0 on a CPU
  Index end_item;
  int groups;
  int parts;
  int wave_parts;  ///< that run at once, and share out one stretch of the items
  Index wave_items;

  LATKE_INLINE std::array<Accumulator, N> accumulate(int group, const Items& own) const {
    std::array<Accumulator, N> accumulators;
    LATKE_UNROLL
    for (std::size_t k = 0; k < N; ++k) accumulators[k] = Accumulator(operations[k]);
    body(group, own, accumulators);
    return accumulators;
  }

#if LATKE_GPU
  LATKE_INLINE void operator()(const Team& team) const {
    constexpr int members = threads / team_groups;
    const int rank = team.team_rank();
    const int teams = ceil_divide(groups, int{team_groups});
    const int first_group = team.league_rank() % teams * team_groups;
    const int part = team.league_rank() / teams;
    const int group = first_group + rank % team_groups;
    const int wave = Shape::most_items > 0 ? part / wave_parts : 0;
    const Index step = Index{wave_parts} * members;
    const Index start = first_item + wave * wave_items;
    const Index end = Shape::most_items > 0 ? std::min(end_item, start + wave_items) : end_item;
    const auto accumulators =
        accumulate(group, {start + Index{part - wave * wave_parts} * members + rank / team_groups,
                           team_groups == 1 || group < groups ? end : 0, step});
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
      if (rank < team_groups * together && output < static_cast<int>(N) && place < groups) {
        if constexpr (team_groups > 1) place = body.place_of(place);
        partials[(place * N + output) * parts + part] = shared[rank];
      }
      team.team_barrier();
    }
  }

  /// Outputs that are merged at once. Kokkos's own team reduction takes one after the other, and
  /// costs microseconds for each.
  static constexpr int together = std::min<int>(N, max_team_scratch / sizeof(Tally) / threads);
  static constexpr int scratch_bytes = threads * together * sizeof(Tally);

  LATKE_INLINE static void merge_in_team(const Team& team, Tally* shared) {
    team.team_barrier();
    LATKE_NO_UNROLL
    for (int left = threads; left > team_groups;) {
      const int kept = (left + 1) / 2;
      LATKE_NO_UNROLL
      for (int i = team.team_rank(); i < (left - kept) * together; i += threads) {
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
        accumulate(group, {end_item * part / parts, end_item * (part + 1) / parts, 1});
    for (std::size_t k = 0; k < N; ++k) {
      partials[(group * N + k) * parts + part] = accumulators[k].tally(operations[k]);
    }
  }
#endif
};

}  // namespace latke::detail

#include <latke/kernels/detail/reducer.hpp>

#include <latke/core/memory.hpp>

namespace latke::detail {
namespace {

constexpr int most_resident_teams = 8;
constexpr int most_waves = 4;

/// Items may differ in size, so parts are planned for a fraction of what a Tally can hold.
Index parts_for_limit(Index terms) { return terms / (bins::max_terms / 4) + 1; }

struct Workspace {
  Index most_tasks = 0;
  Scratch<Tally> partials;
  Scratch<Total, PinnedSpace> totals;
};

struct MergeKernel {
  const Tally* partials;
  Total* totals;
  int parts;
  bool keep_totals;

  LATKE_INLINE Total gather(Index output, int first, int step) const {
    Total total;
    for (int part = first; part < parts; part += step)
      total += widen(partials[output * parts + part]);
    return total;
  }

  LATKE_INLINE void store(Index output, Total total) const {
    if (keep_totals) total += totals[output];
    totals[output] = total;
  }

  LATKE_INLINE void operator()(Index output) const { store(output, gather(output, 0, 1)); }

  LATKE_INLINE void operator()(const Team& team) const {
    Total total = gather(team.league_rank(), team.team_rank(), team.team_size());
    team.team_reduce(Kokkos::Sum<Total>(total));
    if (team.team_rank() == 0) store(team.league_rank(), total);
  }
};

}  // namespace

Reducer::Reducer(const Geometry& geometry, Index outputs, int group_size, Index terms)
    : geometry_(geometry) {
  auto& workspace = geometry.workspace<Workspace>();
  Index& tasks = workspace.most_tasks;
  if (tasks == 0) {
    tasks = most_waves * concurrent_tasks(most_resident_teams);
    MPI_Allreduce(MPI_IN_PLACE, &tasks, 1, MPI_INT64_T, MPI_MAX, geometry.comm().get());
  }
  // A bound on what `parts` can ask for on any rank.
  partials_ = workspace.partials.reserve(
      geometry, "latke::reduce::partials",
      tasks * group_size + (outputs + group_size) * parts_for_limit(terms));
  totals_ = {workspace.totals.reserve(geometry, "latke::reduce::totals", outputs),
             static_cast<std::size_t>(outputs)};
  least_parts_ = parts_for_limit(terms);
  std::fill(totals_.begin(), totals_.end(), Total{});
}

int Reducer::parts(Index groups, Index items, Index tasks, Index least_items) const {
  // One wave of tasks if that nearly fills the device, else four.
  const Index waves = tasks % groups > tasks / 10 ? most_waves : 1;
  const Index to_fill = waves * tasks / groups;
  return static_cast<int>(std::max(std::min(to_fill, items / least_items), least_parts_));
}

Index Reducer::concurrent_tasks(int resident_teams) {
  constexpr int threads_per_multiprocessor = 2048;
  const int threads = Exec().concurrency();
  if (!on_gpu) return threads;
  return Index{ceil_divide(threads, threads_per_multiprocessor)} * resident_teams;
}

void Reducer::merge(Index first, Index count, int parts) {
  const MergeKernel kernel{partials_, &totals_[first], parts, merged_};
  merged_ = true;
  if (on_gpu && parts > 8) {
    for_each_team<on_gpu ? 128 : 1, 1>("latke::reduce::merge", count, kernel);
  } else {
    for_each_index("latke::reduce::merge", count, kernel);
  }
}

std::span<Total> Reducer::local_totals() const {
  fence();
  return totals_;
}

std::span<Total> Reducer::global_totals() const {
  merge_over_ranks(local_totals(), geometry_.comm());
  return totals_;
}

}  // namespace latke::detail

#include <latke/kernels/detail/reducer.hpp>

#include <latke/core/device.hpp>
#include <latke/core/memory.hpp>

#include <utility>

namespace latke::detail {
namespace {

constexpr int most_resident_teams = 8;
constexpr int waves_to_balance = 4;

Index most_tasks() { return waves_to_balance * Reducer::concurrent_tasks(most_resident_teams); }

/// Items may differ in size, so parts are planned for a fraction of what a Tally can hold.
Index parts_for_limit(Index terms) { return terms / (bins::max_terms / 4) + 1; }

struct Workspace {
  Index most_tasks = 0;
  // Kernels write straight to the host, which merges, so there is no second kernel.
  Scratch<Tally, PinnedSpace> partials;
  Scratch<Total, Kokkos::HostSpace> totals;
};

}  // namespace

Reducer::Reducer(const Geometry& geometry, Index outputs, int group_size, Index terms)
    : geometry_(geometry), least_parts_(parts_for_limit(terms)) {
  auto& workspace = geometry.workspace<Workspace>();
  Index& tasks = workspace.most_tasks;
  if (tasks == 0) {
    tasks = most_on_any_rank(geometry, most_tasks());
  }
  // A bound on what `parts` can ask for on any rank.
  partials_ = workspace.partials.reserve(geometry, "latke::reduce::partials",
                                         tasks * group_size + outputs * least_parts_);
  totals_ = {workspace.totals.reserve(geometry, "latke::reduce::totals", outputs),
             static_cast<std::size_t>(outputs)};
  std::fill(totals_.begin(), totals_.end(), Total{});
}

int Reducer::parts(Index groups, Index items, Index tasks, Index least_items) const {
  // One wave of tasks if that nearly fills the device, else four.
  const Index waves = tasks % groups > tasks / 10 ? waves_to_balance : 1;
  const Index to_fill = waves * tasks / groups;
  return static_cast<int>(std::max(std::min(to_fill, items / least_items), least_parts_));
}

int Reducer::most_waves(Index wave_tasks, Index wanted) {
  return static_cast<int>(std::max<Index>(1, std::min(wanted, most_tasks() / wave_tasks)));
}

Index Reducer::concurrent_tasks(int resident_teams) {
  return on_gpu ? Index{device().multiprocessors} * resident_teams : Exec().concurrency();
}

Tally* Reducer::partials(Index first, Index count, int parts) {
  merge_pending();
  pending_ = totals_.subspan(first, count);
  pending_parts_ = parts;
  return partials_;
}

void Reducer::merge_pending() {
  if (pending_.empty()) return;
  fence();
  const Tally* partial = partials_;
  for (Total& total : std::exchange(pending_, {})) {
    Total sum = total;
    for (int part = 0; part < pending_parts_; ++part) sum += widen(*partial++);
    total = sum;
  }
}

std::span<Total> Reducer::local_totals() {
  merge_pending();
  return totals_;
}

std::span<Total> Reducer::global_totals() {
  merge_over_ranks(local_totals(), geometry_.comm());
  return totals_;
}

}  // namespace latke::detail

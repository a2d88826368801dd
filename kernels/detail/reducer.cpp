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
}

int Reducer::parts(Index groups, Index items, Index tasks, Index least_items) const {
  // One wave of tasks if that nearly fills the device, else four.
  const Index waves = tasks % groups > tasks / 10 ? waves_to_balance : 1;
  const Index to_fill = waves * tasks / groups;
  return static_cast<int>(std::max(std::min(to_fill, items / least_items), least_parts_));
}

Index Reducer::most_waves(Index wave_tasks) {
  return std::max<Index>(1, most_tasks() / wave_tasks);
}

Index Reducer::concurrent_tasks(int resident_teams) {
  return on_gpu ? Index{device().multiprocessors} * resident_teams : Exec().concurrency();
}

Tally* Reducer::partials(Index first, Index count, int parts) {
  if (!pending_.empty()) merge_pending();
  pending_ = totals_.subspan(first, count);
  pending_parts_ = parts;
  return partials_;
}

Total Reducer::pending_total(std::size_t number) const {
  const Tally* partial = partials_ + number * pending_parts_;
  Total sum = widen(partial[0]);
  for (int part = 1; part < pending_parts_; ++part) sum += widen(partial[part]);
  return sum;
}

void Reducer::merge_pending() {
  if (!std::exchange(cleared_, true)) std::fill(totals_.begin(), totals_.end(), Total{});
  if (pending_.empty()) return;
  fence();
  for (std::size_t n = 0; n < pending_.size(); ++n) pending_[n] += pending_total(n);
  pending_ = {};
}

std::span<Total> Reducer::local_totals() {
  merge_pending();
  return totals_;
}

std::span<Total> Reducer::global_totals() {
  merge_over_ranks(local_totals(), geometry_.comm());
  return totals_;
}

std::vector<double> Reducer::values(Operation operation) {
  std::vector<double> rounded(totals_.size());
  // With many results, each pass over them takes longer than a GPU's kernel.
  const bool direct =
      geometry_.comm().size() == 1 && !cleared_ && pending_.size() == rounded.size();
  if (direct) {
    fence();
  } else {
    global_totals();
  }
  for (std::size_t n = 0; n < rounded.size(); ++n) {
    rounded[n] = value_of(direct ? pending_total(n) : totals_[n], operation);
  }
  return rounded;
}

}  // namespace latke::detail

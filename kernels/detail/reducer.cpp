#include <latke/kernels/detail/reducer.hpp>

#include <latke/core/device.hpp>
#include <latke/core/memory.hpp>

#include <utility>

namespace latke::detail {
namespace {

constexpr int few_totals = 64;
constexpr int waves_to_balance = 4;

Index most_tasks() {
  return waves_to_balance * Reducer::concurrent_tasks(Reducer::most_resident_teams);
}

/// Items may differ in size, so parts are planned for a fraction of what a Tally can hold.
Index parts_for_limit(Index terms) { return terms / (bins::max_terms / 4) + 1; }

struct Workspace {
  Index most_tasks = 0;
  // With few totals, kernels write straight to the host, which merges, so there is no second
  // kernel.
  Scratch<Tally, PinnedSpace> partials;
  Scratch<Tally> many_partials;
  Scratch<Total, PinnedSpace> totals;
  Scratch<double, PinnedSpace> values;
};

/// The tallies of the last kernel, as [total][part].
struct Parts {
  const Tally* tallies;
  int parts;

  LATKE_INLINE Total total(Index number) const {
    const Tally* own = tallies + number * parts;
    Total sum = widen(own[0]);
    for (int part = 1; part < parts; ++part) sum += widen(own[part]);
    return sum;
  }
};

/// Runs after the kernels that are queued, and returns when it has ended.
template <class Body>
void for_each_total(bool in_kernel, std::size_t count, const Body& body) {
  if (in_kernel) for_each_index("latke::reduce::merge", static_cast<Index>(count), body);
  fence();
  for (std::size_t n = 0; n < count && !in_kernel; ++n) body(static_cast<Index>(n));
}

void add_parts(bool in_kernel, std::span<Total> totals, const Parts& parts) {
  Total* sums = totals.data();
  for_each_total(in_kernel, totals.size(), KOKKOS_LAMBDA(Index n) { sums[n] += parts.total(n); });
}

void round_parts(bool in_kernel, std::span<double> values, const Parts& parts,
                 Operation operation) {
  double* rounded = values.data();
  for_each_total(
      in_kernel, values.size(),
      KOKKOS_LAMBDA(Index n) { rounded[n] = value_of(parts.total(n), operation); });
}

std::span<double> round_totals(std::span<const Total> totals, std::span<double> values,
                               Operation operation) {
  for (std::size_t n = 0; n < totals.size(); ++n) values[n] = value_of(totals[n], operation);
  return values;
}

}  // namespace

Reducer::Reducer(const Geometry& geometry, Index outputs, int group_size, Index terms)
    : geometry_(geometry), least_parts_(parts_for_limit(terms)), many_(outputs > few_totals) {
  auto& workspace = geometry.workspace<Workspace>();
  Index& tasks = workspace.most_tasks;
  if (tasks == 0) {
    tasks = most_on_any_rank(geometry, most_tasks());
  }
  // A bound on what `parts` can ask for on any rank.
  const Index most = tasks * group_size + outputs * least_parts_;
  partials_ = many_ ? workspace.many_partials.reserve(geometry, "latke::reduce::partials", most)
                    : workspace.partials.reserve(geometry, "latke::reduce::partials", most);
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

void Reducer::merge_pending() {
  if (!std::exchange(cleared_, true)) std::ranges::fill(totals_, Total{});
  if (pending_.empty()) return;
  add_parts(many_, pending_, {partials_, pending_parts_});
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

std::span<double> Reducer::room_for_values() const {
  auto& values = geometry_.workspace<Workspace>().values;
  return {values.reserve(geometry_, "latke::reduce::values", std::ssize(totals_)), totals_.size()};
}

std::span<double> Reducer::global_values(Operation operation) {
  return round_totals(global_totals(), room_for_values(), operation);
}

std::span<double> Reducer::local_values(Operation operation) {
  const std::span<double> values = room_for_values();
  if (cleared_) return round_totals(local_totals(), values, operation);
  // One kernel gave all the tallies, so the totals are skipped.
  round_parts(many_, values.subspan(pending_.data() - totals_.data(), pending_.size()),
              {partials_, pending_parts_}, operation);
  return values;
}

}  // namespace latke::detail

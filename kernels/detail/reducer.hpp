#pragma once

#include <latke/comms/rounding.hpp>
#include <latke/kernels/detail/reduce_kernel.hpp>

#include <span>
#include <string>

namespace latke::detail {

/// One reduction over a lattice, gathered from any number of kernel launches. It works in the
/// lattice's work space, so only one exists at a time.
class Reducer {
 public:
  /// On a multiprocessor. The work space has room for no more.
  static constexpr int most_resident_teams = 8;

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
    static_assert(Shape::resident <= most_resident_teams);
    const int teams = ceil_divide(groups, int{Shape::groups});
    constexpr int members = Shape::threads / Shape::groups;
    const int wave_parts = parts(teams, items, concurrent_tasks(Shape::resident),
                                 on_gpu ? members * Shape::least_items : 1);
    const Index step = Index{wave_parts} * members;
    // Two waves would cost more in merging than they gain.
    const Index most = on_gpu ? step * Shape::most_items : 0;
    const Index wave_items = most > 0 && items > 2 * most ? most : items;
    const Index launch_items = wave_items * most_waves(Index{teams} * wave_parts);
    for (Index start = 0; start < items; start += launch_items) {
      const Index end = std::min(items, start + launch_items);
      const int cuts = wave_parts * static_cast<int>(ceil_divide(end - start, wave_items));
      Tally* tallies = partials(first, groups * static_cast<Index>(N), cuts);
      const ReduceKernel<N, Shape, Body> kernel{body,   operations, tallies,    start,     end,
                                                groups, cuts,       wave_parts, wave_items};
      if constexpr (on_gpu) {
        for_each_team<Shape::threads, Shape::resident>(label, Index{teams} * cuts, kernel,
                                                       kernel.scratch_bytes);
      } else {
        for_each_index(label, Index{groups} * cuts, kernel);
      }
    }
  }

  /// Waits for this rank's totals.
  std::span<Total> local_totals();

  /// Collective. Call it once.
  std::span<Total> global_totals();

  /// Collective, in place of that. All totals, rounded. They last until the next reduction.
  std::span<double> global_values(Operation operation);

  /// The same for this rank's totals. Those that it has launched no kernel for are undefined.
  std::span<double> local_values(Operation operation);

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
  std::span<double> room_for_values() const;
  /// That the work space holds.
  static Index most_waves(Index wave_tasks);

  const Geometry& geometry_;
  Index least_parts_;
  bool many_;  ///< whether a kernel merges the tallies, in place of the host
  Tally* partials_;
  std::span<Total> totals_;
  std::span<Total> pending_;  ///< the totals that the last kernel has tallies for
  int pending_parts_ = 0;
  bool cleared_ = false;  ///< whether the totals are in use
};

}  // namespace latke::detail

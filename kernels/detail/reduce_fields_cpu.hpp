// Shares out the reduction of each of a field's components among a CPU's threads.
#pragma once

#include <latke/core/field.hpp>
#include <latke/kernels/detail/line_adder.hpp>
#include <latke/kernels/detail/reducer.hpp>

namespace latke::detail {

/// A task takes so many components, and of lines that cross the slices about so many sites.
inline constexpr int task_components = 1024;
inline constexpr int task_sites = 2048;

inline int reduction_group_size(int reals, int axis, int slices) {
  return std::min(reals, task_components) * (axis < 2 ? std::min(slices, task_sites) : 1);
}

/// If `Across`, the lanes of a pack go to different slices.
template <class Real, bool Across>
class ReduceLines {
  using Adder = LineAdder<Real, Across>;
  static constexpr int lanes = pack_width<Real>;

 public:
  ReduceLines(const FieldData<const Real>& field, int axis, Operation operation)
      : field_(field),
        operation_(operation),
        slices_(field.layout.extent, axis),
        in_line_(Across || (axis == 1 && field.layout.joined)),
        component_groups_(ceil_divide(field.reals, task_components)) {
    field_.layout = field.layout.folded(!in_line_ ? axis : field.layout.joined ? 2 : axis + 1);
    Coordinates extent = field_.layout.extent;
    extent[0] = 1;
    lines_ = Slices(extent, in_line_ ? max_dimensions : axis);
    group_sites_ = !in_line_ || recurs()
                       ? field_.layout.line_sites
                       : static_cast<int>(round_up<Index>(Across ? task_sites : 1, slices_.inner));
  }

  void launch(Reducer& reducer, Index first) {
    const Index groups =
        component_groups_ *
        (in_line_ ? ceil_divide(field_.layout.line_sites, group_sites_) : slices_.count);
    const Index items = lines_.items() * (Across ? 1 : ceil_divide(group_sites_, int{lanes}));
    parts_ = reducer.parts(groups, items, Reducer::concurrent_tasks(1), Adder::streams);
    partials_ = reducer.partials(first, slices_.count * field_.reals, parts_);
    for_each_index("latke::reduce_components", groups * parts_, *this);
  }

  void operator()(Index number) const {
    const Index group = number / parts_ / component_groups_;
    const Index components = number / parts_ % component_groups_;
    const auto first = static_cast<int>(field_.reals * components / component_groups_);
    const auto end = static_cast<int>(field_.reals * (components + 1) / component_groups_);
    const int first_site = in_line_ ? static_cast<int>(group) * group_sites_ : 0;
    const int sites = std::min(group_sites_, field_.layout.line_sites - first_site);
    const Task task{{first, end - first, first_site, first_site + sites}, number % parts_};
    if constexpr (Across) {
      reduce_across(task);
    } else {
      const int first_pack = first_site / lanes;
      const Adder sums = add_lines(task, in_line_ ? 0 : group, first_pack,
                                   ceil_divide(task.end_site, int{lanes}) - first_pack, 1);
      for (int c = 0; c < task.components; ++c) partial(task, group, c) = sums.tally(c);
    }
  }

 private:
  struct Task : LineShare {
    Index part;
  };

  /// Whether a line passes through the slices more than once.
  bool recurs() const { return Across && field_.layout.line_sites > slices_.inner * slices_.count; }

  Tally& partial(const Task& task, Index slice, int component) const {
    return partials_[(slice * field_.reals + task.first_component + component) * parts_ +
                     task.part];
  }

  void reduce_across(const Task& task) const {
    const Index end_slice = std::min(slices_.count, task.end_site / slices_.inner);
    for (Index slice = task.first_site / slices_.inner; slice < end_slice; ++slice) {
      for (int c = 0; c < task.components; ++c) partial(task, slice, c) = {};
    }
    const int period = recurs() ? static_cast<int>(slices_.count) * lanes : 0;
    const int repeats = recurs() ? task.end_site / period : 0;
    if (repeats > 0) add_across(task, 0, period, repeats);
    add_across(task, task.first_site + repeats * period, task.end_site, 1);
  }

  /// Each site has lanes of its own, a few packs at a time so that they stay in the cache. Its
  /// slice gets them at the end.
  void add_across(const Task& task, int site, int end_site, int repeats) const {
    constexpr int width = pack_width<double>;
    const auto inner = static_cast<int>(slices_.inner);
    const int most = std::max(1, 256 / task.components);
    while (site < end_site) {
      const int first = site / lanes;
      const int packs = std::min(most, ceil_divide(end_site, int{lanes}) - first);
      const Adder sums = add_lines(task, 0, first, packs, repeats);
      while (site < std::min(end_site, (first + packs) * lanes)) {
        const int slice = site / inner % static_cast<int>(slices_.count);
        const bool whole = site % width == 0 && site % inner + width <= inner;
        for (int c = 0; c < task.components; ++c)
          partial(task, slice, c) += sums.tally(c, site, whole);
        site += whole ? width : 1;
      }
    }
  }

  /// The task's part of a slice's lines, of which it takes `packs` packs. In joined rows, a lane
  /// has the same x again as many packs on as a row has sites. Each of those `repeats` counts as a
  /// line.
  Adder add_lines(const Task& task, Index slice, int first, int packs, int repeats) const {
    const Adder sums(field_, operation_, task, first, packs);
    sums.add(lines_.items() * repeats, task.part, parts_, [&](Index line) {
      const Index whole = repeats == 1 ? line : line / repeats;
      return field_.at_pack(lines_.number(slice, whole) * field_.layout.line_packs +
                            (line - whole * repeats) * slices_.count + first) +
             field_.offset(task.first_component);
    });
    return sums;
  }

  FieldData<const Real> field_;  ///< with lines as long as the axis allows
  Operation operation_;
  Slices slices_;  ///< of sites
  bool in_line_;   ///< whether a line has sites of all slices
  Slices lines_{{}, 0};
  Index component_groups_;
  int group_sites_;
  Tally* partials_ = nullptr;
  int parts_ = 1;
};

/// Short rows are slow to read a plane apart, but merging a plane's lanes into their slices costs
/// as much as adding some tens of planes.
inline bool has_many_short_planes(const Layout& layout) {
  const int row = layout.extent[0];
  return row < short_row_limit && layout.folded(2).extent[1] == 1 &&
         Slices(layout.extent, 1).outer >= std::max(32, row / 2);
}

/// Totals from `first` on are [slice][component].
template <class Real>
void reduce_field(Reducer& reducer, const FieldData<const Real>& field, int axis,
                  Operation operation, Index first) {
  if (axis == 0 || (axis == 1 && has_many_short_planes(field.layout))) {
    ReduceLines<Real, true>(field, axis, operation).launch(reducer, first);
  } else {
    ReduceLines<Real, false>(field, axis, operation).launch(reducer, first);
  }
}

}  // namespace latke::detail

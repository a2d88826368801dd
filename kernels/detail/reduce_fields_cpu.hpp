// Reduces each component of a field on a CPU. A thread runs along several lines at once, because
// several streams keep more of memory busy than one. It has one accumulator for each column: a
// component, or in single precision half of its lanes.
#pragma once

#include <latke/core/field.hpp>
#include <latke/kernels/detail/reducer.hpp>

#include <vector>

namespace latke::detail {

/// A task takes so many components, and of lines that cross the slices about so many sites.
inline constexpr int task_components = 1024;
inline constexpr int task_sites = 2048;

inline int reduction_group_size(int reals, int axis, int slices) {
  return std::min(reals, task_components) * (axis < 2 ? std::min(slices, task_sites) : 1);
}

template <class Real>
class ReduceLines {
  static constexpr int streams = 8;
  static constexpr int long_line = 64 * streams;            ///< in packs
  static constexpr Index usual_lead = 1024 / sizeof(Real);  ///< of the prefetches
  static constexpr int width = pack_width<double>;
  static constexpr int lanes = pack_width<Real>;
  static constexpr int halves = lanes / width;

 public:
  ReduceLines(const FieldData<const Real>& field, int axis, Operation operation)
      : field_(field),
        operation_(operation),
        slices_(field.layout.extent, axis),
        across_(axis == 0 || (axis == 1 && has_many_short_planes(field.layout))),
        in_line_(across_ || (axis == 1 && field.layout.joined)),
        component_groups_(ceil_divide(field.reals, task_components)) {
    field_.layout = field.layout.folded(!in_line_ ? axis : field.layout.joined ? 2 : axis + 1);
    Coordinates extent = field_.layout.extent;
    extent[0] = 1;
    lines_ = Slices(extent, in_line_ ? max_dimensions : axis);
    const int sites = field_.layout.line_sites;
    recurs_ = in_line_ && sites > slices_.inner * slices_.count;
    group_sites_ = !in_line_ || recurs_
                       ? sites
                       : static_cast<int>(round_up<Index>(across_ ? task_sites : 1, slices_.inner));
  }

  void launch(Reducer& reducer, Index first) {
    const Index groups =
        component_groups_ *
        (in_line_ ? ceil_divide(field_.layout.line_sites, group_sites_) : slices_.count);
    const Index items = lines_.items() * (across_ ? 1 : ceil_divide(group_sites_, int{lanes}));
    parts_ = reducer.parts(groups, items, Reducer::concurrent_tasks(1), streams);
    partials_ = reducer.partials(first, slices_.count * field_.reals, parts_);
    for_each_index("latke::reduce_components", groups * parts_, *this);
  }

  void operator()(Index number) const {
    thread_local std::vector<Accumulator> columns;
    const Index group = number / parts_ / component_groups_;
    const Index share = number / parts_ % component_groups_;
    const auto first = static_cast<int>(field_.reals * share / component_groups_);
    const auto end = static_cast<int>(field_.reals * (share + 1) / component_groups_);
    const int first_site = in_line_ ? static_cast<int>(group) * group_sites_ : 0;
    const int sites = std::min(group_sites_, field_.layout.line_sites - first_site);
    const Task task{columns, first, end - first, first_site, first_site + sites, number % parts_};
    if (across_) return reduce_across(task);
    const int first_pack = first_site / lanes;
    add_lines(task, in_line_ ? 0 : group, first_pack,
              ceil_divide(task.end_site, int{lanes}) - first_pack, 1);
    for (int c = 0; c < task.components; ++c) {
      partial(task, group, c) = columns[c * halves].tally(operation_);
      if (halves == 2) partial(task, group, c) += columns[c * halves + 1].tally(operation_);
    }
  }

 private:
  struct Task {
    std::vector<Accumulator>& columns;
    int first_component;
    int components;
    int first_site;  ///< of a line
    int end_site;
    Index part;
  };

  /// Merging a plane's lanes into their slices costs as much as adding some tens of planes.
  static bool has_many_short_planes(const Layout& layout) {
    return layout.extent[0] < short_row_limit && layout.folded(2).extent[1] == 1 &&
           Slices(layout.extent, 1).outer >= 32;
  }

  Tally& partial(const Task& task, Index slice, int component) const {
    return partials_[(slice * field_.reals + task.first_component + component) * parts_ +
                     task.part];
  }

  void reduce_across(const Task& task) const {
    const Index end_slice = std::min(slices_.count, task.end_site / slices_.inner);
    for (Index slice = task.first_site / slices_.inner; slice < end_slice; ++slice) {
      for (int c = 0; c < task.components; ++c) partial(task, slice, c) = {};
    }
    const int period = recurs_ ? static_cast<int>(slices_.count) * lanes : 0;
    const int repeats = recurs_ ? task.end_site / period : 0;
    if (repeats > 0) add_across(task, 0, period, repeats);
    add_across(task, task.first_site + repeats * period, task.end_site, 1);
  }

  /// Each site has lanes of its own, a few packs at a time so that they stay in the cache. Its
  /// slice gets them at the end.
  void add_across(const Task& task, int site, int end_site, int repeats) const {
    const int most = std::max(1, 256 / task.components);
    while (site < end_site) {
      const int first = site / lanes;
      const int packs = std::min(most, ceil_divide(end_site, int{lanes}) - first);
      add_lines(task, 0, first, packs, repeats);
      for (; site < std::min(end_site, (first + packs) * lanes); ++site) {
        const int slice = site / static_cast<int>(slices_.inner) % static_cast<int>(slices_.count);
        const Accumulator* own = &task.columns[(site / lanes - first) * task.components * halves +
                                               site / width % halves];
        for (int c = 0; c < task.components; ++c)
          partial(task, slice, c) += own[c * halves].tally(operation_, site % width);
      }
    }
  }

  /// Sets the columns to the task's part of a slice's lines, of which it takes `packs` packs. In
  /// joined rows, a lane has the same x again as many packs on as a row has sites. Each of those
  /// `repeats` counts as a line.
  void add_lines(const Task& task, Index slice, int first, int packs, int repeats) const {
    task.columns.assign(task.components * halves * (across_ ? packs : 1), Accumulator(operation_));
    const auto start = [&](Index line) {
      const Index whole = repeats == 1 ? line : line / repeats;
      return field_.at_pack(lines_.number(slice, whole) * field_.layout.line_packs +
                            (line - whole * repeats) * slices_.count + first) +
             field_.offset(task.first_component);
    };
    // Parts are equal numbers of packs, so they may start and end within lines.
    const Index unit = across_ ? packs : 1;
    const Index units = lines_.items() * repeats * packs / unit;
    Index next = units * task.part / parts_ * unit;
    const Index end = units * (task.part + 1) / parts_ * unit;
    // What follows a short line in memory may belong to another task.
    const Index line_reals = Index{packs} * task.components * lanes;
    const Index ahead = line_reals < 8 * usual_lead ? ceil_divide(usual_lead, line_reals) : 0;
    while (next < end) {
      const Index line = next / packs;
      const auto skipped = static_cast<int>(next % packs);
      const bool by_lines = skipped == 0 && (across_ || packs < long_line);
      const Index apart = by_lines ? stream_distance((end - next) / packs, streams) : 0;
      for (Index n = 0; n < apart; ++n) {
        std::array<const Real*, streams> starts;
        for (int i = 0; i < streams; ++i) starts[i] = start(line + n + i * apart);
        add_along(task, starts, first, packs,
                  ahead > 0 ? start(line + n + ahead) - starts[0] : usual_lead);
      }
      const auto rest = static_cast<int>(std::min<Index>(packs - skipped, end - next));
      if (apart == 0)
        add_one_line(task, start(line) + skipped * pack_reals(), first + skipped, rest);
      next += apart == 0 ? rest : apart * streams * packs;
    }
  }

  Index pack_reals() const { return Index{field_.reals} * lanes; }

  /// The streams are stretches of the line, without packs at its ends that may be ragged.
  void add_one_line(const Task& task, const Real* start, int first, int packs) const {
    if (!across_ && packs > 1 && task.first_site > first * lanes) {
      add_along(task, std::array{start}, first, 1);
      return add_one_line(task, start + pack_reals(), first + 1, packs - 1);
    }
    const int each = across_ ? 0 : static_cast<int>(stream_distance(packs - 1, streams));
    std::array<const Real*, streams> starts;
    for (int i = 0; i < streams; ++i) starts[i] = start + i * each * pack_reals();
    add_along(task, starts, first, each);
    const int done = streams * each;
    add_along(task, std::array{start + done * pack_reals()}, first + done, packs - done);
  }

  /// Adds `packs` packs from each start, the first of which is pack `first` of its line.
  template <std::size_t N>
  LATKE_FLATTEN void add_along(const Task& task, const std::array<const Real*, N>& from, int first,
                               int packs, Index lead = usual_lead) const {
    const Operation operation = operation_;
    std::array<const Real*, N> starts;
    LATKE_UNROLL
    for (std::size_t i = 0; i < N; ++i) starts[i] = from[i];
    const int count = task.components * halves;
    const Index step = pack_reals();
    Accumulator* columns = task.columns.data();
    for (Index pack = 0; pack < packs; ++pack, columns += across_ ? count : 0) {
      const auto sites = static_cast<int>(task.end_site - (first + pack) * lanes);
      const auto skipped = static_cast<int>(task.first_site - (first + pack) * lanes);
      for (int column = 0; column < count; ++column) {
        std::array<Pack<double>, N> terms;
        LATKE_UNROLL
        for (std::size_t i = 0; i < N; ++i) {
          const Real* own = starts[i] + pack * step + column * width;
          prefetch(own + lead, 1);
          terms[i] = load_widened(own);
        }
        if (sites < lanes || skipped > 0) [[unlikely]] {
          using T = Pack<double>;
          const T lane = lane_numbers<T>() + broadcast<T>(column % halves * width);
          const auto counts = (lane >= broadcast<T>(skipped)) & (lane < broadcast<T>(sites));
          LATKE_UNROLL
          for (std::size_t i = 0; i < N; ++i)
            terms[i] = counts ? terms[i] : broadcast<T>(neutral(operation));
        }
        columns[column].add(operation, terms);
      }
    }
  }

  FieldData<const Real> field_;  ///< with lines as long as the axis allows
  Operation operation_;
  Slices slices_;  ///< of sites
  bool across_;    ///< whether lanes go to different slices
  bool in_line_;   ///< whether a line has sites of all slices
  bool recurs_;    ///< whether it passes through them more than once
  Slices lines_{{}, 0};
  Index component_groups_;
  int group_sites_;
  Tally* partials_ = nullptr;
  int parts_ = 1;
};

/// Totals from `first` on are [slice][component].
template <class Real>
void reduce_field(Reducer& reducer, const FieldData<const Real>& field, int axis,
                  Operation operation, Index first) {
  ReduceLines<Real>(field, axis, operation).launch(reducer, first);
}

}  // namespace latke::detail

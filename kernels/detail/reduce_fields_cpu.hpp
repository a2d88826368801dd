// Reduces each component of a field on a CPU. A thread runs along several rows at once, because
// several streams keep more of memory busy than one. It has one accumulator for each column: a
// component, or in single precision half of its lanes.
#pragma once

#include <latke/core/layout.hpp>
#include <latke/kernels/detail/reducer.hpp>

#include <vector>

namespace latke::detail {

inline int row_packs(const Layout& layout) { return ceil_divide(layout.extent[0], layout.width); }

/// Across x, a task takes so many neighbouring packs, whose accumulators stay in the cache.
inline int packs_in_task(const Layout& layout, int reals) {
  // In joined rows it reads one block more than that.
  return std::min(std::max(256 / reals, layout.joined ? 4 : 1), row_packs(layout));
}

inline int reduction_group_size(const Layout& layout, int reals, int axis) {
  return axis == 0 ? std::max(reals, 256) * layout.width : reals;
}

/// If `Joined`, rows start anywhere in a block, and their packs are put together from two.
template <class Real, bool Joined>
class ReduceRows {
  static constexpr int streams = 8;
  static constexpr int long_row = 64 * streams;             ///< in packs
  static constexpr Index usual_lead = 1024 / sizeof(Real);  ///< of the prefetches
  static constexpr int width = pack_width<double>;
  static constexpr int halves = pack_width<Real> / width;

 public:
  ReduceRows(const FieldData<const Real>& field, int axis, Operation operation)
      : field_(field),
        operation_(operation),
        across_x_(axis == 0),
        rows_(rows_of(field.layout), across_x_ ? max_dimensions : axis),
        task_packs_(across_x_ ? packs_in_task(field.layout, field.reals)
                              : row_packs(field.layout)) {}

  void launch(Reducer& reducer, Index first) {
    const Index groups =
        across_x_ ? ceil_divide(row_packs(field_.layout), task_packs_) : rows_.count;
    const Index items = rows_.items() * (across_x_ ? 1 : task_packs_);
    parts_ = reducer.parts(groups, items, Reducer::concurrent_tasks(1), streams);
    const Index slices = across_x_ ? field_.layout.extent[0] : rows_.count;
    partials_ = reducer.partials(first, slices * field_.reals, parts_);
    for_each_index("latke::reduce_components", groups * parts_, *this);
  }

  void operator()(Index task) const {
    thread_local std::vector<Accumulator> kept;
    kept.assign(Index{field_.reals} * halves * (across_x_ ? task_packs_ : 1),
                Accumulator(operation_));
    const Index group = task / parts_;
    const Index part = task % parts_;
    const Index slice = across_x_ ? 0 : group;
    const int first = across_x_ ? static_cast<int>(group) * task_packs_ : 0;
    const int packs = std::min(task_packs_, row_packs(field_.layout) - first);
    // Parts are equal numbers of packs, so they may start and end within rows.
    const Index unit = across_x_ ? packs : 1;
    const Index units = rows_.items() * packs / unit;
    Index next = units * part / parts_ * unit;
    const Index end = units * (part + 1) / parts_ * unit;
    // What follows a short row in memory may belong to another task.
    const Index row_reals = Index{packs} * field_.reals * pack_width<Real>;
    const Index rows_ahead = row_reals < 8 * usual_lead ? ceil_divide(usual_lead, row_reals) : 0;
    while (next < end) {
      const Index row = next / packs;
      const auto skipped = static_cast<int>(next % packs);
      const bool by_rows = skipped == 0 && (across_x_ || packs < long_row);
      const Index apart = by_rows ? stream_distance((end - next) / packs, streams) : 0;
      for (Index n = 0; n < apart; ++n) {
        std::array<const Real*, streams> starts;
        for (int i = 0; i < streams; ++i) starts[i] = pack_at(slice, row + n + i * apart, first);
        add_along(
            kept.data(), starts, first, packs,
            rows_ahead > 0 ? pack_at(slice, row + n + rows_ahead, first) - starts[0] : usual_lead);
      }
      const auto rest = static_cast<int>(std::min<Index>(packs - skipped, end - next));
      if (apart == 0) add_one_row(kept.data(), slice, row, first + skipped, rest);
      next += apart == 0 ? rest : apart * streams * packs;
    }
    store(kept.data(), group, part);
  }

 private:
  static Coordinates rows_of(const Layout& layout) {
    Coordinates extent = layout.extent;
    extent[0] = 1;
    return extent;
  }

  LATKE_INLINE const Real* pack_at(Index slice, Index row, int pack) const {
    const Layout& layout = field_.layout;
    const Index number = rows_.number(slice, row);
    if (!Joined) return field_.at_pack(number * layout.line_packs + pack);
    return field_.at_slot(layout.pack_slot(number / layout.extent[1] * layout.line_packs) +
                          number % layout.extent[1] * layout.extent[0] + pack * pack_width<Real>);
  }

  /// A column's terms from the pack that starts at `site`. Only its first `sites` sites count.
  LATKE_INLINE Pack<double> column_terms(const Real* site, int column, int sites,
                                         Index lead) const {
    const Real* own = site + column * width;
    prefetch(own + lead, 1);
    if (!Joined) return load_widened(own);
    const int in_block =
        pack_width<Real> - static_cast<int>((site - field_.data) & (pack_width<Real> - 1));
    const Real* later = own + (in_block < sites ? Index{field_.reals - 1} * pack_width<Real> : 0);
    prefetch(later + width + lead, 1);
    const auto is_own =
        lane_numbers<Pack<double>>() < broadcast<Pack<double>>(in_block - column % halves * width);
    return is_own ? load_widened(own) : load_widened(later);
  }

  /// Adds `packs` packs from each start, the first of which is pack `first` of its row.
  template <std::size_t N>
  LATKE_FLATTEN void add_along(Accumulator* columns, const std::array<const Real*, N>& from,
                               int first, int packs, Index lead = usual_lead) const {
    const Operation operation = operation_;
    std::array<const Real*, N> starts;
    LATKE_UNROLL
    for (std::size_t i = 0; i < N; ++i) starts[i] = from[i];
    const int count = field_.reals * halves;
    for (Index pack = 0; pack < packs; ++pack, columns += across_x_ ? count : 0) {
      const auto sites =
          static_cast<int>(field_.layout.extent[0] - (first + pack) * pack_width<Real>);
      for (int column = 0; column < count; ++column) {
        std::array<Pack<double>, N> terms;
        LATKE_UNROLL
        for (std::size_t i = 0; i < N; ++i) {
          terms[i] = column_terms(starts[i] + pack * count * width, column, sites, lead);
        }
        if (sites < pack_width<Real>) [[unlikely]] {
          LATKE_UNROLL
          for (std::size_t i = 0; i < N; ++i) {
            terms[i] = keep_lanes(terms[i], sites - column % halves * width, operation);
          }
        }
        columns[column].add(operation, terms);
      }
    }
  }

  /// The streams are stretches of the row, without its last pack, which may be ragged.
  void add_one_row(Accumulator* columns, Index slice, Index row, int first, int packs) const {
    const Real* start = pack_at(slice, row, first);
    const Index pack_reals = Index{field_.reals} * pack_width<Real>;
    const int each = across_x_ ? 0 : static_cast<int>(stream_distance(packs - 1, streams));
    std::array<const Real*, streams> starts;
    for (int i = 0; i < streams; ++i) starts[i] = start + i * each * pack_reals;
    add_along(columns, starts, first, each);
    const int done = streams * each;
    add_along(columns, std::array{start + done * pack_reals}, first + done, packs - done);
  }

  void store(const Accumulator* columns, Index group, Index part) const {
    const auto partial = [&](Index slice, int component) -> Tally& {
      return partials_[(slice * field_.reals + component) * parts_ + part];
    };
    const Index first_x = group * task_packs_ * pack_width<Real>;
    const Index sites =
        std::min<Index>(task_packs_ * pack_width<Real>, field_.layout.extent[0] - first_x);
    for (int c = 0; c < field_.reals; ++c) {
      if (!across_x_) {
        partial(group, c) = columns[c * halves].tally(operation_);
        if (halves == 2) partial(group, c) += columns[c * halves + 1].tally(operation_);
        continue;
      }
      for (Index x = 0; x < sites; ++x) {
        const Index column =
            (x / pack_width<Real> * field_.reals + c) * halves + x / width % halves;
        partial(first_x + x, c) = columns[column].tally(operation_, static_cast<int>(x % width));
      }
    }
  }

  FieldData<const Real> field_;
  Operation operation_;
  bool across_x_;  ///< then each lane is a slice of its own
  Slices rows_;
  int task_packs_;
  Tally* partials_ = nullptr;
  int parts_ = 1;
};

/// Totals from `first` on are [slice][component].
template <class Real>
void reduce_field(Reducer& reducer, FieldData<const Real> field, int axis, Operation operation,
                  Index first) {
  field.layout = field.layout.folded(axis);
  if (field.layout.joined)
    return ReduceRows<Real, true>(field, axis, operation).launch(reducer, first);
  ReduceRows<Real, false>(field, axis, operation).launch(reducer, first);
}

}  // namespace latke::detail

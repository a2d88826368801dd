// Adds up lines of a field on a CPU. A thread runs along several lines at once, because several
// streams keep more of memory busy than one.
#pragma once

#include <latke/core/layout.hpp>
#include <latke/kernels/detail/reduce_kernel.hpp>

#include <vector>

namespace latke::detail {

/// What one task takes of each line.
struct LineShare {
  int first_component;
  int components;
  int first_site;
  int end_site;
};

/// If `BySite`, each site of the share has totals of its own. Otherwise each component has one.
template <class Real, bool BySite>
class LineAdder {
  static constexpr int long_line = 512;                     ///< in packs
  static constexpr Index usual_lead = 1024 / sizeof(Real);  ///< of the prefetches
  static constexpr Index short_stream = 8192 / sizeof(Real);
  static constexpr int width = pack_width<double>;
  static constexpr int lanes = pack_width<Real>;
  static constexpr int halves = lanes / width;
  /// A pack of floats is two of doubles, which share an accumulator unless their sites matter.
  static constexpr int own_columns = BySite ? halves : 1;

 public:
  static constexpr int streams = 8;

  /// A thread has one at a time. It takes packs `first` to `first + packs` of each line.
  LineAdder(const FieldData<const Real>& field, Operation operation, const LineShare& share,
            int first, int packs)
      : share_(share),
        operation_(operation),
        pack_reals_(Index{field.reals} * lanes),
        first_(first),
        packs_(packs) {
    thread_local std::vector<Accumulator> columns;
    columns.assign(share.components * own_columns * (BySite ? packs : 1), Accumulator(operation));
    columns_ = columns.data();
  }

  /// Adds one of `parts` equal parts of the lines. start(line) points to the share's first pack
  /// and component.
  template <class Start>
  void add(Index lines, Index part, int parts, const Start& start) const {
    // Parts are equal numbers of packs, so they may start and end within lines.
    const Index unit = BySite ? packs_ : 1;
    const Index units = lines * packs_ / unit;
    Index next = units * part / parts * unit;
    const Index end = units * (part + 1) / parts * unit;
    // What follows a short line in memory may belong to another task.
    const Index line_reals = Index{packs_} * share_.components * lanes;
    const Index ahead = line_reals < 8 * usual_lead ? ceil_divide(usual_lead, line_reals) : 0;
    while (next < end) {
      const Index line = next / packs_;
      const auto skipped = static_cast<int>(next % packs_);
      const bool by_lines = skipped == 0 && (BySite || packs_ < long_line);
      const Index apart = by_lines ? stream_distance((end - next) / packs_, streams) : 0;
      for (Index n = 0; n < apart; ++n) {
        std::array<const Real*, streams> starts;
        for (int i = 0; i < streams; ++i) starts[i] = start(line + n + i * apart);
        add_lines(starts, ahead > 0 ? start(line + n + ahead) - starts[0] : usual_lead);
      }
      const auto rest = static_cast<int>(std::min<Index>(packs_ - skipped, end - next));
      if (apart == 0) add_one_line(start(line) + skipped * pack_reals_, first_ + skipped, rest);
      next += apart == 0 ? rest : apart * streams * packs_;
    }
  }

  /// Components count from the share's first.
  Tally tally(int component) const
    requires(!BySite)
  {
    return columns_[component].tally(operation_);
  }

  /// Of one site, or if `whole` of the pack of doubles that starts with it.
  Tally tally(int component, int site, bool whole) const
    requires BySite
  {
    const int column = (site / lanes - first_) * share_.components + component;
    const Accumulator& sums = columns_[column * halves + site / width % halves];
    return whole ? sums.tally(operation_) : sums.tally(operation_, site % width);
  }

 private:
  /// Streams that are whole pages apart compete for one set of the first cache. Processors with
  /// narrow packs have eight ways in it, which leaves none for the prefetches.
  void add_lines(const std::array<const Real*, streams>& starts, Index lead) const {
    const bool compete = vector_bytes < 64 && (starts[1] - starts[0]) * sizeof(Real) % 4096 == 0;
    if (!compete) return add_along(starts, first_, packs_, lead);
    for (int i = 0; i < streams; i += 4) {
      add_along(std::array{starts[i], starts[i + 1], starts[i + 2], starts[i + 3]}, first_, packs_,
                lead);
    }
  }

  /// The streams are stretches of the line, without packs at its ends that may be ragged. Short
  /// stretches would end before the CPU has noticed them, so there the streams take turns instead.
  void add_one_line(const Real* start, int first, int packs) const {
    if (!BySite && packs > 1 && share_.first_site > first * lanes) {
      add_along(std::array{start}, first, 1);
      return add_one_line(start + pack_reals_, first + 1, packs - 1);
    }
    const bool in_turn = packs * pack_reals_ < short_stream * streams;
    const int each = BySite    ? 0
                     : in_turn ? (packs - 1) / streams
                               : static_cast<int>(stream_distance(packs - 1, streams));
    std::array<const Real*, streams> starts;
    for (int i = 0; i < streams; ++i) starts[i] = start + i * (in_turn ? 1 : each) * pack_reals_;
    add_along(starts, first, each, in_turn ? 4 * usual_lead : usual_lead, in_turn ? streams : 1);
    const int done = streams * each;
    add_along(std::array{start + done * pack_reals_}, first + done, packs - done);
  }

  /// Adds `packs` packs from each start, the first of which is pack `first` of its line. They
  /// are `step` packs apart.
  template <std::size_t N>
  LATKE_FLATTEN void add_along(const std::array<const Real*, N>& from, int first, int packs,
                               Index lead = usual_lead, int step = 1) const {
    // Halves that share an accumulator are added at once, if the registers hold them.
    constexpr int joined = vector_bytes == 64 ? halves / own_columns : 1;
    const LineAdder self = *this;  // which the accumulators cannot alias
    std::array<const Real*, N> starts;
    LATKE_UNROLL
    for (std::size_t i = 0; i < N; ++i) starts[i] = from[i];
    const int count = self.share_.components * halves;
    Accumulator* columns = self.columns_;
    for (Index pack = 0; pack < Index{packs} * step; pack += step, columns += BySite ? count : 0) {
      const auto sites = static_cast<int>(self.share_.end_site - (first + pack) * lanes);
      const auto skipped = static_cast<int>(self.share_.first_site - (first + pack) * lanes);
      for (int half = 0; half < count; half += joined) {
        std::array<Pack<double>, N * joined> terms;
        LATKE_UNROLL
        for (std::size_t i = 0; i < N * joined; ++i) {
          const Real* own =
              starts[i / joined] + pack * self.pack_reals_ + (half + i % joined) * width;
          if (i % joined == 0) prefetch(own + lead, 1);
          terms[i] = load_widened(own);
        }
        if (!BySite && (sites < lanes || skipped > 0)) [[unlikely]] {
          LATKE_UNROLL
          for (std::size_t i = 0; i < N * joined; ++i) {
            const int lane = (half + i % joined) % halves * width;
            terms[i] = keep_lanes(terms[i], sites - lane, self.operation_, skipped - lane);
          }
        }
        columns[half * own_columns / halves].add(self.operation_, terms);
      }
    }
  }

  LineShare share_;
  Operation operation_;
  Index pack_reals_;
  int first_;
  int packs_;
  Accumulator* columns_;
};

}  // namespace latke::detail

// The site loop on a GPU. An item is a few sites, all read before any is written, because one
// small site for each thread leaves too few loads in flight. With neighbours they are in
// consecutive rows, so that they share reads.
#pragma once

#include <latke/kernels/detail/site_visitor.hpp>

namespace latke::detail {

template <class Visitor>
class SiteSweep {
  static constexpr std::size_t n = Visitor::outputs;
  static constexpr int dimensions = Visitor::dimensions;
  static constexpr int held_bytes = Visitor::site_bytes + static_cast<int>(n * sizeof(double));
  static constexpr int together = held_bytes <= 48 ? 4 : held_bytes <= 96 ? 2 : 1;
  static constexpr int warp = warp_size;

 public:
  using Shape = std::conditional_t<(n <= 3 && held_bytes <= 96), Teams<(n == 3 ? 384 : 512), 2, 2>,
                                   Teams<256, (n <= 8 ? 2 : 1), 2>>;

  SiteSweep(const Visitor& visitor, const Patch& patch, const Layout& /*steps*/,
            const LaunchUses& uses)
      : visitor_(visitor),
        patch_(patch),
        flat_(!Visitor::needs_coordinates && uses.all_gapless()),
        row_(flat_ || dimensions == 1 ? warp : patch.box.extent[0]),
        sites_(patch.box.volume()) {}

  Index items() const { return ceil_divide<Index>(sites_, Index{row_} * together) * row_; }

  void launch(const std::string& label) const { for_each_index(label, items(), *this); }

  LATKE_INLINE void operator()(Index item) const {
    std::array<Accumulator, n> none;
    (*this)(0, {item, item + 1, 1}, none);
  }

  LATKE_INLINE void operator()(int /*group*/, const Items& items,
                               std::array<Accumulator, n>& accumulators) const {
    if constexpr (!Visitor::needs_coordinates) {
      if (flat_) return visit_items<true>(items, accumulators);
    }
    visit_items<false>(items, accumulators);
  }

 private:
  /// `Count` sites, each one row after the last. `site` is a number in the patch.
  template <bool Flat, int Count>
  LATKE_INLINE auto cursors(Index site) const {
    std::array<std::conditional_t<Flat, FlatCursor, Cursor>, Count> at;
    if constexpr (Flat) {
      LATKE_UNROLL
      for (int i = 0; i < Count; ++i) at[i] = {site + i * warp};
    } else {
      Coordinates x = patch_.box.point<dimensions>(site);
      LATKE_UNROLL
      for (int i = 0; i < Count; ++i) {
        at[i] = {};
        LATKE_UNROLL
        for (int axis = 0; axis < dimensions; ++axis) at[i].x[axis] = patch_.wrapped(axis, x[axis]);
        if (dimensions == 1) x[0] += warp;
        bool carry = true;
        LATKE_UNROLL
        for (int axis = 1; axis < dimensions; ++axis) {
          x[axis] += carry ? 1 : 0;
          carry = x[axis] == patch_.box.first[axis] + patch_.box.extent[axis];
          if (carry) x[axis] = patch_.box.first[axis];
        }
      }
    }
    return at;
  }

  template <bool Flat, int Count>
  LATKE_INLINE void visit_sites(Index site, std::array<Accumulator, n>& accumulators) const {
    const auto at = cursors<Flat, Count>(site);
    std::array<typename Visitor::Values, Count> values;
    std::array<Outputs<n>, Count> out;
    LATKE_UNROLL
    for (int i = 0; i < Count; ++i) values[i] = visitor_.fetch(at[i]);
    LATKE_UNROLL
    for (int i = 0; i < Count; ++i) out[i] = visitor_.call(values[i]);
    LATKE_UNROLL
    for (int i = 0; i < Count; ++i) visitor_.commit(at[i], values[i]);
    if constexpr (n > 0) {
      LATKE_UNROLL
      for (std::size_t k = 0; k < n; ++k) {
        std::array<double, Count> terms;
        LATKE_UNROLL
        for (int i = 0; i < Count; ++i) terms[i] = out[i][k];
        accumulators[k].add(visitor_.operations[k], terms);
      }
    }
  }

  template <bool Flat>
  LATKE_INLINE void visit_items(const Items& items,
                                std::array<Accumulator, n>& accumulators) const {
    const unsigned row = Flat ? warp : row_;
    LATKE_NO_UNROLL
    for (Index item = items.first; item < items.end; item += items.step) {
      const auto rows = static_cast<Index>(static_cast<std::uint64_t>(item) / row);
      const Index site = item + rows * (together - 1) * row;
      if (site + Index{together - 1} * row < sites_) {
        visit_sites<Flat, together>(site, accumulators);
      } else if constexpr (together > 1) {
        LATKE_NO_UNROLL
        for (Index rest = site; rest < sites_; rest += row)
          visit_sites<Flat, 1>(rest, accumulators);
      }
    }
  }

  Visitor visitor_;
  Patch patch_;
  bool flat_;  ///< whether a site's number is its slot in every field
  int row_;
  Index sites_;
};

}  // namespace latke::detail

#include <latke/kernels/detail/neighbour_cache.hpp>

#include <cmath>
#include <limits>

namespace latke::detail {
namespace {

/// A few copies of a stretch stay in the first cache.
constexpr double stretch_bytes = 4096;
/// Stretches get shorter if a function that read every offset within its depth would need more.
constexpr double most_bytes = 8 << 20;

/// Copies consecutive slots, wherever in their blocks they start. It may spoil a pack's worth more.
template <class Real>
LATKE_INLINE void copy_slots(Real* to, int target, const Real* from, Index source, int sites,
                             int reals) {
  using T = Pack<Real>;
  constexpr int width = pack_width<Real>;
  if (reals == 1) {
    for (int n = 0; n < sites; n += width) {
      T pack = load_unaligned<T>(from + source + n);
      finish_here(pack);  // or this becomes a call to memcpy
      std::memcpy(to + target + n, &pack, sizeof(pack));
    }
    return;
  }
  const int shift = static_cast<int>(source - target) & (width - 1);
  const auto sources = (lane_numbers<LaneMask<T>>() + shift) & (width - 1);
  const unsigned from_later = ~0U << (width - shift);
  while (sites > 0) {
    const int lane = target & (width - 1);
    const bool whole = lane == 0 && sites >= width;
    const int lanes = whole ? sites & -width : std::min(sites, width - lane);
    T* packs = reinterpret_cast<T*>(to + Index{target - lane} * reals);
    const T* earlier = reinterpret_cast<const T*>(from + (source & -width) * reals);
    const T* later =
        earlier + ((source & (width - 1)) + std::min(lanes, width) > width ? reals : 0);
    if (whole) {
      for (int n = 0; n < lanes / width * reals; ++n)
        packs[n] = permuted(later[n], sources, from_later, permuted(earlier[n], sources));
    } else {
      const unsigned chosen = ((1U << lanes) - 1) << lane;
      for (int c = 0; c < reals; ++c) {
        packs[c] = permuted(later[c], sources, chosen & from_later,
                            permuted(earlier[c], sources, chosen, packs[c]));
      }
    }
    target += lanes;
    source += lanes;
    sites -= lanes;
  }
}

/// Consecutive sites from `x` on in a periodic row, and in the rows that follow it in memory.
struct Rows {
  Index first_slot;  ///< of the first row
  int period;
  int x;
  int sites;

  template <class Real>
  LATKE_INLINE void copy_neighbours(Real* to, int target, const Real* from, int reals,
                                    int dx) const {
    // First as if no row wrapped, but without leaving the rows.
    const int end = x + sites;
    const int first = std::max(x, -dx);
    const int straight_end =
        std::min(end, dx <= 0 ? end : (end > period ? round_up(end, period) : period) - dx);
    copy_slots(to, target + first - x, from, first_slot + first + dx, straight_end - first, reals);
    const int distance = dx > 0 ? dx - period : dx + period;
    for (int column = 0; column < std::abs(dx); ++column) {
      int site = dx > 0 ? period - 1 - column : column;
      if (site < x) site += period;
      for (; site < end; site += period) {
        Real* own = to + slot_offset<Real>(target + site - x, reals);
        const Real* other = from + slot_offset<Real>(first_slot + site + distance, reals);
        for (int c = 0; c < reals; ++c) own[c * pack_width<Real>] = other[c * pack_width<Real>];
      }
    }
  }
};

}  // namespace

NeighbourCache& NeighbourCache::prepare(std::span<const HaloNeed> stencils, int step) {
  thread_local NeighbourCache cache;
  const Geometry& geometry = stencils.front().field->geometry();
  cache.dimensions_ = geometry.dimensions();
  double bytes = 0;
  double widest = 0;
  for (const HaloNeed& stencil : stencils) {
    const double site_bytes = 1.0 * stencil.field->reals() * stencil.field->format().real_bytes;
    bytes += std::pow(2 * stencil.depth + 1, cache.dimensions_) * site_bytes;
    widest = std::max(widest, site_bytes);
  }
  const auto fitting = static_cast<unsigned>(std::min(stretch_bytes / widest, most_bytes / bytes));
  cache.longest_stretch_ = std::max(step, static_cast<int>(std::bit_floor(fitting)));
  cache.outgrown_.clear();
  return cache;
}

template <class Real>
LATKE_INLINE Real* NeighbourCache::take_room(int reals) {
  const std::size_t packs = Index{ceil_divide(sites_, int{pack_width<Real>})} * reals + 1;
  if (used_ + packs > room_.size()) [[unlikely]] {
    outgrown_.push_back(std::exchange(room_, Room(2 * (used_ + packs))));
    used_ = 0;
  }
  return reinterpret_cast<Real*>(room_.data() + std::exchange(used_, used_ + packs));
}

template <class Real>
LATKE_INLINE const Real* NeighbourCache::find(const Real* data, const Layout& layout, int reals,
                                              OffsetKey offsets) {
  if (offsets == beyond_depth) {
    Real* copy = take_room<Real>(reals);
    std::fill_n(copy, Index{round_up(sites_, int{pack_width<Real>})} * reals,
                std::numeric_limits<Real>::quiet_NaN());
    return copy;
  }
  // With half of their range added, no offset borrows from the next.
  constexpr OffsetKey range = 1 << offset_bits;
  constexpr OffsetKey halves =
      ((OffsetKey{1} << offset_bits * max_dimensions) - 1) / (range - 1) * (range / 2);
  const auto offset = [&](int place) {
    const int shift = offset_bits * layout.order.axis_at(place);
    return static_cast<int>(((offsets + halves) >> shift & (range - 1)) - range / 2);
  };
  const int period = layout.period[0];
  int dx = offset(0);
  if (std::abs(dx) >= period) dx %= period;
  const int y = wrap(x_[1] + offset(1), layout.period[1]);
  Index row = y * layout.stride[1];
  for (int axis = 2; axis < dimensions_; ++axis)
    row += wrap(x_[axis] + offset(axis), layout.period[axis]) * layout.stride[axis];
  const int x = x_[0];
  const bool wraps_x = dx != 0 && (x + dx < 0 || x + sites_ + std::max(dx, 0) > period);
  const auto in_plane =
      static_cast<int>(std::min<Index>(sites_, (layout.period[1] - y) * Index{period} - x));
  const Index first = row + x + dx;
  if (!wraps_x && in_plane == sites_ && (reals == 1 || (first & (pack_width<Real> - 1)) == 0))
    return data + first * reals;

  Real* copy = take_room<Real>(reals);
  Rows{row, period, x, in_plane}.copy_neighbours(copy, 0, data, reals, dx);
  if (in_plane < sites_) {
    const Rows from_start{row - Index{y} * period, period, 0, sites_ - in_plane};
    from_start.copy_neighbours(copy, in_plane, data, reals, dx);
  }
  return copy;
}

template <class Real>
__attribute__((noinline)) const Real* NeighbourCache::learn(Entry& entry, const Real* data,
                                                            const Layout& layout, int reals,
                                                            OffsetKey offsets) {
  // The commonest site gets code of its own.
  const Real* found =
      reals == 1 ? find(data, layout, 1, offsets) : find(data, layout, reals, offsets);
  entry = {stretch_, data, offsets, found};
  // What a larger table has forgotten is found again.
  if (4 * ++known_ > entries_.size()) entries_.assign(2 * entries_.size(), {});
  return found;
}

template <class Real>
const Real* NeighbourCache::neighbours(NeighbourCache* cache, const Real* data,
                                       const Layout* layout, int reals, OffsetKey offsets,
                                       bool beyond) noexcept {
  if (beyond) offsets = beyond_depth;
  constexpr std::uint64_t scatter = 0x9e3779b97f4a7c15;
  for (auto place = (reinterpret_cast<std::uintptr_t>(data) + offsets) * scatter >> 32;; ++place) {
    Entry& entry = cache->entries_[place & (cache->entries_.size() - 1)];
    if (entry.stretch != cache->stretch_) return cache->learn(entry, data, *layout, reals, offsets);
    if (entry.data == data && entry.offsets == offsets)
      return static_cast<const Real*>(entry.found);
  }
}

template const float* NeighbourCache::neighbours(NeighbourCache*, const float*, const Layout*, int,
                                                 OffsetKey, bool) noexcept;
template const double* NeighbourCache::neighbours(NeighbourCache*, const double*, const Layout*,
                                                  int, OffsetKey, bool) noexcept;

}  // namespace latke::detail

// Where a site's numbers lie in memory. Storage is [block][component][lane].
//
// A Layout lists the axes in the order of storage (axis_order.hpp), and so do the patches and
// cursors that are made from one: their x is the fastest axis and their y the next.
//
// A site's slot is the sum over axes of coordinate times stride. Slot s is lane
// s % lanes of block s / lanes. On a GPU there are 32 lanes, and neighbouring reals form words of
// two. On a CPU the lanes are one pack, and each line of sites is padded to whole packs. A line is
// a row along x or, where rows are short and ragged, all the rows of an xy plane joined.
//
// Ghosts follow the interior along their axis, the upper ones and then the lower ones. So every
// axis is periodic in storage, with the same index arithmetic whether it is split or not.
#pragma once

#include <latke/core/axis_order.hpp>
#include <latke/core/cache_hints.hpp>
#include <latke/core/site.hpp>

namespace latke {

template <class Real>
inline constexpr int block_lanes = on_gpu ? 32 : pack_width<Real>;

LATKE_INLINE constexpr int word_reals(int reals) { return on_gpu && reals % 2 == 0 ? 2 : 1; }

/// From the start of a field with `reals` components to component 0 of a slot.
template <class Real, class Slot>
LATKE_INLINE Index slot_offset(Slot slot, int reals) {
  constexpr unsigned lanes = block_lanes<Real>;
  const auto bits = static_cast<std::make_unsigned_t<Slot>>(slot);
  return static_cast<Index>(bits / lanes) * (reals * static_cast<int>(lanes)) +
         static_cast<int>(bits % lanes) * word_reals(reals);
}

/// From component 0 of a slot to another of its components.
template <class Real>
LATKE_INLINE constexpr int component_offset(int component, int reals) {
  const int in_word = component & (word_reals(reals) - 1);
  return (component - in_word) * block_lanes<Real> + in_word;
}

struct Layout {
  Layout() = default;
  /// Extents and depths are in the lattice's order. Joined rows have no ghosts along x.
  Layout(const AxisOrder& axis_order, const Coordinates& local_extent,
         const Coordinates& ghost_depth, int pack_sites, bool join_rows);

  Coordinates extent{};  ///< of the interior
  Coordinates period{};  ///< of the interior with its ghosts
  std::array<Index, max_dimensions> stride{};
  int width = 1;        ///< sites in a pack
  int line_sites = 1;   ///< of the interior
  int line_packs = 1;   ///< that cover those
  bool joined = false;  ///< whether a line is a plane
  bool dense = true;    ///< whether the interior's packs follow one another without gaps
  AxisOrder order;

  /// Whether a site's slot is its number.
  LATKE_INLINE bool gapless() const {
    return dense && (on_gpu || line_sites == line_packs * width);
  }

  /// The same slots, with as many of the axes before `end` folded into x as have no gaps.
  Layout folded(int end) const;

  Index slots() const { return stride.back() * period.back(); }

  /// `x` is local, and each entry is in [0, period), except that x may run on along its line.
  template <int Dimensions = max_dimensions>
  LATKE_INLINE Index slot(const Coordinates& x) const {
    Index sum = x[0];
    LATKE_UNROLL
    for (int axis = 1; axis < Dimensions; ++axis) sum += x[axis] * stride[axis];
    return sum;
  }

  /// The interior, with the packs of a line along x.
  LATKE_INLINE Box pack_box() const {
    Box box{{}, extent};
    box.extent[0] = line_packs;
    if (!on_gpu && joined) box.extent[1] = 1;
    return box;
  }

  /// The first slot of a pack, given its number in `pack_box`.
  LATKE_INLINE Index pack_slot(Index pack) const {
    if (dense) return on_gpu ? pack : pack * width;
    Coordinates x = pack_box().point(pack);
    x[0] *= width;
    return slot(x);
  }

  /// How many of a pack's lanes hold interior sites. The others must not reach a result.
  LATKE_INLINE int pack_sites(Index pack) const {
    if (on_gpu || line_sites == line_packs * width) return width;
    return std::min(width, line_sites - static_cast<int>(pack % line_packs) * width);
  }
};

/// Whether a field that is only written should bypass the caches, because it would not stay there.
/// With all cores at work, each has a few MiB of them.
inline bool outgrows_caches(const Layout& layout, std::size_t site_bytes) {
  return !on_gpu && layout.slots() * site_bytes > std::size_t{2} * Exec().concurrency() << 20;
}

/// A field's storage as kernels see it. `Real` may be const.
template <class Real>
struct FieldData {
  Real* data;
  int reals;
  Layout layout;

  LATKE_INLINE Real* at_slot(Index slot) const { return data + slot_offset<Real>(slot, reals); }
  /// `x` is local, and in the order of storage.
  LATKE_INLINE Real* at_stored(const Coordinates& x) const { return at_slot(layout.slot(x)); }
  LATKE_INLINE Real* at_pack(Index pack) const { return at_slot(layout.pack_slot(pack)); }
  LATKE_INLINE int offset(int component) const { return component_offset<Real>(component, reals); }
};

namespace detail {

template <class Real>
struct alignas(2 * sizeof(Real)) Word {
  Real first;
  Real second;
};

}  // namespace detail

/// Reads a `Value` made of `T`s, which are reals or packs, from consecutive components. A value
/// that is part of a site must start at an even component and be even in size, or else the site
/// must be odd in size too.
template <class Value, class T, class Real>
LATKE_INLINE Value load_components(const Real* from) {
  constexpr int count = count_of<Value, T>;
  Value value;
  T* to = reinterpret_cast<T*>(&value);
  LATKE_UNROLL
  for (int i = 0; i < count; i += word_reals(count)) {
    const Real* source = from + component_offset<Real>(i, count);
    if constexpr (word_reals(count) == 2) {
      const auto word = *reinterpret_cast<const detail::Word<Real>*>(source);
      to[i] = word.first;
      to[i + 1] = word.second;
    } else {
      to[i] = load_unaligned<T>(source);
    }
  }
  return value;
}

template <class T, bool Streaming = false, class Value, class Real>
LATKE_INLINE void store_components(Real* to, const Value& value) {
  constexpr int count = count_of<Value, T>;
  const T* from = reinterpret_cast<const T*>(&value);
  LATKE_UNROLL
  for (int i = 0; i < count; i += word_reals(count)) {
    Real* target = to + component_offset<Real>(i, count);
    if constexpr (word_reals(count) == 2) {
      *reinterpret_cast<detail::Word<Real>*>(target) = {from[i], from[i + 1]};
    } else if constexpr (Streaming) {
      store_streaming(reinterpret_cast<T*>(target), from[i]);
    } else {
      *reinterpret_cast<T*>(target) = from[i];
    }
  }
}

/// One of the four links or momenta of a site, from the address of the site.
template <class Value, class T, class Real>
LATKE_INLINE Real* part_of(Real* site, int part) {
  return site + part * count_of<Value, T> * block_lanes<Real>;
}

}  // namespace latke

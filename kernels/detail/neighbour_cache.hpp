// How a CPU's stencils get their neighbours.
//
// A compiler vectorises the user's function only if neighbouring lanes read neighbouring addresses.
// Neighbours do not lie so where a block, a row or a plane ends. So a sweep goes in short
// stretches, and the first read at an offset copies the whole stretch's neighbours into the right
// order, unless they are in it already. That read is declared a function of its arguments alone, so
// the compiler moves it out of the loop over sites.
#pragma once

#include <latke/comms/halo.hpp>

#include <vector>

namespace latke::detail {

/// Offsets along all axes in one number, or `beyond_depth`.
using OffsetKey = std::int64_t;
inline constexpr int offset_bits = 12;
inline constexpr OffsetKey beyond_depth = OffsetKey{1} << 62;

class NeighbourCache {
 public:
  /// The calling thread's, made ready for a sweep in steps of so many sites.
  static NeighbourCache& prepare(std::span<const HaloNeed> stencils, int step);

  /// A multiple of the step.
  int longest_stretch() const { return longest_stretch_; }

  /// Moves on to so many sites of one line, from `x` on. The compiler cannot tell that the result
  /// is the same each time, so it keeps reads through it within the stretch.
  NeighbourCache* start(const Coordinates& x, int sites) {
    LATKE_UNROLL
    for (int axis = 0; axis < max_dimensions; ++axis) x_[axis] = x[axis];
    sites_ = sites;
    known_ = used_ = 0;
    ++stretch_;
    NeighbourCache* handle = this;
    asm volatile("" : "+r"(handle) : : "memory");
    return handle;
  }

  /// Storage whose slot n is the neighbour of the stretch's site n. It lasts as long as the
  /// stretch, and holds NaN if `beyond`. A branch on that in the caller would keep the call within
  /// the loop.
  template <class Real>
  __attribute__((const)) static const Real* neighbours(NeighbourCache* cache, const Real* data,
                                                       const Layout* layout, int reals,
                                                       OffsetKey offsets, bool beyond) noexcept;

 private:
  using Room = std::vector<Pack<double>>;

  struct Entry {
    Index stretch = 0;
    const void* data = nullptr;
    OffsetKey offsets = 0;
    const void* found = nullptr;
  };

  template <class Real>
  const Real* learn(Entry& entry, const Real* data, const Layout& layout, int reals,
                    OffsetKey offsets);
  template <class Real>
  const Real* find(const Real* data, const Layout& layout, int reals, OffsetKey offsets);
  template <class Real>
  Real* take_room(int reals);

  Coordinates x_{};
  int sites_ = 0;
  Index stretch_ = 0;  ///< its number
  int dimensions_ = 0;
  int longest_stretch_ = 1;
  /// A hash table, in which the entries of earlier stretches are vacant.
  std::vector<Entry> entries_ = std::vector<Entry>(64);
  std::size_t known_ = 0;
  Room room_;  ///< for copies
  std::size_t used_ = 0;
  std::vector<Room> outgrown_;  ///< which the sweep may still read
};

}  // namespace latke::detail

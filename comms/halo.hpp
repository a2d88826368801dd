#pragma once

#include <latke/core/field.hpp>

#include <functional>
#include <span>

namespace latke {

struct HaloNeed {
  const AnyField* field;
  int depth;
};

/// Part of a rank's sites, with the steps of a line along x. The box may run past the end of an
/// axis and go on at its start, so that one patch holds the faces at both ends.
struct Patch {
  Box box;
  Coordinates period;  ///< the extent of the whole, in the units of the box

  LATKE_INLINE int wrapped(int axis, int x) const {
    return x >= period[axis] ? x - period[axis] : x;
  }
};

/// Collective. Calls `work` on patches that cover this rank's sites once, in the packs of `steps`.
/// Stale ghosts are exchanged while the first patches, which need none, are worked on. Fields may
/// have moved by then, so `work` must take their data itself. It must not call anything
/// collective, because ranks may have different numbers of patches.
void sweep_with_halos(const Geometry& geometry, std::span<const HaloNeed> needs,
                      const Layout& steps, const std::function<void(const Patch&)>& work);

/// Collective. Brings the field's ghosts up to date, with nothing else going on meanwhile.
void exchange_halo(const AnyField& field, int depth);

}  // namespace latke

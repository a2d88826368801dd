#include <latke/core/layout.hpp>

namespace latke {

Layout::Layout(const Coordinates& local_extent, const Coordinates& ghost_depth, int pack_sites)
    : extent(local_extent), width(pack_sites), row_packs(ceil_divide(extent[0], width)) {
  Index step = 1;
  Index dense_step = 1;
  for (int axis = 0; axis < max_dimensions; ++axis) {
    period[axis] = extent[axis] + 2 * ghost_depth[axis];
    stride[axis] = step;
    dense = dense && (extent[axis] == 1 || step == dense_step);
    step *= axis == 0 ? round_up(period[0], width) : period[axis];
    dense_step *= axis == 0 ? row_packs * width : extent[axis];
  }
}

Layout Layout::with_rows_joined(int end) const {
  Layout joined = *this;
  for (int axis = 1; axis < end; ++axis) {
    if (stride[axis] != joined.extent[0] || stride[axis] * extent[axis] > 1 << 30) break;
    joined.extent[0] *= extent[axis];
    joined.row_packs *= extent[axis];
    joined.period[0] = joined.extent[0];
    joined.period[axis] = joined.extent[axis] = 1;
  }
  return joined;
}

}  // namespace latke

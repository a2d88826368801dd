#include <latke/core/layout.hpp>

namespace latke {

Layout::Layout(const AxisOrder& axis_order, const Coordinates& local_extent,
               const Coordinates& ghost_depth, int pack_sites, bool join_rows)
    : extent(axis_order.to_places(local_extent)),
      width(pack_sites),
      line_sites(extent[0] * (join_rows ? extent[1] : 1)),
      line_packs(ceil_divide(line_sites, width)),
      joined(join_rows),
      order(axis_order) {
  const int last_in_line = joined ? 1 : 0;
  Index step = 1;
  Index dense_step = 1;
  for (int axis = 0; axis < max_dimensions; ++axis) {
    period[axis] = extent[axis] + 2 * ghost_depth[order.axis_at(axis)];
    stride[axis] = step;
    dense = dense && (extent[axis] == 1 || step == dense_step);
    const Index unit = axis == last_in_line ? width : 1;
    step = round_up(step * period[axis], unit);
    dense_step = round_up(dense_step * extent[axis], unit);
  }
}

Layout Layout::folded(int end) const {
  Layout result = *this;
  for (int axis = 1; axis < end; ++axis) {
    if (stride[axis] != result.extent[0] || stride[axis] * extent[axis] > 1 << 30) break;
    result.line_sites = result.period[0] = result.extent[0] *= extent[axis];
    result.line_packs = ceil_divide(result.line_sites, width);
    result.period[axis] = result.extent[axis] = 1;
    result.joined = false;
  }
  return result;
}

}  // namespace latke

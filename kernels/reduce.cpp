#include <latke/kernels/reduce.hpp>

#if LATKE_GPU
#include <latke/kernels/detail/reduce_fields_gpu.hpp>
#else
#include <latke/kernels/detail/reduce_fields_cpu.hpp>
#endif

namespace latke {
namespace {

std::vector<double> reduce(const AnyField& field, int axis, Operation operation) {
  const Geometry& geometry = field.geometry();
  const bool whole = axis == max_dimensions;
  const int slices = whole ? 1 : geometry.extents()[axis];
  const Index outputs = Index{field.reals()} * slices;
  if (outputs > Index{1} << 30) {
    throw Error("reduce_slices: ", outputs, " results are above the limit of 2^30");
  }
  const int place = geometry.axis_order().place_of(axis);
  const Box largest = geometry.largest_local_box();
  detail::Reducer reducer(geometry, outputs,
                          detail::reduction_group_size(field.reals(), place, slices),
                          largest.volume() / (whole ? 1 : largest.extent[axis]));
  const Index first = Index{field.reals()} * (whole ? 0 : geometry.local_box().first[axis]);
  with_real(field, [&]<class Real>(Real) {
    detail::reduce_field(reducer, field.read<Real>(), place, operation, first);
  });
  return reducer.values(operation);
}

}  // namespace

std::vector<double> reduce_components(const AnyField& field, Operation operation) {
  const Region region("latke::reduce_components");
  return reduce(field, max_dimensions, operation);
}

std::vector<double> reduce_slices(const AnyField& field, int axis, Operation operation) {
  const Region region("latke::reduce_slices");
  if (axis < 0 || axis >= field.geometry().dimensions()) {
    throw Error("reduce_slices: the lattice ", join(field.geometry().extents()), " has no axis ",
                axis);
  }
  return reduce(field, axis, operation);
}

}  // namespace latke

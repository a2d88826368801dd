#include <latke/kernels/reduce.hpp>

#if LATKE_GPU
#include <latke/kernels/detail/reduce_fields_gpu.hpp>
#else
#include <latke/kernels/detail/reduce_fields_cpu.hpp>
#endif

namespace latke {
namespace {

/// Gives all ranks the values of each other's slices. No other axis is split.
void share_slices(std::span<double> values, const Geometry& geometry, int axis, int reals) {
  const int ranks = geometry.comm().size();
  std::vector<int> starts(ranks);
  std::vector<int> counts(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    starts[rank] = geometry.first_owned(axis, rank) * reals;
    counts[rank] = geometry.first_owned(axis, rank + 1) * reals - starts[rank];
  }
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, values.data(), counts.data(), starts.data(),
                 MPI_DOUBLE, geometry.comm().get());
}

std::span<const double> reduce(const AnyField& field, int axis, Operation operation) {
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
  const int ranks = geometry.comm().size();
  const int ranks_in_slice = whole ? ranks : ranks / geometry.rank_grid()[axis];
  if (ranks_in_slice > 1) return reducer.global_values(operation);
  const std::span<double> values = reducer.local_values(operation);
  if (ranks > 1) share_slices(values, geometry, axis, field.reals());
  return values;
}

}  // namespace

std::vector<double> reduce_components(const AnyField& field, Operation operation) {
  const Region region("latke::reduce_components");
  const std::span<const double> values = reduce(field, max_dimensions, operation);
  return {values.begin(), values.end()};
}

std::vector<double> reduce_slices(const AnyField& field, int axis, Operation operation) {
  const std::span<const double> values = detail::slice_values(field, axis, operation);
  return {values.begin(), values.end()};
}

std::span<const double> detail::slice_values(const AnyField& field, int axis, Operation operation) {
  const Region region("latke::reduce_slices");
  if (axis < 0 || axis >= field.geometry().dimensions()) {
    throw Error("reduce_slices: the lattice ", join(field.geometry().extents()), " has no axis ",
                axis);
  }
  return reduce(field, axis, operation);
}

}  // namespace latke

#pragma once

#include <latke/kernels/detail/gemm.hpp>
#include <latke/kernels/spatial_sum.hpp>

namespace latke::detail {

/// The largest of the ranks' counts, so that all of them size a work space alike.
Index most_on_any_rank(const Geometry& geometry, Index count);

/// Adds up GEMMs into one matrix for each time slice. The long dimension is cut into chunks, to
/// fill the device and to bound the rounding of single precision. Chunks are added in double.
template <class Real>
class SliceProducts {
 public:
  /// Collective. Calls to `add` have about `slices` slices and `length` numbers a vector.
  SliceProducts(const Geometry& geometry, int rows, int columns, Conjugate conjugate, int slices,
                Index length);

  /// `first_slice` counts from this rank's first.
  void add(GemmOperand<Real> left, GemmOperand<Real> right, int first_slice, int slices,
           Index length);

  /// Collective. Sums over the ranks that share a slice and gathers all slices.
  void finish(SliceMatrices& result);

 private:
  void add_chunks(GemmBatch<Real> batch, int first_slice, int slices);

  const Geometry& geometry_;
  int rows_;
  int columns_;
  Conjugate conjugate_;
  int chunk_length_;
  int batch_jobs_;
  Complex<Real>* products_;
  Complex<double>* totals_;
};

}  // namespace latke::detail

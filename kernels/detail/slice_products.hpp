#pragma once

#include <latke/kernels/detail/gemm.hpp>
#include <latke/kernels/spatial_sum.hpp>

namespace latke::detail {

template <class Vectors>
void require_matching(const Vectors& a, const Vectors& b, const std::string& caller) {
  a.geometry().require_same(b.geometry(), caller);
  if (a.format() != b.format())
    throw Error(caller, ": the vectors differ in precision or site type");
}

void check_result_size(const Geometry& geometry, int rows, int columns);

/// Some sites of each of some slices.
struct Piece {
  Index sites;
  int slices;
};

/// Nearly equal pieces of about `room` sites in all, or of one `unit` if that is more.
Piece cut_slices(Index slice_sites, int slices, Index room, Index unit);

/// Collective. Each rank has its own sites' part of its slices in `result`. Sums over the ranks
/// that share a slice and gathers all slices.
void share_slices(const Geometry& geometry, SliceMatrices& result);

/// Adds up GEMMs into one matrix for each time slice. The long dimension is cut into chunks, to
/// fill the device and to bound the rounding of single precision. Chunks are added in double.
template <class Real>
class SliceProducts {
 public:
  /// Collective. Calls to `add` have about `slices` slices and `length` numbers a vector. There is
  /// room for a number of `matrices` that all ranks agree on, or if that is 0, for a rank's slices.
  SliceProducts(const Geometry& geometry, int rows, int columns, Conjugate conjugate, int slices,
                Index length, Index product_bytes = on_gpu ? 1 << 28 : 1 << 25, int matrices = 0);

  /// Sets the totals to zero. It comes before the first `add`.
  void clear();

  /// `first_slice` counts from this rank's first.
  void add(GemmOperand<Real> left, GemmOperand<Real> right, int first_slice, int slices,
           Index length, Complex<double> weight = {1, 0});

  /// This rank's, on the device, as [slice][row][column].
  const Complex<double>* totals() const { return totals_; }

  /// Collective.
  void finish(SliceMatrices& result);

 private:
  void add_chunks(GemmBatch<Real> batch, int first_slice, int slices, Complex<double> weight);

  const Geometry& geometry_;
  int rows_;
  int columns_;
  Conjugate conjugate_;
  int matrices_;
  int chunk_length_;
  int batch_jobs_;
  Complex<Real>* products_;
  Complex<double>* totals_;
};

}  // namespace latke::detail

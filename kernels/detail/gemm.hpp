#pragma once

#include <latke/core/complex.hpp>
#include <latke/core/lattice.hpp>

namespace latke::detail {

/// BLAS counts in int.
inline constexpr Index max_gemm_length = (Index{1} << 31) - 256;

/// Rows start on cache lines, an odd number of them apart, so that they spread over the cache.
inline Index gemm_pitch(Index length) { return (ceil_divide<Index>(length, 16) | 1) * 16; }

/// Matrices stored as [slice][vector][k]. Rows and their chunks start at multiples of 16 bytes.
template <class Real>
struct GemmOperand {
  const Complex<Real>* data;
  int vectors;
  Index pitch;
  Index slice_stride;
};

/// Products of chunks of the long dimension. Job n is chunk n % chunks of slice n / chunks.
template <class Real>
struct GemmBatch {
  GemmOperand<Real> left;
  GemmOperand<Real> right;
  bool conjugate_left;
  int length;  ///< of a chunk
  int chunks;
  Index first_job;
  int jobs;
  Complex<Real>* products;  ///< [job - first_job][right vector][left vector]

  LATKE_INLINE const Complex<Real>* chunk(const GemmOperand<Real>& operand, Index index) const {
    const Index job = first_job + index;
    return operand.data + job / chunks * operand.slice_stride + job % chunks * length;
  }

  LATKE_INLINE Complex<Real>* product(Index index) const {
    return products + index * left.vectors * right.vectors;
  }
};

inline constexpr int max_gemm_jobs = 1 << 14;

/// With so few vectors on one side, a product is bound by memory.
inline constexpr int thin_gemm_vectors = 4;

/// Whether the build has a vendor's GEMM and prefers it. LATKE_VENDOR_GEMM=0 or 1 in the
/// environment sets the preference.
bool uses_vendor_gemm(int real_bytes);

/// Collective. Sets up what `run_gemms` needs.
void prepare_gemms(const Geometry& geometry);

template <class Real>
void run_gemms(const Geometry& geometry, const GemmBatch<Real>& batch);

}  // namespace latke::detail

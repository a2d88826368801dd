// The steps of a product along a path. A product of SU(3) matrices is in SU(3), so with two-row
// links only two rows are carried along, and the third is rebuilt where it is needed.
//
// A GPU inlines the steps and keeps everything in registers. A CPU has too few for that, and
// compilers spill badly. There each step is a small function from memory to memory that takes one
// row at a time. Both do the same operations in the same order.
#pragma once

#include <latke/core/su3.hpp>

#if LATKE_GPU
#define LATKE_STEP LATKE_INLINE
#else
#define LATKE_STEP __attribute__((noinline, flatten))
#endif

namespace latke::detail {

/// On a CPU, finishes `value` in memory and drops what was read from the registers.
template <class Value>
LATKE_INLINE void settle([[maybe_unused]] Value& value) {
#if !LATKE_GPU
  asm volatile("" : "+m"(value) : : "memory");
#endif
}

/// A link with its third row.
template <class T, int Rows>
class Factor {
 public:
  LATKE_INLINE explicit Factor(const Link<T, Rows>& link) : link_(link) {
    if constexpr (Rows == 2) {
      third_ = full_matrix(link).rows[2];
      settle(third_);
    }
  }

  LATKE_INLINE const Complex<T>& operator()(int row, int column) const {
    return row < Rows ? link_(row, column) : third_[column];
  }

 private:
  const Link<T, Rows>& link_;
  ColourVector<T> third_;
};

template <bool Backward>
inline constexpr Adjoint crossing = Backward ? Adjoint::right : Adjoint::none;

/// `product` times the link, or times its adjoint.
template <bool Backward, class T, int ProductRows, int Rows>
LATKE_STEP Link<T, ProductRows> times(const Link<T, ProductRows>& product,
                                      const Link<T, Rows>& link) {
  const Factor<T, Rows> factor(link);
  Link<T, ProductRows> longer;
  LATKE_UNROLL
  for (int i = 0; i < ProductRows; ++i) {
    ColourVector<T> row;
    multiply_row<crossing<Backward>, false>(row, product.rows[i], factor);
    longer.rows[i] = row;
    settle(longer);
  }
  return longer;
}

/// Adds `product` times the link, or times its adjoint, to `sum`.
template <bool Backward, class T, int Rows>
LATKE_STEP void add_times(Matrix<T>& sum, const Matrix<T>& product, const Link<T, Rows>& link) {
  const Factor<T, Rows> factor(link);
  LATKE_UNROLL
  for (int i = 0; i < 3; ++i) {
    ColourVector<T> row = sum.rows[i];
    multiply_row<crossing<Backward>, true>(row, product.rows[i], factor);
    sum.rows[i] = row;
    settle(sum);
  }
}

template <class T, int Rows>
LATKE_STEP Link<T, Rows> reversed(const Link<T, Rows>& link) {
  return top_rows<Rows>(adjoint(full_matrix(link)));
}

/// sum += product, with its third row.
template <class T, int Rows>
LATKE_STEP void add_to(Matrix<T>& __restrict__ sum, const Link<T, Rows>& __restrict__ product) {
  LATKE_UNROLL
  for (int j = 0; j < 3; ++j) {
    LATKE_UNROLL
    for (int i = 0; i < Rows; ++i) sum(i, j) = sum(i, j) + product(i, j);
    if constexpr (Rows == 2) sum(2, j) = third_row(product, j, sum(2, j));
  }
}

/// sum += weight product, with its third row.
template <class T, int Rows>
LATKE_STEP void add_to(Matrix<T>& __restrict__ sum, ScalarOf<T> weight,
                       const Link<T, Rows>& __restrict__ product) {
  LATKE_UNROLL
  for (int i = 0; i < 3; ++i) {
    LATKE_UNROLL
    for (int j = 0; j < 3; ++j)
      sum(i, j) = fma(weight - T{}, full_matrix(product)(i, j), sum(i, j));
  }
}

}  // namespace latke::detail

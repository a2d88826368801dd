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

/// On a CPU, finishes `value` in memory and drops what was read from the registers. AVX-512 has
/// enough of them for a whole step.
template <class Value>
LATKE_INLINE void settle([[maybe_unused]] Value& value) {
#if !LATKE_GPU && !defined(__AVX512F__)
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

  LATKE_INLINE const ColourVector<T>& row(int i) const { return i < Rows ? link_.rows[i] : third_; }
  LATKE_INLINE const Complex<T>& operator()(int i, int j) const { return row(i)[j]; }

 private:
  const Link<T, Rows>& link_;
  ColourVector<T> third_;
};

/// The product of one step backwards, whose rows are made as they are used. That saves a CPU
/// a pass through memory, but would cost a GPU registers.
template <class T, int Rows>
struct Reversed {
  const Link<T, Rows>& link;

  LATKE_INLINE ColourVector<T> row(int i) const { return adjoint(full_matrix(link)).rows[i]; }
};

template <class Product>
inline constexpr int rows_in = 3;
template <class T, int Rows>
inline constexpr int rows_in<Link<T, Rows>> = Rows;
template <class T, int Rows>
inline constexpr int rows_in<Reversed<T, Rows>> = Rows;

template <class T>
LATKE_INLINE Matrix<T> empty_sum() {
  T zero{};
  finish_here(zero);  // or it calls memset
  return make_matrix<T, 3, 3>([&](int, int) { return Complex<T>{zero, zero}; });
}

/// `product` times the link, or times its adjoint.
template <bool Backward, class Product, class T, int Rows>
LATKE_STEP Link<T, rows_in<Product>> times(const Product& product, const Link<T, Rows>& link) {
  const Factor<T, Rows> factor(link);
  Link<T, rows_in<Product>> longer;
  LATKE_UNROLL
  for (int i = 0; i < rows_in<Product>; ++i) {
    ColourVector<T> row;
    multiply_row<Backward, false>(row, product.row(i), factor);
    longer.rows[i] = row;
    settle(longer);
  }
  return longer;
}

/// Adds that to `sum`, with its third row.
template <bool Backward, class T, int Rows>
LATKE_STEP void add_path(Matrix<T>& sum, const Link<T, Rows>& product, const Link<T, Rows>& link) {
  const Factor<T, Rows> factor(link);
  Link<T, Rows> longer;
  LATKE_UNROLL
  for (int i = 0; i < Rows; ++i) {
    multiply_row<Backward, false>(longer.rows[i], product.rows[i], factor);
    LATKE_UNROLL
    for (int j = 0; j < 3; ++j) sum(i, j) = sum(i, j) + longer(i, j);
    settle(sum);
  }
  if constexpr (Rows == 2) {
    LATKE_UNROLL
    for (int j = 0; j < 3; ++j) {
      sum(2, j) = third_row(longer, j, sum(2, j));
      settle(sum);
    }
  }
}

/// The same for a sum of products, which is not in SU(3).
template <bool Backward, class T, int Rows>
LATKE_STEP void add_times(Matrix<T>& sum, const Matrix<T>& products, const Link<T, Rows>& link) {
  const Factor<T, Rows> factor(link);
  LATKE_UNROLL
  for (int i = 0; i < 3; ++i) {
    ColourVector<T> row = sum.rows[i];
    multiply_row<Backward, true>(row, products.rows[i], factor);
    sum.rows[i] = row;
    settle(sum);
  }
}

template <class T, int Rows>
LATKE_STEP Link<T, Rows> reversed(const Link<T, Rows>& link) {
  return top_rows<Rows>(adjoint(full_matrix(link)));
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

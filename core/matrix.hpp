// Complex vectors and matrices of any size, over reals or packs.
#pragma once

#include <latke/core/complex.hpp>

#include <array>

namespace latke {

template <class T, std::size_t N = 3>
using ColourVector = std::array<Complex<T>, N>;

template <class T, int Rows = 3, int Columns = Rows>
struct Matrix {
  std::array<ColourVector<T, Columns>, Rows> rows;

  LATKE_INLINE const ColourVector<T, Columns>& row(int i) const { return rows[i]; }
  LATKE_INLINE Complex<T>& operator()(int i, int j) { return rows[i][j]; }
  LATKE_INLINE const Complex<T>& operator()(int i, int j) const { return rows[i][j]; }

  friend bool operator==(const Matrix&, const Matrix&) = default;
};

/// Indexed [spin][colour].
template <class T>
using Spinor = std::array<ColourVector<T>, 4>;

/// Indexed [spin][spin](colour, colour).
template <class T>
using Propagator = std::array<std::array<Matrix<T>, 4>, 4>;

/// The matrix with elements `element(row, column)`.
template <class T, int Rows, int Columns, class Element>
LATKE_INLINE Matrix<T, Rows, Columns> make_matrix(const Element& element) {
  Matrix<T, Rows, Columns> result;
  LATKE_UNROLL
  for (int i = 0; i < Rows; ++i) {
    LATKE_UNROLL
    for (int j = 0; j < Columns; ++j) result(i, j) = element(i, j);
  }
  return result;
}

template <class T, int Rows = 3, int Columns = Rows>
LATKE_INLINE Matrix<T, Rows, Columns> identity() {
  return make_matrix<T, Rows, Columns>(
      [](int i, int j) { return Complex<T>{broadcast<T>(i == j ? 1 : 0), T{}}; });
}

template <int Kept, class T, int Rows, int Columns>
LATKE_INLINE Matrix<T, Kept, Columns> top_rows(const Matrix<T, Rows, Columns>& a) {
  return make_matrix<T, Kept, Columns>([&](int i, int j) { return a(i, j); });
}

template <class T, int Rows, int Columns>
LATKE_INLINE Matrix<T, Columns, Rows> adjoint(const Matrix<T, Rows, Columns>& a) {
  return make_matrix<T, Columns, Rows>([&](int i, int j) { return conj(a(j, i)); });
}

template <class T, int Rows, int Columns>
LATKE_INLINE auto operator+(const Matrix<T, Rows, Columns>& a, const Matrix<T, Rows, Columns>& b) {
  return make_matrix<T, Rows, Columns>([&](int i, int j) { return a(i, j) + b(i, j); });
}

template <class T, int Rows, int Columns>
LATKE_INLINE auto operator-(const Matrix<T, Rows, Columns>& a, const Matrix<T, Rows, Columns>& b) {
  return make_matrix<T, Rows, Columns>([&](int i, int j) { return a(i, j) - b(i, j); });
}

template <class T, int Rows, int Columns>
LATKE_INLINE auto operator*(const std::type_identity_t<T>& a, const Matrix<T, Rows, Columns>& b) {
  return make_matrix<T, Rows, Columns>([&](int i, int j) { return a * b(i, j); });
}

/// c + a b.
template <class T, int Rows, int Columns>
LATKE_INLINE auto fma(const std::type_identity_t<T>& a, const Matrix<T, Rows, Columns>& b,
                      const Matrix<T, Rows, Columns>& c) {
  return make_matrix<T, Rows, Columns>([&](int i, int j) { return fma(a, b(i, j), c(i, j)); });
}

namespace detail {

/// Sets a row vector to a b or to a b†, or adds that. Its elements advance in step.
template <bool Adjoined, bool Add, class T, std::size_t N, class Square>
LATKE_INLINE void multiply_row(ColourVector<T, N>& c, const ColourVector<T, N>& a,
                               const Square& b) {
  LATKE_UNROLL
  for (int half = 0; half < 2 * static_cast<int>(N); ++half) {
    const int k = half / 2;
    LATKE_UNROLL
    for (int j = 0; j < static_cast<int>(N); ++j) {
      const Complex<T>& right = Adjoined ? b(j, k) : b(k, j);
      T part = half % 2 == 0 ? right.re : right.im;
      finish_here(part);
      c[j] = half % 2 != 0  ? fma_imaginary<Adjoined ? -1 : 1>(part, a[k], c[j])
             : Add || k > 0 ? fma(part, a[k], c[j])
                            : part * a[k];
      finish_here(c[j].re);
      finish_here(c[j].im);
    }
  }
}

}  // namespace detail

template <Adjoint Which = Adjoint::none, class T, int Rows, int N>
LATKE_INLINE Matrix<T, Rows, N> multiply(const Matrix<T, Rows, N>& a, const Matrix<T, N>& b) {
  static_assert(Which != Adjoint::left || Rows == N);
  Matrix<T, Rows, N> c{};
  LATKE_UNROLL
  for (int i = 0; i < Rows; ++i) {
    ColourVector<T, N> line;
    LATKE_UNROLL
    for (int k = 0; k < N; ++k) line[k] = Which == Adjoint::left ? conj(a(k, i)) : a(i, k);
    detail::multiply_row<Which == Adjoint::right, false>(c.rows[i], line, b);
  }
  return c;
}

template <class T, int Rows, int N>
LATKE_INLINE Matrix<T, Rows, N> operator*(const Matrix<T, Rows, N>& a, const Matrix<T, N>& b) {
  return multiply(a, b);
}

template <class T, int N>
LATKE_INLINE Complex<T> trace(const Matrix<T, N>& a) {
  Complex<T> sum = a(0, 0);
  LATKE_UNROLL
  for (int i = 1; i < N; ++i) sum = sum + a(i, i);
  return sum;
}

/// The left vector is conjugated.
template <class T, std::size_t N>
LATKE_INLINE Complex<T> inner_product(const ColourVector<T, N>& a, const ColourVector<T, N>& b) {
  Complex<T> sum = multiply<Adjoint::left>(a[0], b[0]);
  LATKE_UNROLL
  for (std::size_t i = 1; i < N; ++i) sum = multiply_add<Adjoint::left>(a[i], b[i], sum);
  return sum;
}

/// Re tr(a† b).
template <class T, int Rows, int Columns>
LATKE_INLINE T real_inner_product(const Matrix<T, Rows, Columns>& a,
                                  const Matrix<T, Rows, Columns>& b) {
  T sum = inner_product(a.rows[0], b.rows[0]).re;
  LATKE_UNROLL
  for (int i = 1; i < Rows; ++i) sum = sum + inner_product(a.rows[i], b.rows[i]).re;
  return sum;
}

}  // namespace latke

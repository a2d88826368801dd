// The group SU(3), held as its first two rows, and its algebra.
#pragma once

#include <latke/core/matrix.hpp>

namespace latke {

/// With two rows a link is in SU(3). With three it is any complex matrix.
template <class T, int Rows>
using Link = Matrix<T, Rows, 3>;

namespace detail {

/// Element j of the third row, the conjugate of the cross product of the other two, added to
/// `sum` if there is one.
template <class T, class... Sum>
LATKE_INLINE Complex<T> third_row(const Link<T, 2>& u, int j, const Sum&... sum) {
  const Complex<T>& a = u(0, (j + 1) % 3);
  const Complex<T>& b = u(1, (j + 2) % 3);
  const Complex<T>& c = u(0, (j + 2) % 3);
  const Complex<T>& d = u(1, (j + 1) % 3);
  Complex<T> first;
  if constexpr (sizeof...(Sum) == 0) {
    first = {a.re * b.re, c.re * d.im};
  } else {
    first = {fma(a.re, b.re, sum.re...), fma(c.re, d.im, sum.im...)};
  }
  return {fma(c.im, d.im, fma<-1>(c.re, d.re, fma<-1>(a.im, b.im, first.re))),
          fma<-1>(a.im, b.re, fma<-1>(a.re, b.im, fma(c.im, d.re, first.im)))};
}

}  // namespace detail

template <class T, int Rows>
LATKE_INLINE Matrix<T> full_matrix(const Link<T, Rows>& u) {
  static_assert(Rows == 2 || Rows == 3, "gauge kernels are for SU(3) only");
  if constexpr (Rows == 3) {
    return u;
  } else {
    return make_matrix<T, 3, 3>(
        [&](int i, int j) { return i < 2 ? u(i, j) : detail::third_row(u, j); });
  }
}

namespace detail {

template <class T, class InverseRoot>
LATKE_INLINE Link<T, 2> gram_schmidt(Link<T, 2> u, const InverseRoot& inverse_root) {
  LATKE_UNROLL
  for (int i = 0; i < 2; ++i) {
    if (i == 1) {
      const Complex<T> overlap = inner_product(u.rows[0], u.rows[1]);
      LATKE_UNROLL
      for (int j = 0; j < 3; ++j) {
        u(1, j) = multiply_add(-overlap, u(0, j), u(1, j));
      }
    }
    const T factor = inverse_root(inner_product(u.rows[i], u.rows[i]).re);
    LATKE_UNROLL
    for (int j = 0; j < 3; ++j) u(i, j) = factor * u(i, j);
  }
  return u;
}

}  // namespace detail

/// `T` is a real, or a pack of doubles.
template <class T>
LATKE_INLINE Link<T, 2> orthonormalise(const Link<T, 2>& u) {
  return detail::gram_schmidt(u, [](const T& norm) { return 1 / square_root(norm); });
}

/// Orthonormalises rows that are off by rounding only. Rebuilding the third row amplifies such
/// defects, so a link that is updated again and again needs this. Full matrices stay as they are.
template <class T, int Rows>
LATKE_INLINE Link<T, Rows> remove_rounding(const Link<T, Rows>& u) {
  if constexpr (Rows == 3) {
    return u;
  } else {
    return detail::gram_schmidt(
        u, [](const T& norm) { return fma(broadcast<T>(-0.5), norm, broadcast<T>(1.5)); });
  }
}

/// A traceless anti-Hermitian matrix, such as a momentum.
template <class T>
struct Algebra {
  using Real = T;

  /// Re 01, Im 01, Re 02, Im 02, Re 12, Im 12, Im 00, Im 11.
  std::array<T, 8> reals;

  LATKE_INLINE Complex<T> operator()(int row, int column) const {
    if (row == column) return {T{}, row < 2 ? reals[6 + row] : -(reals[6] + reals[7])};
    const int at = 2 * (row + column - 1);
    return {row < column ? reals[at] : -reals[at], reals[at + 1]};
  }
};

template <class T>
LATKE_INLINE Matrix<T> full_matrix(const Algebra<T>& x) {
  return make_matrix<T, 3, 3>(x);
}

template <class T>
LATKE_INLINE Algebra<T> operator*(const std::type_identity_t<T>& a, Algebra<T> x) {
  LATKE_UNROLL
  for (int i = 0; i < 8; ++i) x.reals[i] = a * x.reals[i];
  return x;
}

/// y + a x.
template <class T>
LATKE_INLINE Algebra<T> fma(const std::type_identity_t<T>& a, const Algebra<T>& x, Algebra<T> y) {
  LATKE_UNROLL
  for (int i = 0; i < 8; ++i) y.reals[i] = fma(a, x.reals[i], y.reals[i]);
  return y;
}

/// -tr(x y).
template <class T>
LATKE_INLINE T inner_product(const Algebra<T>& x, const Algebra<T>& y) {
  T sum = x.reals[0] * y.reals[0];
  LATKE_UNROLL
  for (int i = 1; i < 8; ++i) sum = fma(x.reals[i], y.reals[i], sum);
  return fma(x.reals[6], y.reals[7], fma(x.reals[7], y.reals[6], sum + sum));
}

/// TA[m] = (m - m†) / 2 - tr(m - m†) / 6.
template <class T>
LATKE_INLINE Algebra<T> traceless_antihermitian(const Matrix<T>& m) {
  const T half = broadcast<T>(0.5);
  const T mean = broadcast<T>(1.0 / 3) * (m(0, 0).im + m(1, 1).im + m(2, 2).im);
  return {{half * (m(0, 1).re - m(1, 0).re), half * (m(0, 1).im + m(1, 0).im),
           half * (m(0, 2).re - m(2, 0).re), half * (m(0, 2).im + m(2, 0).im),
           half * (m(1, 2).re - m(2, 1).re), half * (m(1, 2).im + m(2, 1).im), m(0, 0).im - mean,
           m(1, 1).im - mean}};
}

}  // namespace latke

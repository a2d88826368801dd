// exp(X) for X = iQ in su(3). By Cayley-Hamilton Q³ = c1 Q + c0, with c1 = tr Q² / 2 and
// c0 = det Q, so the Taylor series is summed on the three coefficients of 1, Q and Q². That needs
// no trigonometry and has no special cases at equal eigenvalues.
#pragma once

#include <latke/core/elementary.hpp>
#include <latke/core/su3.hpp>

namespace latke {
namespace detail {

/// f[0] + f[1] Q + f[2] Q².
template <class T>
using Quadratic = std::array<Complex<T>, 3>;

/// The terms of exp(iQ) of order N, N + 2 and so on, divided by (iQ)^N, by Horner's rule in Q².
template <int N, int Last, class T>
LATKE_INLINE std::array<T, 3> alternating_series(const T& c0, const T& c1) {
  constexpr double coefficient = (N / 2 % 2 == 0 ? 1 : -1) * inverse_factorial(N);
  if constexpr (N + 4 > Last) {
    constexpr double next = (N / 2 % 2 == 0 ? -1 : 1) * inverse_factorial(N + 2);
    return {broadcast<T>(coefficient), T{}, broadcast<T>(next)};
  } else {
    const std::array<T, 3> f = alternating_series<N + 2, Last>(c0, c1);
    return {fma(c0, f[1], broadcast<T>(coefficient)), fma(c0, f[2], c1 * f[1]),
            fma(c1, f[2], f[0])};
  }
}

/// Exact to rounding where no eigenvalue of Q exceeds 1, that is for c1 <= 3/4.
template <class T>
LATKE_INLINE Quadratic<T> small_exponential(const T& c0, const T& c1) {
  constexpr int order = sizeof(ScalarOf<T>) == sizeof(float) ? 10 : 18;
  const std::array<T, 3> cosine = alternating_series<0, order>(c0, c1);
  const std::array<T, 3> sinc = alternating_series<1, order>(c0, c1);
  return {
      {{cosine[0], c0 * sinc[2]}, {cosine[1], fma(c1, sinc[2], sinc[0])}, {cosine[2], sinc[1]}}};
}

template <class T>
LATKE_INLINE Quadratic<T> square(const Quadratic<T>& f, const T& c0, const T& c1) {
  const Complex<T> twice_first = f[0] + f[0];
  const Complex<T> cubic = (f[1] + f[1]) * f[2];
  const Complex<T> quartic = f[2] * f[2];
  return {fma(c0, cubic, f[0] * f[0]), fma(c0, quartic, fma(c1, cubic, twice_first * f[1])),
          fma(c1, quartic, multiply_add(f[1], f[1], twice_first * f[2]))};
}

/// Scaling and squaring. Each lane is squared only as often as its own norm requires.
template <class T>
LATKE_INLINE Quadratic<T> large_exponential(T c0, T c1) {
  const T one = broadcast<T>(1);
  T scale = one;
  // An infinite norm ends the loop too, as NaN, when the scale underflows.
  for (auto large = c1 > broadcast<T>(0.75); any(large);) {
    scale = large ? broadcast<T>(0.5) * scale : scale;
    large = c1 * scale * scale > broadcast<T>(0.75);
  }
  scale = scale > T{} ? scale : one;
  c0 = c0 * scale * scale * scale;
  c1 = c1 * scale * scale;
  Quadratic<T> f = small_exponential(c0, c1);
  for (T reached = scale; any(reached < one); reached = reached + reached) {
    const Quadratic<T> squared = square(f, c0, c1);
    LATKE_UNROLL
    for (int i = 0; i < 3; ++i) {
      f[i] = {reached < one ? squared[i].re : f[i].re, reached < one ? squared[i].im : f[i].im};
    }
  }
  return {f[0], scale * f[1], scale * scale * f[2]};
}

}  // namespace detail

template <class T>
LATKE_INLINE Link<T, 2> exponential(const Algebra<T>& x) {
  const T d0 = x(0, 0).im;
  const T d1 = x(1, 1).im;
  const T d2 = x(2, 2).im;
  const Complex<T> q01{x(0, 1).im, -x(0, 1).re};
  const Complex<T> q02{x(0, 2).im, -x(0, 2).re};
  const Complex<T> q12{x(1, 2).im, -x(1, 2).re};
  const T n01 = norm2(q01);
  const T n02 = norm2(q02);
  const T n12 = norm2(q12);
  const Complex<T> chain = q01 * q12;
  const T cycle = multiply<Adjoint::right>(chain, q02).re;
  const T minor = fma<-1>(d0, d1, n01);
  const T c0 = fma<-1>(d2, minor, fma<-1>(d1, n02, fma<-1>(d0, n12, cycle + cycle)));
  const T c1 = fma(d2, d2, minor + n02 + n12);
  const detail::Quadratic<T> f = any(c1 > broadcast<T>(0.75)) ? detail::large_exponential(c0, c1)
                                                              : detail::small_exponential(c0, c1);

  // The Hermitian Q², with the diagonal of Q summing to zero.
  const T s00 = fma(d0, d0, n01 + n02);
  const T s11 = fma(d1, d1, n01 + n12);
  const Complex<T> s01 = fma(-d2, q01, multiply<Adjoint::right>(q02, q12));
  const Complex<T> s02 = fma(-d1, q02, chain);
  const Complex<T> s12 = fma(-d0, q12, multiply<Adjoint::left>(q01, q02));

  Link<T, 2> e;
  e(0, 0) = fma(s00, f[2], fma(d0, f[1], f[0]));
  e(0, 1) = multiply_add(f[2], s01, f[1] * q01);
  e(0, 2) = multiply_add(f[2], s02, f[1] * q02);
  e(1, 0) = multiply_add<Adjoint::right>(f[2], s01, multiply<Adjoint::right>(f[1], q01));
  e(1, 1) = fma(s11, f[2], fma(d1, f[1], f[0]));
  e(1, 2) = multiply_add(f[2], s12, f[1] * q12);
  return e;
}

/// exp(x) u.
template <class T, int Rows>
LATKE_INLINE Link<T, Rows> rotate(const Algebra<T>& x, const Link<T, Rows>& u) {
  return top_rows<Rows>(full_matrix(exponential(x))) * full_matrix(u);
}

}  // namespace latke

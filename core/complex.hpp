#pragma once

#include <latke/core/pack.hpp>

namespace latke {

/// `T` is a real or a pack of reals.
template <class T>
struct Complex {
  T re;
  T im;

  friend bool operator==(const Complex&, const Complex&) = default;
};

template <class T>
LATKE_INLINE Complex<T> conj(const Complex<T>& a) {
  return {a.re, -a.im};
}

template <class T>
LATKE_INLINE Complex<T> operator-(const Complex<T>& a) {
  return {-a.re, -a.im};
}

template <class T>
LATKE_INLINE Complex<T> operator+(const Complex<T>& a, const Complex<T>& b) {
  return {a.re + b.re, a.im + b.im};
}

template <class T>
LATKE_INLINE Complex<T> operator-(const Complex<T>& a, const Complex<T>& b) {
  return {a.re - b.re, a.im - b.im};
}

template <class T>
LATKE_INLINE Complex<T> operator*(const std::type_identity_t<T>& a, const Complex<T>& b) {
  return {a * b.re, a * b.im};
}

/// The squared modulus.
template <class T>
LATKE_INLINE T norm2(const Complex<T>& a) {
  return fma(a.im, a.im, a.re * a.re);
}

/// c + a b.
template <class T>
LATKE_INLINE Complex<T> fma(const std::type_identity_t<T>& a, const Complex<T>& b,
                            const Complex<T>& c) {
  return {fma(a, b.re, c.re), fma(a, b.im, c.im)};
}

/// Which factor of a product is conjugated, or for matrices adjoint.
enum class Adjoint { none, left, right };

/// c + a b, or c - a b if `Sign` is negative.
template <Adjoint Which = Adjoint::none, int Sign = 1, class T>
LATKE_INLINE Complex<T> multiply_add(const Complex<T>& a, const Complex<T>& b,
                                     const Complex<T>& c) {
  constexpr int a_im = Which == Adjoint::left ? -1 : 1;
  constexpr int b_im = Which == Adjoint::right ? -1 : 1;
  return {fma<-Sign * a_im * b_im>(a.im, b.im, fma<Sign>(a.re, b.re, c.re)),
          fma<Sign * b_im>(a.re, b.im, fma<Sign * a_im>(a.im, b.re, c.im))};
}

template <Adjoint Which = Adjoint::none, class T>
LATKE_INLINE Complex<T> multiply(const Complex<T>& a, const Complex<T>& b) {
  if constexpr (Which == Adjoint::left) {
    return multiply<Adjoint::right>(b, a);
  } else {
    constexpr int b_im = Which == Adjoint::right ? -1 : 1;
    return {fma<-b_im>(a.im, b.im, a.re * b.re), fma<b_im>(a.re, b.im, a.im * b.re)};
  }
}

template <class T>
LATKE_INLINE Complex<T> operator*(const Complex<T>& a, const Complex<T>& b) {
  return multiply(a, b);
}

}  // namespace latke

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

/// c + i a b, or c - i a b if `Sign` is negative.
template <int Sign, class T>
LATKE_INLINE Complex<T> fma_imaginary(const T& a, const Complex<T>& b, const Complex<T>& c) {
  return {fma<-Sign>(a, b.im, c.re), fma<Sign>(a, b.re, c.im)};
}

/// c + a b.
template <Adjoint Which = Adjoint::none, class T>
LATKE_INLINE Complex<T> multiply_add(const Complex<T>& a, const Complex<T>& b,
                                     const Complex<T>& c) {
  const Complex<T> left = Which == Adjoint::left ? conj(a) : a;
  return fma_imaginary<Which == Adjoint::right ? -1 : 1>(b.im, left, fma(b.re, left, c));
}

template <Adjoint Which = Adjoint::none, class T>
LATKE_INLINE Complex<T> multiply(const Complex<T>& a, const Complex<T>& b) {
  if constexpr (Which == Adjoint::left) {
    return multiply<Adjoint::right>(b, a);
  } else {
    return fma_imaginary<Which == Adjoint::right ? -1 : 1>(b.im, a, b.re * a);
  }
}

template <class T>
LATKE_INLINE Complex<T> operator*(const Complex<T>& a, const Complex<T>& b) {
  return multiply(a, b);
}

}  // namespace latke

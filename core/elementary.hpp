// Functions of doubles or packs of them, to a few roundings. Unlike the C library's, they vectorise
// and give the same bits on every back end.
#pragma once

#include <latke/core/complex.hpp>

#include <numbers>

namespace latke::detail {

constexpr double inverse_factorial(int n) {
  double factorial = 1;
  for (int i = 2; i <= n; ++i) factorial *= i;
  return 1 / factorial;
}

/// The sum of y^k / (N + 2k)! or of y^k / (N + 2k), up to `Last` in the denominator.
template <bool Factorial, int N, int Last, class T>
LATKE_INLINE T series_in(const T& y) {
  constexpr double coefficient = Factorial ? inverse_factorial(N) : 1.0 / std::max(N, 1);
  if constexpr (N == Last) {
    return broadcast<T>(coefficient);
  } else {
    return fma(y, series_in<Factorial, N + 2, Last>(y), broadcast<T>(coefficient));
  }
}

/// For positive normal numbers.
template <class T>
LATKE_INLINE T logarithm(T x) {
  // Doublings bring x within a factor of sqrt(2) from 1.
  using Bits = VectorOf<std::uint64_t, width_of<T>>::Aligned;
  const auto one = bits_as<std::uint64_t>(1.0);
  const Bits exponent =
      (bits_as<Bits>(x) + (one - bits_as<std::uint64_t>(std::numbers::sqrt2 / 2))) >> 52;
  x = bits_as<T>(bits_as<Bits>(x) - (exponent << 52) + one);
  const T doublings =
      broadcast<T>(0x1p52 + 1023) - bits_as<T>(exponent | bits_as<std::uint64_t>(0x1p52));
  const T s = (x - broadcast<T>(1)) / (x + broadcast<T>(1));
  return fma(doublings, broadcast<T>(-std::numbers::ln2), (s + s) * series_in<false, 1, 21>(s * s));
}

/// exp(2 pi i turns), for turns between 0 and 1.
template <class T>
LATKE_INLINE Complex<T> phase_of_turns(const T& turns) {
  const T rounder = broadcast<T>(0x1.8p52);
  const T quarters = fma(turns, broadcast<T>(4), rounder) - rounder;
  const T angle = broadcast<T>(std::numbers::pi / 2) * fma(turns, broadcast<T>(4), -quarters);
  const T cosine = series_in<true, 0, 16>(-angle * angle);
  const T sine = angle * series_in<true, 1, 17>(-angle * angle);
  // Each quarter is a factor of i.
  const auto turn = [&](int count, const T& then, const T& otherwise) {
    return quarters == broadcast<T>(count) ? then : otherwise;
  };
  return {turn(1, -sine, turn(2, -cosine, turn(3, sine, cosine))),
          turn(1, cosine, turn(2, -sine, turn(3, -cosine, sine)))};
}

}  // namespace latke::detail

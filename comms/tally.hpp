// Sums, minima and maxima whose bits do not depend on the order of their terms.
//
// After Demmel and Nguyen, the range of doubles is cut into fixed bins of 40 bits, and a term is
// split into one integer digit for each bin. A sum keeps the digit totals of three bins: the one
// that holds its largest term, and the two below. The totals are exact, so any order and any
// grouping give the same ones. The error is one rounding plus at most 2^-80 max|x| for each term.
#pragma once

#include <latke/core/lattice.hpp>
#include <latke/core/pack.hpp>

#include <cstdint>
#include <span>

namespace latke {

enum class Operation : std::uint8_t { sum, min, max };

namespace bins {

inline constexpr int bits = 40;
/// The unit of bin 0 is 2^-1000, so the two below it reach the smallest subnormal.
inline constexpr int lowest_exponent = -1000;
/// Above all bins. Here digit 0 counts terms that are +inf or NaN, and digit 1 -inf or NaN.
inline constexpr std::uint64_t not_finite = 100;
/// So many digits can be added in 64 bits.
inline constexpr Index max_terms = Index{1} << (63 - bits);

}  // namespace bins

/// A digit total beyond 64 bits: high 2^32 + low.
struct WideDigit {
  std::int64_t high = 0;
  std::int64_t low = 0;

  LATKE_INLINE WideDigit& operator+=(const WideDigit& other) {
    high += other.high;
    low += other.low;
    return *this;
  }
};

/// A partial result. For a sum, `key` is its top bin. For a minimum or maximum it is the value,
/// coded so that the larger key wins, and the digits are zero. So one merge serves all three. With
/// vectors for both types, it holds a tally in each lane.
template <class Digit, class Key = std::uint64_t>
struct BasicTally {
  Key key{};
  std::array<Digit, 3> digits{};

  LATKE_INLINE void raise_to(const Key& top) {
    const Key shift = top - key;
    const Digit zero{};
    digits = {shift == 0 ? digits[0] : zero,
              shift == 0   ? digits[1]
              : shift == 1 ? digits[0]
                           : zero,
              shift == 0   ? digits[2]
              : shift == 1 ? digits[1]
              : shift == 2 ? digits[0]
                           : zero};
    key = top;
  }

  LATKE_INLINE BasicTally& operator+=(BasicTally other) {
    if (key != other.key) {
      const std::uint64_t top = key > other.key ? key : other.key;
      raise_to(top);
      other.raise_to(top);
    }
    LATKE_UNROLL
    for (int i = 0; i < 3; ++i) digits[i] += other.digits[i];
    return *this;
  }
};

/// For at most `bins::max_terms` terms.
using Tally = BasicTally<std::int64_t>;
/// For up to 2^31 tallies.
using Total = BasicTally<WideDigit>;

LATKE_INLINE Total widen(const Tally& tally) {
  Total total{tally.key, {}};
  LATKE_UNROLL
  for (int i = 0; i < 3; ++i) {
    total.digits[i] = {tally.digits[i] >> 32, tally.digits[i] & 0xffffffff};
  }
  return total;
}

/// Keys rise with the value, and NaN has the highest. Minima hold the key of the negated value.
LATKE_INLINE std::uint64_t extreme_key(double value) {
  if (value != value) return ~std::uint64_t{0};
  const auto bits = bits_as<std::uint64_t>(value);
  return bits >> 63 != 0 ? ~bits : bits | std::uint64_t{1} << 63;
}

/// Collective. Replaces each total by that of all ranks.
void merge_over_ranks(std::span<Total> totals, const Communicator& comm);

}  // namespace latke

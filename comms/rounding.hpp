// From a reduction's exact total to a double. It needs no integer beyond 64 bits, so GPUs run it
// too.
#pragma once

#include <latke/comms/tally.hpp>

#include <limits>

namespace latke {
namespace detail {

/// An integer in base 2^40, lowest place first. Only the highest place is ever negative.
struct Places {
  static constexpr std::int64_t mask = (std::int64_t{1} << bins::bits) - 1;

  std::array<std::int64_t, 4> places{};

  LATKE_INLINE explicit Places(const Total& total) {
    constexpr int high_bits = bins::bits - 32;
    LATKE_UNROLL
    for (int i = 0; i < 3; ++i) {
      const WideDigit& digit = total.digits[2 - i];
      places[i] += (digit.high << 32 & mask) + (digit.low & mask);
      places[i + 1] = (digit.high >> high_bits) + (digit.low >> bins::bits);
    }
    carry();
  }

  LATKE_INLINE void multiply(int sign) {
    for (std::int64_t& place : places) place *= sign;
    carry();
  }

  LATKE_INLINE void carry() {
    LATKE_UNROLL
    for (int i = 0; i < 3; ++i) {
      places[i + 1] += places[i] >> bins::bits;
      places[i] &= mask;
    }
  }
};

LATKE_INLINE double power_of_two(int exponent) {
  return bits_as<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
}

LATKE_INLINE double sum_of(const Total& total) {
  Places size(total);
  const int sign = size.places[3] < 0 ? -1 : 1;
  size.multiply(sign);
  int exponent = bins::lowest_exponent + (static_cast<int>(total.key) + 1) * bins::bits;
  // Bits beyond the leading 61 or 62 only break ties, so they are kept as one.
  std::int64_t leading = size.places[3];
  bool inexact = false;
  LATKE_UNROLL
  for (int i = 2; i >= 0; --i) {
    const int used =
        static_cast<int>(bits_as<std::uint64_t>(static_cast<double>(leading)) >> 52) - 1022;
    const int dropped = std::clamp(used + bins::bits - 62, 0, int{bins::bits});
    leading = leading << (bins::bits - dropped) | size.places[i] >> dropped;
    inexact |= (size.places[i] & ((std::int64_t{1} << dropped) - 1)) != 0;
    exponent -= bins::bits - dropped;
  }
  const auto rounded = static_cast<double>(sign * (leading | (inexact ? 1 : 0)));
  return rounded * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
}

}  // namespace detail

/// A zero is always +0.
LATKE_INLINE double value_of(const Total& total, Operation operation) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
  if (operation == Operation::sum) {
    if (total.key != bins::not_finite) return detail::sum_of(total);
    const auto none = [&](int i) { return total.digits[i].high == 0 && total.digits[i].low == 0; };
    return none(1) ? infinity : none(0) ? -infinity : not_a_number;
  }
  if (total.key == extreme_key(not_a_number)) return not_a_number;
  constexpr std::uint64_t sign = std::uint64_t{1} << 63;
  const auto maximum = bits_as<double>((total.key & sign) != 0 ? total.key ^ sign : ~total.key);
  return operation == Operation::max ? maximum + 0.0 : 0.0 - maximum;
}

}  // namespace latke

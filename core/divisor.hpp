#pragma once

#include <latke/core/kokkos.hpp>

#include <bit>
#include <cstdint>

namespace latke {

/// Divides numbers below 2^31 by a multiplication and a shift. A GPU has no instruction for it.
class Divisor {
 public:
  explicit Divisor(unsigned value)
      : value_(value),
        shift_(31 + std::bit_width(value - 1)),
        factor_(static_cast<unsigned>(((std::uint64_t{1} << shift_) + value - 1) / value)) {}

  /// Returns the quotient and leaves the remainder in `number`.
  LATKE_INLINE unsigned take(unsigned& number) const {
    const auto quotient = static_cast<unsigned>(std::uint64_t{number} * factor_ >> shift_);
    number -= quotient * value_;
    return quotient;
  }

 private:
  unsigned value_;
  unsigned shift_;
  unsigned factor_;
};

}  // namespace latke

// One thread's running sum, minimum or maximum. comms/tally.hpp explains the bins.
#pragma once

#include <latke/comms/tally.hpp>
#include <latke/core/pack.hpp>

#include <limits>

namespace latke::detail {

LATKE_INLINE double neutral(Operation operation) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  return operation == Operation::sum ? 0 : operation == Operation::min ? infinity : -infinity;
}

/// Replaces all but the first `sites` lanes.
LATKE_INLINE Pack<double> keep_lanes(const Pack<double>& value, int sites, Operation operation) {
  using T = Pack<double>;
  if (sites >= width_of<T>) return value;
  return lane_numbers<T>() < broadcast<T>(sites) ? value : broadcast<T>(neutral(operation));
}

/// Each lane is an accumulator of its own.
class Accumulator {
  using T = Pack<double>;
  using Bits = VectorOf<std::uint64_t, pack_width<double>>::Aligned;

 public:
  Accumulator() = default;
  LATKE_INLINE explicit Accumulator(Operation operation)
      : state_(broadcast<T>(operation == Operation::sum ? scale_of(0) : neutral(Operation::max))),
        digits_{} {}

  template <std::size_t N>
  LATKE_INLINE void add(Operation operation, const std::array<T, N>& terms) {
    if (operation == Operation::sum) {
      add_to_sum(terms);
    } else if (operation == Operation::max) {
      add_to_maximum<1>(terms);
    } else {
      add_to_maximum<-1>(terms);
    }
  }

  LATKE_INLINE Tally tally(Operation operation, int lane) const {
    if (operation != Operation::sum) return {extreme_key(lane_of(state_, lane)), {}};
    Tally tally{bin_of_scale(lane_of(state_, lane)), {}};
    LATKE_UNROLL
    for (int i = 0; i < 3; ++i) {
      tally.digits[i] = static_cast<std::int64_t>(lane_of(digits_[i], lane));
    }
    return tally;
  }

  /// Of all lanes together.
  LATKE_INLINE Tally tally(Operation operation) const {
    Tally all = tally(operation, 0);
    for (int lane = 1; lane < width_of<T>; ++lane) all += tally(operation, lane);
    return all;
  }

 private:
  static constexpr int exponent_bias = 1023;

  /// One over the bin's unit.
  LATKE_INLINE static double scale_of(std::uint64_t bin) {
    if (bin == bins::not_finite) return 0;
    return bits_as<double>((exponent_bias - bins::lowest_exponent - bins::bits * bin) << 52);
  }

  LATKE_INLINE static std::uint64_t bin_of_scale(double scale) {
    if (scale == 0) return bins::not_finite;
    const auto exponent = static_cast<unsigned>(bits_as<std::uint64_t>(scale) >> 52);
    return (exponent_bias - bins::lowest_exponent - exponent) / bins::bits;
  }

  /// The lowest bin in whose units the term is below 2^39.
  LATKE_INLINE static std::uint64_t bin_of_term(double term) {
    const auto biased = static_cast<int>(bits_as<std::uint64_t>(term) >> 52 & 0x7ff);
    if (biased == 0x7ff) return bins::not_finite;
    return std::max(0, biased - exponent_bias - bins::lowest_exponent + 1) / bins::bits;
  }

  template <int Sign, std::size_t N>
  LATKE_INLINE void add_to_maximum(const std::array<T, N>& terms) {
    T best = Sign > 0 ? state_ : -state_;
    auto unordered = best != best;
    LATKE_UNROLL
    for (std::size_t i = 0; i < N; ++i) {
      best = (Sign > 0 ? terms[i] > best : terms[i] < best) ? terms[i] : best;
      unordered = unordered | (terms[i] != terms[i]);
    }
    const T not_a_number = broadcast<T>(std::numeric_limits<double>::quiet_NaN());
    state_ = unordered ? not_a_number : Sign > 0 ? best : -best;
  }

  /// Moves each lane's bins up to hold its term. A term that is not finite is counted and zeroed.
  LATKE_INLINE void make_room(T& terms) {
    LATKE_NO_UNROLL
    for (int lane = 0; lane < width_of<T>; ++lane) {
      const double term = lane_of(terms, lane);
      Tally own = tally(Operation::sum, lane);
      own.raise_to(std::max(own.key, bin_of_term(term)));
      if (bin_of_term(term) == bins::not_finite) {
        own.digits[0] += term < 0 ? 0 : 1;
        own.digits[1] += term > 0 ? 0 : 1;
        set_lane(terms, lane, 0);
      }
      set_lane(state_, lane, scale_of(own.key));
      LATKE_UNROLL
      for (int i = 0; i < 3; ++i) set_lane(digits_[i], lane, own.digits[i]);
    }
  }

  LATKE_INLINE auto fits(const T& term) const {
    const auto magnitude = bits_as<T>(bits_as<Bits>(term * state_) & ~(std::uint64_t{1} << 63));
    return magnitude < broadcast<T>(0x1p39);
  }

  template <std::size_t N>
  LATKE_INLINE void add_to_sum(std::array<T, N> terms) {
    auto all_fit = fits(terms[0]);
    LATKE_UNROLL
    for (std::size_t i = 1; i < N; ++i) all_fit = all_fit & fits(terms[i]);
    if (any(all_fit == 0)) [[unlikely]] {
      // Through a copy, so that the common path keeps everything in registers.
      Accumulator moved = *this;
      LATKE_UNROLL
      for (std::size_t i = 0; i < N; ++i) {
        T term = terms[i];
        if (any(moved.fits(term) == 0)) moved.make_room(term);
        terms[i] = term;
      }
      *this = moved;
    }
    // Adding 1.5 2^52 units rounds to a whole number of them and leaves it in the low bits.
    constexpr std::array<double, 3> rounders{0x1.8p52, 0x1.8p12, 0x1.8p-28};
    LATKE_UNROLL
    for (std::size_t i = 0; i < N; ++i) {
      T rest = terms[i] * state_;
      LATKE_UNROLL
      for (int bin = 0; bin < 3; ++bin) {
        const T rounded = rest + broadcast<T>(rounders[bin]);
        digits_[bin] += bits_as<Bits>(rounded);
        rest = rest - (rounded - broadcast<T>(rounders[bin]));
      }
    }
    LATKE_UNROLL
    for (int bin = 0; bin < 3; ++bin) digits_[bin] -= N * bits_as<std::uint64_t>(rounders[bin]);
  }

  T state_;  ///< for a sum the scale of the top bin; otherwise the maximum, or minus the minimum
  std::array<Bits, 3> digits_;
};

/// Adds the first `sites` lanes of a pack of either precision to a sum.
template <class T>
LATKE_INLINE void add_sites(Accumulator& sum, const T& value, int sites) {
  constexpr int width = pack_width<double>;
  std::array<Pack<double>, width_of<T> / width> terms;
  LATKE_UNROLL
  for (int i = 0; i < static_cast<int>(terms.size()); ++i) {
    const auto* lanes = reinterpret_cast<const ScalarOf<T>*>(&value) + i * width;
    terms[i] = keep_lanes(load_widened(lanes), on_gpu ? 1 : sites - i * width, Operation::sum);
  }
  sum.add(Operation::sum, terms);
}

}  // namespace latke::detail

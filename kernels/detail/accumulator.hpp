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

/// Replaces the lanes before `first`, and those from `end` on.
LATKE_INLINE Pack<double> keep_lanes(const Pack<double>& value, int end, Operation operation,
                                     int first = 0) {
  using T = Pack<double>;
  if (first <= 0 && end >= width_of<T>) return value;
  const T lane = lane_numbers<T>();
  const T dropped = broadcast<T>(neutral(operation));
  return lane < broadcast<T>(first) ? dropped : lane < broadcast<T>(end) ? value : dropped;
}

/// Each lane is an accumulator of its own.
class Accumulator {
  using T = Pack<double>;
  using Bits = VectorOf<std::uint64_t, pack_width<double>>::Aligned;
  using LaneTallies = BasicTally<Bits, Bits>;

 public:
  Accumulator() = default;
  LATKE_INLINE explicit Accumulator(Operation operation)
      : state_(operation == Operation::sum ? scale_of(Bits{})
                                           : broadcast<T>(neutral(Operation::max))),
        digits_{} {}

  /// At least the square of each term, and NaN only if one of them is. For a CPU this is the
  /// cheapest way to see that there is nothing special about them.
  template <std::size_t N>
  LATKE_INLINE static T bound_of(const std::array<T, N>& terms) {
    std::array<T, 2> sums{broadcast<T>(0x1p-1000), terms[0] * terms[0]};
    LATKE_UNROLL
    for (std::size_t i = 1; i < N; ++i)
      sums[(i + 1) % 2] = fma(terms[i], terms[i], sums[(i + 1) % 2]);
    return sums[0] + sums[1];
  }

  template <std::size_t N>
  LATKE_INLINE void add(Operation operation, const std::array<T, N>& terms, const T& bound) {
    if (operation == Operation::sum) {
      add_to_sum(terms, bound);
    } else if (operation == Operation::max) {
      add_to_maximum<1>(terms, bound);
    } else {
      add_to_maximum<-1>(terms, bound);
    }
  }

  template <std::size_t N>
  LATKE_INLINE void add(Operation operation, const std::array<T, N>& terms) {
    add(operation, terms, bound_of(terms));
  }

  LATKE_INLINE Tally tally(Operation operation, int lane) const {
    if (operation != Operation::sum) return {extreme_key(lane_of(state_, lane)), {}};
    return tally_in(sums(), lane);
  }

  /// Of all lanes together.
  LATKE_INLINE Tally tally(Operation operation) const {
    if (on_gpu || operation != Operation::sum) {
      Tally all = tally(operation, 0);
      for (int lane = 1; lane < width_of<T>; ++lane) all += tally(operation, lane);
      return all;
    }
    LaneTallies lanes = sums();
    Tally all;
    for (int lane = 0; lane < width_of<T>; ++lane)
      all.key = std::max<std::uint64_t>(all.key, lane_of(lanes.key, lane));
    lanes.raise_to(Bits{} + all.key);
    for (int lane = 0; lane < width_of<T>; ++lane) all += tally_in(lanes, lane);
    return all;
  }

 private:
  /// The biased exponent of the lowest bin's scale.
  static constexpr int first_scale = 1023 - bins::lowest_exponent;

  LATKE_INLINE LaneTallies sums() const {
    const Bits bin = whole_bins(first_scale - (bits_as<Bits>(state_) >> 52));
    return {state_ == T{} ? Bits{} + bins::not_finite : bin, digits_};
  }

  LATKE_INLINE static Tally tally_in(const LaneTallies& lanes, int lane) {
    Tally tally{lane_of(lanes.key, lane), {}};
    LATKE_UNROLL
    for (int i = 0; i < 3; ++i)
      tally.digits[i] = static_cast<std::int64_t>(lane_of(lanes.digits[i], lane));
    return tally;
  }

  /// Vectors of integers have no division. This is exact for any exponent.
  LATKE_INLINE static Bits whole_bins(const Bits& exponent) {
    return exponent * ((1 << 20) / bins::bits + 1) >> 20;
  }

  /// One over the bin's unit.
  LATKE_INLINE static T scale_of(const Bits& bin) {
    return bin == bins::not_finite ? T{} : bits_as<T>((first_scale - bins::bits * bin) << 52);
  }

  /// The lowest bin in whose units the term is below 2^39.
  LATKE_INLINE static Bits bin_of_term(const T& term) {
    constexpr int least = 1023 + bins::lowest_exponent - 1;
    const Bits biased = bits_as<Bits>(term) >> 52 & 0x7ff;
    return biased == 0x7ff ? Bits{} + bins::not_finite
                           : whole_bins(biased > least ? biased - least : Bits{});
  }

  template <int Sign, std::size_t N>
  LATKE_INLINE void add_to_maximum(const std::array<T, N>& terms, [[maybe_unused]] const T& bound) {
    T best = terms[0];
    LATKE_UNROLL
    for (std::size_t i = 1; i < N; ++i) {
      best = (Sign > 0 ? terms[i] > best : terms[i] < best) ? terms[i] : best;
    }
    if (Sign < 0) best = -best;
    // A NaN in the state stays, because it compares as false.
    best = best > state_ ? best : state_;
#if LATKE_GPU
    bool has_nan = false;
    LATKE_UNROLL
    for (std::size_t i = 0; i < N; ++i) has_nan |= terms[i] != terms[i];
    state_ = has_nan ? std::numeric_limits<double>::quiet_NaN() : best;
#else
    // NOLINTNEXTLINE(misc-redundant-expression)
    state_ = bits_as<T>(bits_as<Bits>(best) | bits_as<Bits>(bound != bound));
#endif
  }

  /// A number with the highest exponent of the terms, in each lane. It is found on integers, which
  /// is cheaper and ranks NaN highest.
  template <std::size_t N>
  LATKE_INLINE static T largest_exponent(const std::array<T, N>& terms) {
    using Halves = VectorOf<std::int32_t, on_gpu ? 1 : 2 * width_of<T>>::Aligned;
    constexpr std::uint64_t exponent = std::uint64_t{0x7ff} << 52;
    Halves largest{};
    LATKE_UNROLL
    for (std::size_t i = 0; i < N; ++i) {
#if LATKE_GPU
      const auto own = static_cast<Halves>((bits_as<Bits>(terms[i]) & exponent) >> 32);
#else
      const auto own = bits_as<Halves>(bits_as<Bits>(terms[i]) & exponent);
#endif
      largest = own > largest ? own : largest;
    }
#if LATKE_GPU
    return bits_as<T>(static_cast<Bits>(largest) << 32);
#else
    return bits_as<T>(largest);
#endif
  }

  /// Moves each lane's bins up to hold its term.
  LATKE_INLINE void make_room(const T& term) {
    LaneTallies lanes = sums();
    const Bits needed = bin_of_term(term);
    lanes.raise_to(needed > lanes.key ? needed : lanes.key);
    state_ = scale_of(lanes.key);
    digits_ = lanes.digits;
  }

  /// Counts the terms that are not finite, and zeroes them.
  template <std::size_t N>
  LATKE_INLINE void take_not_finite(std::array<T, N>& terms) {
    const T largest = broadcast<T>(std::numeric_limits<double>::max());
    LATKE_UNROLL
    for (std::size_t i = 0; i < N; ++i) {
      digits_[0] += terms[i] <= largest ? Bits{} : Bits{} + 1;
      digits_[1] += terms[i] >= -largest ? Bits{} : Bits{} + 1;
      // NOLINTNEXTLINE(misc-redundant-expression): the difference is NaN unless the term is finite.
      terms[i] = terms[i] - terms[i] == T{} ? terms[i] : T{};
    }
  }

  template <std::size_t N>
  LATKE_INLINE void add_to_sum(std::array<T, N> terms, const T& bound) {
    const auto reaches = [](const T& value, double limit) {
      return !all(value < broadcast<T>(limit));
    };
    if (on_gpu || N <= 2 || __builtin_expect(reaches(bound * state_ * state_, 0x1p78), 0)) {
      const T largest = largest_exponent(terms);
      if (reaches(largest * state_, 0x1p39)) [[unlikely]] {
        make_room(largest);
        if (any(state_ == T{})) take_not_finite(terms);
      }
    }
    // Adding 1.5 2^52 units rounds to a whole number of them and leaves it in the low bits.
    constexpr std::array<double, 3> rounders{0x1.8p52, 0x1.8p12, 0x1.8p-28};
    const T scale = state_;
    std::array<Bits, 3> digits{digits_[0], digits_[1], digits_[2]};
    LATKE_UNROLL
    for (std::size_t i = 0; i < N; ++i) {
      const T top = fma(terms[i], scale, broadcast<T>(rounders[0]));
      const T rest = fma(terms[i], scale, broadcast<T>(rounders[0]) - top);
      const T middle = rest + broadcast<T>(rounders[1]);
      const T bottom = rest + (broadcast<T>(rounders[1] + rounders[2]) - middle);
      digits[0] += bits_as<Bits>(top);
      digits[1] += bits_as<Bits>(middle);
      digits[2] += bits_as<Bits>(bottom);
      for (Bits& digit : digits) finish_here(digit);
    }
    LATKE_UNROLL
    for (int bin = 0; bin < 3; ++bin)
      digits_[bin] = digits[bin] - N * bits_as<std::uint64_t>(rounders[bin]);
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

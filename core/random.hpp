#pragma once

#include <latke/core/elementary.hpp>
#include <latke/core/field.hpp>

#include <cstdint>

#if defined(__CUDACC__) || defined(__HIPCC__)
#define R123_CUDA_DEVICE __host__ __device__
#endif
#ifdef __HIPCC__
#define R123_USE_SSE 0  // its declarations clash with those for the device
#endif
#include <Random123/philox.h>

namespace latke {

/// Fields drawn with one seed and different uses are independent.
struct RandomKey {
  std::uint64_t seed = 0;
  std::uint32_t use = 0;
};

/// One site's random numbers: Philox4x32-10 with the seed as its key, and the global site number,
/// the use and a running count as its counter. So they do not depend on ranks or threads. `T` is
/// a double, or a pack of them with a site for each lane.
template <class T>
class RandomStreams {
 public:
  using Sites = std::array<Index, width_of<T>>;

  LATKE_INLINE RandomStreams(RandomKey key, const Sites& sites) : key_(key), sites_(sites) {}
  LATKE_INLINE RandomStreams(RandomKey key, Index site)
    requires(width_of<T> == 1)
      : key_(key), sites_{site} {}

  /// Two numbers, uniform on (0, 1).
  LATKE_INLINE std::array<T, 2> uniform_pair() {
#if !LATKE_GPU
    if constexpr (width_of<T> > 1) return draw_in_vectors();
#endif
    return draw();
  }

  /// Two normal numbers of variance 1.
  LATKE_INLINE std::array<T, 2> gaussian_pair() {
    const std::array<T, 2> u = uniform_pair();
    const T radius = square_root(broadcast<T>(-2) * detail::logarithm(u[0]));
    const Complex<T> direction = detail::phase_of_turns(u[1]);
    return {radius * direction.re, radius * direction.im};
  }

 private:
  LATKE_INLINE std::array<T, 2> draw() {
    // As a loop into plain arrays, the lanes are vectorised.
    std::array<std::array<double, width_of<T>>, 2> pair;
    LATKE_NO_UNROLL
    for (int lane = 0; lane < width_of<T>; ++lane) {
      const philox4x32_ctr_t bits =
          philox4x32_R(10, {{low(sites_[lane]), high(sites_[lane]), key_.use, count_}},
                       {{low(key_.seed), high(key_.seed)}});
      pair[0][lane] = unit(bits.v[0], bits.v[1]);
      pair[1][lane] = unit(bits.v[2], bits.v[3]);
    }
    ++count_;
    return {load_unaligned<T>(pair[0].data()), load_unaligned<T>(pair[1].data())};
  }

#if !LATKE_GPU
  /// g++ would leave four lanes scalar, at twice the cost.
  LATKE_GCC_OPTIONS("vect-cost-model=unlimited")
  LATKE_FLATTEN std::array<T, 2> draw_in_vectors() { return draw(); }
#endif

  LATKE_INLINE static std::uint32_t low(std::uint64_t x) { return static_cast<std::uint32_t>(x); }
  LATKE_INLINE static std::uint32_t high(std::uint64_t x) { return low(x >> 32); }

  /// (n + 1/2) / 2^52 for the top 52 bits n, exactly.
  LATKE_INLINE static double unit(std::uint64_t upper, std::uint64_t lower) {
    return bits_as<double>(bits_as<std::uint64_t>(1.0) | upper << 20 | lower >> 12) - (1 - 0x1p-53);
  }

  RandomKey key_;
  Sites sites_;
  std::uint32_t count_ = 0;
};

using RandomStream = RandomStreams<double>;

/// Collective. Every real is uniform between -1 and 1.
void fill_uniform(AnyField& field, RandomKey key);

/// Collective. Every real is normal with variance 1.
void fill_gaussian(AnyField& field, RandomKey key);

}  // namespace latke

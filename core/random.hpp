#pragma once

#include <latke/core/field.hpp>

#include <cstdint>
#include <numbers>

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
/// the use and a running count as its counter. So they do not depend on ranks or threads.
class RandomStream {
 public:
  LATKE_INLINE RandomStream(RandomKey key, Index site)
      : key_{{low(key.seed), high(key.seed)}}, counter_{{low(site), high(site), key.use, 0}} {}

  /// Two numbers, uniform on (0, 1).
  LATKE_INLINE std::array<double, 2> uniform_pair() {
    const philox4x32_ctr_t bits = philox4x32_R(10, counter_, key_);
    ++counter_.v[3];
    return {unit(bits.v[0], bits.v[1]), unit(bits.v[2], bits.v[3])};
  }

  /// Two normal numbers of variance 1.
  LATKE_INLINE std::array<double, 2> gaussian_pair() {
    const std::array<double, 2> u = uniform_pair();
    const double radius = std::sqrt(-2 * std::log(u[0]));
    const double angle = 2 * std::numbers::pi * u[1];
    return {radius * std::cos(angle), radius * std::sin(angle)};
  }

 private:
  LATKE_INLINE static std::uint32_t low(std::uint64_t x) { return static_cast<std::uint32_t>(x); }
  LATKE_INLINE static std::uint32_t high(std::uint64_t x) { return low(x >> 32); }

  LATKE_INLINE static double unit(std::uint64_t upper, std::uint64_t lower) {
    return (static_cast<double>(static_cast<Index>(upper << 20 | lower >> 12)) + 0.5) * 0x1p-52;
  }

  philox4x32_key_t key_;
  philox4x32_ctr_t counter_;
};

/// Collective. Every real is uniform between -1 and 1.
void fill_uniform(AnyField& field, RandomKey key);

/// Collective. Every real is normal with variance 1.
void fill_gaussian(AnyField& field, RandomKey key);

}  // namespace latke

// The number type of one work item: a SIMD vector of neighbouring sites on a CPU, a scalar on a
// GPU. Latke is compiled without floating-point contraction and spells out each fused
// multiply-add, so a site's bits do not depend on the lane, loop or kernel that computes it.
#pragma once

#include <latke/core/config.hpp>
#include <latke/core/kokkos.hpp>

#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#if !LATKE_GPU && defined(__SSE2__)
#include <immintrin.h>
#endif

namespace latke {

template <class Real>
inline constexpr int pack_width = on_gpu ? 1 : vector_bytes / static_cast<int>(sizeof(Real));

namespace detail {

template <class Scalar, int Width>
struct VectorOf {
  // NOLINTBEGIN(modernize-use-using): g++ drops these attributes from a dependent alias.
  typedef Scalar Aligned __attribute__((vector_size(Width * sizeof(Scalar))));
  typedef Scalar Unaligned __attribute__((vector_size(Width * sizeof(Scalar)), aligned(4)));
  // NOLINTEND(modernize-use-using)
};

template <class Scalar>
struct VectorOf<Scalar, 1> {
  using Aligned = Scalar;
  using Unaligned = Scalar;
};

template <class T>
struct ElementOf {
  using Type = std::remove_cvref_t<decltype(std::declval<T>()[0])>;
};

template <class T>
  requires std::is_arithmetic_v<T>
struct ElementOf<T> {
  using Type = T;
};

}  // namespace detail

template <class Real>
using Pack = detail::VectorOf<Real, pack_width<Real>>::Aligned;

template <class T>
using ScalarOf = detail::ElementOf<T>::Type;

template <class T>
inline constexpr int width_of = sizeof(T) / sizeof(ScalarOf<T>);  // NOLINT(*-sizeof-expression)

template <class To, class From>
LATKE_INLINE To bits_as(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(&to, &from, sizeof(To));
  return to;
}

template <class T>
LATKE_INLINE T broadcast(double value) {
  return static_cast<ScalarOf<T>>(value) - T{};
}

template <class T>
LATKE_INLINE ScalarOf<T> lane_of(const T& pack, [[maybe_unused]] int lane) {
  if constexpr (width_of<T> == 1) {
    return pack;
  } else {
    return pack[lane];
  }
}

template <class T>
LATKE_INLINE void set_lane(T& pack, [[maybe_unused]] int lane, ScalarOf<T> value) {
  if constexpr (width_of<T> == 1) {
    pack = value;
  } else {
    pack[lane] = value;
  }
}

template <class T, class Lane, int... Number>
LATKE_INLINE T make_pack(const Lane& lane, std::integer_sequence<int, Number...> /*lanes*/) {
  return T{lane(Number)...};
}

/// The pack of lane(0), lane(1) and so on.
template <class T, class Lane>
LATKE_INLINE T make_pack(const Lane& lane) {
  return make_pack<T>(lane, std::make_integer_sequence<int, width_of<T>>());
}

/// 0, 1, 2 and so on, for comparisons that give lane masks.
template <class T>
LATKE_INLINE T lane_numbers() {
  return make_pack<T>([](int lane) { return static_cast<ScalarOf<T>>(lane); });
}

/// What a comparison of packs gives: integers as wide as their lanes.
template <class T>
using LaneMask = decltype(T{} < T{});

/// Lane n is the pack's lane sources[n].
template <class T>
LATKE_INLINE T permuted(const T& pack, const LaneMask<T>& sources) {
#if !LATKE_GPU && defined(__clang__) && defined(__AVX2__)
  // Clang has no shuffle by a variable, and would go through memory.
  if constexpr (sizeof(T) == 32) {
    auto words = std::bit_cast<__m256i>(sources);
    if constexpr (width_of<T> == 4) words = words << 33 | words << 1 | std::int64_t{1} << 32;
    return std::bit_cast<T>(_mm256_permutevar8x32_ps(std::bit_cast<__m256>(pack), words));
  }
#ifdef __AVX512F__
  if constexpr (sizeof(T) == 64 && width_of<T> == 16) {
    return _mm512_permutexvar_ps(std::bit_cast<__m512i>(sources), pack);
  } else if constexpr (sizeof(T) == 64) {
    return _mm512_permutexvar_pd(std::bit_cast<__m512i>(sources), pack);
  }
#endif
#endif
#if LATKE_GPU || defined(__clang__)
  return make_pack<T>([&](int lane) { return lane_of(pack, lane_of(sources, lane)); });
#else
  return __builtin_shuffle(pack, sources);
#endif
}

/// The same, but lanes whose bit in `chosen` is clear come from `rest`.
template <class T>
LATKE_INLINE T permuted(const T& pack, const LaneMask<T>& sources, unsigned chosen, const T& rest) {
#if !LATKE_GPU && defined(__AVX512F__)
  if constexpr (sizeof(T) == 64 && width_of<T> == 16) {
    return _mm512_mask_permutexvar_ps(rest, chosen, std::bit_cast<__m512i>(sources), pack);
  } else if constexpr (sizeof(T) == 64) {
    return _mm512_mask_permutexvar_pd(rest, chosen, std::bit_cast<__m512i>(sources), pack);
  }
#endif
  using Bit = ScalarOf<LaneMask<T>>;
  const auto bits = make_pack<LaneMask<T>>([](int lane) { return Bit{1} << lane; });
  const T moved = permuted(pack, sources);
  return (bits & static_cast<Bit>(chosen)) != 0 ? moved : rest;
}

/// Whether a comparison holds in any lane.
template <class Mask>
LATKE_INLINE bool any(const Mask& mask) {
#if !LATKE_GPU && defined(__AVX__)
  if constexpr (sizeof(Mask) == 32) return _mm256_movemask_ps(std::bit_cast<__m256>(mask)) != 0;
#endif
#if !LATKE_GPU && defined(__AVX512F__)
  if constexpr (sizeof(Mask) == 64) {
    const auto bits = std::bit_cast<__m512i>(mask);
    return _mm512_test_epi32_mask(bits, bits) != 0;
  }
#endif
  bool found = false;
  LATKE_UNROLL
  for (int lane = 0; lane < width_of<Mask>; ++lane) found |= lane_of(mask, lane) != 0;
  return found;
}

template <class Mask>
LATKE_INLINE bool all(const Mask& mask) {
#if !LATKE_GPU && defined(__AVX__)
  if constexpr (sizeof(Mask) == 32) return _mm256_movemask_ps(std::bit_cast<__m256>(mask)) == 0xff;
#endif
  return !any(mask == 0);
}

/// c + a b, or c - a b if `Sign` is negative. It rounds once wherever the hardware can.
template <int Sign = 1, class T>
LATKE_INLINE T fma(const T& a, const T& b, const T& c) {
#if !LATKE_GPU && defined(__FMA__)
  constexpr bool single = sizeof(ScalarOf<T>) == sizeof(float);
  if constexpr (sizeof(T) == 32 && single) {
    return Sign > 0 ? _mm256_fmadd_ps(a, b, c) : _mm256_fnmadd_ps(a, b, c);
  } else if constexpr (sizeof(T) == 32) {
    return Sign > 0 ? _mm256_fmadd_pd(a, b, c) : _mm256_fnmadd_pd(a, b, c);
  } else if constexpr (sizeof(T) == 16 && single) {
    return Sign > 0 ? _mm_fmadd_ps(a, b, c) : _mm_fnmadd_ps(a, b, c);
  } else if constexpr (sizeof(T) == 16) {
    return Sign > 0 ? _mm_fmadd_pd(a, b, c) : _mm_fnmadd_pd(a, b, c);
  }
#endif
#if !LATKE_GPU && defined(__AVX512F__)
  if constexpr (sizeof(T) == 64 && single) {
    return Sign > 0 ? _mm512_fmadd_ps(a, b, c) : _mm512_fnmadd_ps(a, b, c);
  } else if constexpr (sizeof(T) == 64) {
    return Sign > 0 ? _mm512_fmadd_pd(a, b, c) : _mm512_fnmadd_pd(a, b, c);
  }
#endif
#if LATKE_GPU || defined(__FMA__) || defined(__FP_FAST_FMA) || defined(__ARM_FEATURE_FMA)
  T result{};
  LATKE_UNROLL
  for (int lane = 0; lane < width_of<T>; ++lane) {
    const auto factor = Sign > 0 ? lane_of(a, lane) : -lane_of(a, lane);
    set_lane(result, lane, std::fma(factor, lane_of(b, lane), lane_of(c, lane)));
  }
  return result;
#else
  return Sign > 0 ? c + a * b : c - a * b;
#endif
}

/// Of doubles. `std::sqrt` may set errno, which keeps a CPU's lanes apart.
template <class T>
LATKE_INLINE T square_root(const T& value) {
#if !LATKE_GPU && defined(__AVX__)
  if constexpr (sizeof(T) == 32) return _mm256_sqrt_pd(value);
#endif
#if !LATKE_GPU && defined(__AVX512F__)
  if constexpr (sizeof(T) == 64) return _mm512_maskz_sqrt_pd(0xff, value);
#endif
  return make_pack<T>([&](int lane) { return std::sqrt(lane_of(value, lane)); });
}

/// Makes the compiler finish a pack here, in a register. Left alone it follows one chain of
/// dependent operations after the other, which stalls the CPU, or it regroups sums and spills.
template <class T>
LATKE_INLINE void finish_here([[maybe_unused]] T& value) {
#if !LATKE_GPU && defined(__AVX512F__)
  if constexpr (sizeof(T) >= 32) asm volatile("" : "+v"(value));
#elif !LATKE_GPU && defined(__AVX2__)
  if constexpr (sizeof(T) == 32) asm("" : "+x"(value));
#endif
}

/// Lanes from `First` on, of `low` followed by `high`.
template <int First, class T>
LATKE_INLINE T lanes_from(T low, T high) {
  finish_here(low);  // or the lanes are read from memory one by one
  finish_here(high);
  return make_pack<T>([&](int lane) {
    return lane_of(First + lane < width_of<T> ? low : high, (First + lane) % width_of<T>);
  });
}

template <class T>
LATKE_INLINE T load_unaligned(const ScalarOf<T>* from) {
  using Unaligned = detail::VectorOf<ScalarOf<T>, width_of<T>>::Unaligned;
  return *reinterpret_cast<const Unaligned*>(from);
}

/// As many reals as a pack of doubles holds, widened.
template <class Real>
LATKE_INLINE Pack<double> load_widened(const Real* from) {
#if LATKE_GPU
  return *from;
#else
  using Narrow = detail::VectorOf<Real, pack_width<double>>::Aligned;
  return __builtin_convertvector(load_unaligned<Narrow>(from), Pack<double>);
#endif
}

template <class Real>
LATKE_INLINE void store_narrowed(Real* to, const Pack<double>& value) {
  LATKE_UNROLL
  for (int lane = 0; lane < pack_width<double>; ++lane)
    to[lane] = static_cast<Real>(lane_of(value, lane));
}

}  // namespace latke

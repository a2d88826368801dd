// How CPU kernels steer the caches. On a GPU these are plain stores, or nothing.
#pragma once

#include <latke/core/pack.hpp>

namespace latke {

/// A store that bypasses the caches and so does not first read what it overwrites. The thread
/// must call `finish_streaming` before its kernel ends.
template <class T>
LATKE_INLINE void store_streaming(T* to, const T& value) {
#if !LATKE_GPU && defined(__AVX__) && defined(__clang__)
  // Clang would merge its own with a plain store on another branch, into a plain one.
  if constexpr (sizeof(T) >= 16) {
    asm volatile("");
    __builtin_nontemporal_store(value, to);
    asm volatile("");
    return;
  }
#endif
#if !LATKE_GPU && defined(__AVX__)
  if constexpr (sizeof(T) == 16) {
    return _mm_stream_ps(reinterpret_cast<float*>(to), std::bit_cast<__m128>(value));
  } else if constexpr (sizeof(T) == 32) {
    return _mm256_stream_ps(reinterpret_cast<float*>(to), std::bit_cast<__m256>(value));
  }
#endif
#if !LATKE_GPU && defined(__AVX512F__)
  if constexpr (sizeof(T) == 64) {
    return _mm512_stream_ps(reinterpret_cast<float*>(to), std::bit_cast<__m512>(value));
  }
#endif
  *to = value;
}

LATKE_INLINE void finish_streaming() {
#if !LATKE_GPU && defined(__AVX__)
  _mm_sfence();
#endif
}

/// Asks a CPU to fetch a stretch of memory. The address need not be valid.
LATKE_INLINE void prefetch([[maybe_unused]] const void* start, [[maybe_unused]] int bytes) {
#if !LATKE_GPU
  for (int offset = 0; offset < bytes; offset += 64) {
    __builtin_prefetch(static_cast<const char*>(start) + offset);
  }
#endif
}

/// For a loop that reads memory in order and is now at this stretch: fetches as much of the next
/// 64 KiB. It does so as four streams, which keep more of memory busy than one.
LATKE_INLINE void prefetch_onward([[maybe_unused]] const void* start, [[maybe_unused]] int bytes) {
#if !LATKE_GPU
  constexpr std::uintptr_t block = 1 << 16;
  const std::uintptr_t place = reinterpret_cast<std::uintptr_t>(start) % block;
  const char* next = static_cast<const char*>(start) + (block - place);
  if (bytes % 256 == 0) {
    for (int stream = 0; stream < 4; ++stream) {
      prefetch(next + stream * block / 4 + place / 4, bytes / 4);
    }
  } else {
    for (std::uintptr_t line = place / 64; line < (place + bytes) / 64; ++line) {
      prefetch(next + line % 4 * block / 4 + line / 4 * 64, 1);
    }
  }
#endif
}

}  // namespace latke

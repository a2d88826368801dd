// Everything that differs between Kokkos versions, back ends and compilers.
#pragma once

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cstdint>
#include <string>

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP) || defined(KOKKOS_ENABLE_SYCL)
#define LATKE_GPU 1
#define LATKE_INLINE KOKKOS_FORCEINLINE_FUNCTION
#define LATKE_FLATTEN KOKKOS_FORCEINLINE_FUNCTION
#else
#define LATKE_GPU 0
#define LATKE_INLINE inline __attribute__((always_inline))
#define LATKE_FLATTEN __attribute__((flatten))
#endif

// LATKE_INDEPENDENT promises that no iteration of the next loop reads what another writes.
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define LATKE_UNROLL _Pragma("unroll")
#define LATKE_NO_UNROLL _Pragma("unroll 1")
#define LATKE_INDEPENDENT
#elif defined(__NVCC__)
#define LATKE_UNROLL
#define LATKE_NO_UNROLL
#define LATKE_INDEPENDENT
#else
#define LATKE_UNROLL _Pragma("GCC unroll 64")
#define LATKE_NO_UNROLL _Pragma("GCC unroll 1")
#define LATKE_INDEPENDENT _Pragma("GCC ivdep")
#endif

// Inlines the next call. Clang's `flatten` does not reach the calls of what it has inlined.
#if !LATKE_GPU && defined(__clang__)
#define LATKE_INLINE_CALL [[clang::always_inline]]
#else
#define LATKE_INLINE_CALL
#endif

// Sets -f options for the next function.
#if defined(__clang__)
#define LATKE_GCC_OPTIONS(...)
#else
#define LATKE_GCC_OPTIONS(...) __attribute__((optimize(__VA_ARGS__, "fp-contract=off")))
#endif

namespace latke {

inline constexpr bool on_gpu = LATKE_GPU != 0;

/// A GPU's threads that run in step, and the scratch that Kokkos grants a team.
#if defined(KOKKOS_ENABLE_HIP)
inline constexpr int warp_size = 64;
#else
inline constexpr int warp_size = 32;
#endif
#if defined(KOKKOS_ENABLE_SYCL)
inline constexpr int max_team_scratch = 30 << 10;
#else
inline constexpr int max_team_scratch = 36 << 10;
#endif

using Index = std::int64_t;
using Exec = Kokkos::DefaultExecutionSpace;
using DeviceSpace = Exec::memory_space;

/// Host memory that kernels can read and write.
#if LATKE_GPU
using PinnedSpace = Kokkos::SharedHostPinnedSpace;
#else
using PinnedSpace = Kokkos::HostSpace;
#endif

template <class T, class Space = DeviceSpace>
using Buffer = Kokkos::View<T*, Space>;

/// Keeps the compiler from moving loads across this point, or reusing earlier ones. Holding many
/// matrices at once would spill registers.
LATKE_INLINE void forget_loads() {
#if !defined(__SYCL_DEVICE_ONLY__)
  asm volatile("" ::: "memory");
#endif
}

/// Waits for the kernels queued on `exec`. All of Latke's run on the default instance.
inline void fence(const Exec& exec = Exec()) {
#if KOKKOS_VERSION >= 40000
  exec.fence("latke::fence");
#else
  exec.fence();
#endif
}

/// An instance whose kernels may run beside those of the default instance.
inline Exec side_instance() {
#if LATKE_GPU
  return Kokkos::Experimental::partition_space(Exec(), 1)[0];
#else
  return {};
#endif
}

/// Passes the functor as a kernel argument. Kokkos's route for functors above 512 bytes makes the
/// host wait for the previous kernel.
template <class Policy>
auto lightweight(const Policy& policy) {
#if LATKE_GPU
  return Kokkos::Experimental::require(policy,
                                       Kokkos::Experimental::WorkItemProperty::HintLightWeight);
#else
  return policy;
#endif
}

template <class Body>
void for_each_index(const std::string& label, Index count, const Body& body,
                    const Exec& exec = Exec()) {
  using Policy = Kokkos::RangePolicy<Exec, Kokkos::IndexType<Index>, Kokkos::LaunchBounds<256>>;
  Kokkos::parallel_for(label, lightweight(Policy(exec, 0, count)), body);
}

using Team = Kokkos::TeamPolicy<Exec>::member_type;

/// Runs teams of `Threads`, with few enough registers that `Resident` of them share a
/// multiprocessor.
template <int Threads, int Resident, class Body>
void for_each_team(const std::string& label, Index teams, const Body& body, int scratch_bytes = 0) {
#ifdef KOKKOS_ENABLE_HIP
  // HIP counts the wavefronts on each of a compute unit's four SIMDs.
  constexpr int occupancy = std::clamp(Threads * Resident / (4 * warp_size), 1, 8);
#else
  constexpr int occupancy = Resident;
#endif
  using Policy = Kokkos::TeamPolicy<Exec, Kokkos::LaunchBounds<Threads, occupancy>>;
  Policy policy(Exec(), static_cast<int>(teams), Threads);
  if (scratch_bytes > 0) policy.set_scratch_size(0, Kokkos::PerTeam(scratch_bytes));
  Kokkos::parallel_for(label, lightweight(policy), body);
}

/// Names a public call for Kokkos Tools.
class Region {
 public:
  explicit Region(const std::string& name) { Kokkos::Profiling::pushRegion(name); }
  ~Region() { Kokkos::Profiling::popRegion(); }
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
};

}  // namespace latke

#include <latke/core/device.hpp>

#include <latke/core/kokkos.hpp>

namespace latke {
namespace {

Device prepare_device() {
#if defined(KOKKOS_ENABLE_CUDA)
  // Until Kokkos holds some team scratch, it calls the allocator at every launch of teams.
  Kokkos::parallel_for("latke::prepare",
                       Kokkos::TeamPolicy<Exec>(1, 32).set_scratch_size(1, Kokkos::PerTeam(8)),
                       KOKKOS_LAMBDA(const Team&){});
  const cudaDeviceProp own = Exec().cuda_device_prop();
#elif defined(KOKKOS_ENABLE_HIP)
  const hipDeviceProp_t& own = Exec::hip_device_prop();
#endif
#if defined(KOKKOS_ENABLE_SYCL)
  namespace about = sycl::info::device;
  const sycl::device own = Exec().sycl_queue().get_device();
  // Intel's GPUs count vector engines, of which eight share a team's scratch.
  const unsigned units = own.get_info<about::max_compute_units>();
  const bool intel_gpu = own.is_gpu() && own.get_info<about::vendor_id>() == 0x8086;
  return {own.get_info<about::name>(), static_cast<int>(intel_gpu ? (units + 7) / 8 : units),
          static_cast<double>(own.get_info<about::global_mem_size>()),
          std::max(1, Kokkos::num_devices())};
#elif LATKE_GPU
  return {own.name, own.multiProcessorCount, static_cast<double>(own.totalGlobalMem),
          std::max(1, Kokkos::num_devices())};
#else
  return {};
#endif
}

}  // namespace

const Device& device() {
  static const Device own = prepare_device();
  return own;
}

double free_device_bytes() {
  [[maybe_unused]] std::size_t unused = 0;
  [[maybe_unused]] std::size_t total = 0;
#if defined(KOKKOS_ENABLE_CUDA)
  if (cudaMemGetInfo(&unused, &total) == cudaSuccess) return static_cast<double>(unused);
#elif defined(KOKKOS_ENABLE_HIP)
  if (hipMemGetInfo(&unused, &total) == hipSuccess) return static_cast<double>(unused);
#endif
  return 0.75 * device().bytes;
}

}  // namespace latke

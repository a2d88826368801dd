#include <latke/comms/runtime.hpp>

#include <latke/core/kokkos.hpp>

#include <mpi.h>
#if defined(OPEN_MPI) && __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

#include <cstdlib>
#include <string_view>

namespace latke {

Runtime::Runtime(int& argc, char** argv) {
  int started = 0;
  MPI_Initialized(&started);
  owns_mpi_ = started == 0;
  int provided = 0;
  if (owns_mpi_) MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  owns_kokkos_ = !Kokkos::is_initialized();
  if (owns_kokkos_) Kokkos::initialize(argc, argv);
}

Runtime::~Runtime() {
  if (owns_kokkos_) Kokkos::finalize();
  if (owns_mpi_) MPI_Finalize();
}

bool gpu_aware_mpi() {
  if (!on_gpu) return false;
  if (const char* choice = std::getenv("LATKE_GPU_AWARE_MPI")) {
    return std::string_view(choice) == "1";
  }
#if defined(KOKKOS_ENABLE_CUDA) && defined(MPIX_CUDA_AWARE_SUPPORT)
  return MPIX_Query_cuda_support() != 0;
#elif defined(KOKKOS_ENABLE_HIP) && defined(MPIX_ROCM_AWARE_SUPPORT)
  return MPIX_Query_rocm_support() != 0;
#else
  return false;
#endif
}

}  // namespace latke

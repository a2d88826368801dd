// The one file that calls Kokkos Kernels or a vendor's BLAS.
#include <latke/kernels/detail/gemm.hpp>

#include <latke/core/error.hpp>
#include <latke/core/memory.hpp>

#if LATKE_GPU
#include <latke/kernels/detail/own_gemm_gpu.hpp>
#else
#include <latke/kernels/detail/own_gemm_cpu.hpp>
#endif

#include <KokkosKernels_config.h>

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOSKERNELS_ENABLE_TPL_ROCBLAS) || \
    (!LATKE_GPU && defined(KOKKOSKERNELS_ENABLE_TPL_BLAS))
#define LATKE_VENDOR_GEMM 1
#include <KokkosBlas3_gemm.hpp>
#else
#define LATKE_VENDOR_GEMM 0
#endif

#include <cstdlib>

#ifdef KOKKOS_ENABLE_CUDA
#include <cublas_v2.h>
#endif

// Null unless the BLAS that is linked is OpenBLAS.
extern "C" __attribute__((weak)) int openblas_get_num_threads();
extern "C" __attribute__((weak)) void openblas_set_num_threads(int threads);

namespace latke::detail {
namespace {

#if LATKE_VENDOR_GEMM

/// Operands that are LayoutRight as (vector, k), with the second transposed, always reach the
/// vendor's library if Kokkos Kernels has one.
template <class Real>
void run_one(const GemmBatch<Real>& batch, Index index) {
  using Scalar = Kokkos::complex<Real>;
  using Device = Kokkos::Device<Exec, DeviceSpace>;
  using Rows = Kokkos::View<Scalar**, Kokkos::LayoutRight, Device, Kokkos::MemoryUnmanaged>;
  const auto chunk = [&](const GemmOperand<Real>& operand) {
    auto* start = const_cast<Complex<Real>*>(batch.chunk(operand, index));
    const Rows rows(reinterpret_cast<Scalar*>(start), operand.vectors, operand.pitch);
    return Kokkos::subview(rows, Kokkos::ALL, Kokkos::pair(0, batch.length));
  };
  const Rows product(reinterpret_cast<Scalar*>(batch.product(index)), batch.right.vectors,
                     batch.left.vectors);
  KokkosBlas::gemm("N", batch.conjugate_left ? "C" : "T", Scalar(1), chunk(batch.right),
                   chunk(batch.left), Scalar(0), product);
}

#endif

#ifdef KOKKOS_ENABLE_CUDA

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw Error("cuBLAS failed: ", cublasGetStatusString(status));
}

struct Cublas {
  std::shared_ptr<cublasContext> handle;
  Scratch<std::uintptr_t> pointers;
};

/// Kokkos Kernels has no batched complex GEMM.
template <class Real>
void run_batched(const Cublas& cublas, const GemmBatch<Real>& batch) {
  auto** left = reinterpret_cast<const void**>(cublas.pointers.data());
  const void** right = left + max_gemm_jobs;
  const void** products = right + max_gemm_jobs;
  for_each_index(
      "latke::spatial_sum::pointers", batch.jobs, KOKKOS_LAMBDA(Index index) {
        left[index] = batch.chunk(batch.left, index);
        right[index] = batch.chunk(batch.right, index);
        products[index] = batch.product(index);
      });
  constexpr bool single = sizeof(Real) == sizeof(float);
  constexpr cudaDataType type = single ? CUDA_C_32F : CUDA_C_64F;
  const Complex<Real> one{1, 0};
  const Complex<Real> zero{0, 0};
  check(cublasGemmBatchedEx(cublas.handle.get(), batch.conjugate_left ? CUBLAS_OP_C : CUBLAS_OP_T,
                            CUBLAS_OP_N, batch.left.vectors, batch.right.vectors, batch.length,
                            &one, left, type, static_cast<int>(batch.left.pitch), right, type,
                            static_cast<int>(batch.right.pitch), &zero,
                            const_cast<void**>(products), type, batch.left.vectors, batch.jobs,
                            single ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F, CUBLAS_GEMM_DEFAULT));
}

#elif !LATKE_GPU && LATKE_VENDOR_GEMM

/// Kokkos's threads share out the jobs, so OpenBLAS's own would only compete for the cores.
class SerialBlas {
 public:
  SerialBlas() {
    if (openblas_get_num_threads == nullptr) return;
    threads_ = openblas_get_num_threads();
    openblas_set_num_threads(1);
  }
  ~SerialBlas() {
    if (threads_ > 1) openblas_set_num_threads(threads_);
  }
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;

 private:
  int threads_ = 0;
};

#endif

}  // namespace

bool uses_vendor_gemm([[maybe_unused]] int real_bytes) {
  if (LATKE_VENDOR_GEMM == 0) return false;
  if (const char* choice = std::getenv("LATKE_VENDOR_GEMM")) return std::string_view(choice) != "0";
#ifdef LATKE_SPLIT_SUMS
  if (real_bytes == sizeof(float)) return false;
#endif
  // With wide packs, reading in place beats OpenBLAS, which first copies the long operands.
  return on_gpu || vector_bytes < 32 || openblas_get_num_threads == nullptr;
}

void prepare_gemms([[maybe_unused]] const Geometry& geometry) {
#ifdef KOKKOS_ENABLE_CUDA
  auto& cublas = geometry.workspace<Cublas>();
  if (cublas.pointers.data() != nullptr) return;
  collectively(geometry.comm().get(), [&] {
    cublasHandle_t handle = nullptr;
    check(cublasCreate(&handle));
    cublas.handle = {handle, cublasDestroy};
    check(cublasSetStream(handle, Exec().cuda_stream()));
  });
  cublas.pointers.reserve(geometry, "latke::spatial_sum::pointers", 3 * max_gemm_jobs);
#endif
}

template <class Real>
void run_gemms([[maybe_unused]] const Geometry& geometry, const GemmBatch<Real>& batch) {
  // Vendors tune for larger products than these.
  const bool thin = std::min(batch.left.vectors, batch.right.vectors) <= thin_gemm_vectors;
  if (thin || !uses_vendor_gemm(sizeof(Real))) return run_own_gemms(batch);
#if defined(KOKKOS_ENABLE_CUDA)
#ifdef KOKKOSKERNELS_ENABLE_TPL_CUBLAS
  if (batch.jobs == 1) return run_one(batch, 0);
#endif
  run_batched(geometry.workspace<Cublas>(), batch);
#elif LATKE_GPU && LATKE_VENDOR_GEMM
  // Products run one after the other, so each must fill the device.
  if (Index{batch.left.vectors} * batch.right.vectors < 1 << 18) return run_own_gemms(batch);
  for (int index = 0; index < batch.jobs; ++index) run_one(batch, index);
#elif LATKE_VENDOR_GEMM
  const SerialBlas serial;
  for_each_index("latke::gemm", batch.jobs, [&](Index index) { run_one(batch, index); });
#endif
}

template void run_gemms(const Geometry&, const GemmBatch<float>&);
template void run_gemms(const Geometry&, const GemmBatch<double>&);

}  // namespace latke::detail

#include "timing.hpp"

#include "program.hpp"

#include <latke/core/memory.hpp>
#include <latke/kernels/su3_multiply.hpp>

namespace latke::perf {
namespace {

template <class Real>
void report(const Geometry& geometry) {
  // Its default number of products, for which it gives the total time.
  constexpr int iterations = 100;
  const std::vector<Case> cases = gauge_cases();
  const Case& own = *std::ranges::find_if(
      cases, [](const Case& kernel) { return kernel.name == "su3_multiply/shared"; });
  const Result product = (sizeof(Real) == sizeof(float) ? own.f32 : own.f64)(geometry);

  GaugeField<Real> field{Lattice<4>(geometry)};
  const Buffer<Real> on_device(field.template write<Real>().data, field.stored_reals());
  const auto on_host =
      allocate<Real, PinnedSpace>(geometry, "latke::perf::host", field.stored_reals());
  const double upload = median_seconds([&](int) { Kokkos::deep_copy(on_device, on_host); });
  const double download = median_seconds([&](int) { Kokkos::deep_copy(on_host, on_device); });

  app::Printer(false, app::is_first_rank())
      .list({{"sites", join(geometry.extents())},
             {"iterations", iterations},
             {"total time (s)", iterations * product.seconds},
             {"GFLOP/s", product.flops / product.seconds / 1e9},
             {"GByte/s", product.bytes / product.seconds / 1e9},
             {"host_to_device_ms", on_gpu ? 1e3 * upload : 0},
             {"kernel_ms", 1e3 * iterations * product.seconds},
             {"device_to_host_ms", on_gpu ? 1e3 * download : 0}});
}

}  // namespace

void report_like_su3_bench(const Geometry& geometry, bool single) {
  (single ? report<float> : report<double>)(geometry);
}

}  // namespace latke::perf

#include "timing.hpp"

#include "program.hpp"

#include <latke/core/memory.hpp>

#include <cstring>

namespace latke::perf {
namespace {

/// One site for each rank.
Geometry all_ranks() { return Geometry(std::array{app::world_size()}); }

void copy_by_loop(double* to, const double* from, Index count) {
  using T = Complex<Pack<double>>;
  for_each_index(
      "latke::perf::copy", count / count_of<T, double>, KOKKOS_LAMBDA(Index i) {
        const Index first = i * count_of<T, double>;
        store_components<Pack<double>>(to + first, load_components<T, Pack<double>>(from + first));
      });
}

void copy_by_library(double* to, double* from, Index count) {
  if constexpr (on_gpu) {
    Kokkos::deep_copy(Exec(), Buffer<double>(to, count), Buffer<double>(from, count));
  } else {
    const Index threads = Exec().concurrency();
    for_each_index(
        "latke::perf::memcpy", threads, KOKKOS_LAMBDA(Index thread) {
          const Index first = count * thread / threads;
          std::memcpy(to + first, from + first,
                      (count * (thread + 1) / threads - first) * sizeof(double));
        });
  }
}

}  // namespace

Result copy_ceiling() {
  const Geometry ranks = all_ranks();
  const Index count =
      std::max<Index>((Index{1} << 27) / ranks.node_comm().size() / 64 * 64, 1 << 23);
  const auto from = allocate<double>(ranks, "latke::perf::copy", count);
  const auto to = allocate<double>(ranks, "latke::perf::copy", count);
  Kokkos::deep_copy(from, 1.2345);
  const double by_loop = median_seconds([&](int) { copy_by_loop(to.data(), from.data(), count); });
  const double by_library =
      median_seconds([&](int) { copy_by_library(to.data(), from.data(), count); });
  double bytes = 2.0 * sizeof(double) * static_cast<double>(count);
  MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return {std::min(by_loop, by_library), bytes, 0};
}

Result fma_ceiling() {
  using T = Pack<double>;
  constexpr int chains = 12;
  constexpr int rounds = on_gpu ? 1 << 12 : 1 << 22;
  const Index threads = Index{Exec().concurrency()} * (on_gpu ? 4 : 1);
  const auto held = allocate<double>(all_ranks(), "latke::perf::fma", threads * width_of<T>);
  double* results = held.data();
  const auto kernel = KOKKOS_LAMBDA(Index thread) {
    T* result = reinterpret_cast<T*>(results) + thread;
    const T factor = *result * broadcast<T>(1e-9) + broadcast<T>(0.999);
    const T shift = broadcast<T>(1) - factor;
    std::array<T, chains> x;
    for (int chain = 0; chain < chains; ++chain) x[chain] = broadcast<T>(chain);
    for (int round = 0; round < rounds; round += 8) {
      LATKE_UNROLL
      for (int step = 0; step < 8; ++step) {
        LATKE_UNROLL
        for (int chain = 0; chain < chains; ++chain) x[chain] = fma(x[chain], factor, shift);
      }
    }
    for (int chain = 1; chain < chains; ++chain) x[0] = x[0] + x[chain];
    *result = x[0];
  };
  const double seconds =
      median_seconds([&](int) { for_each_index("latke::perf::fma", threads, kernel); });
  double flops = 2.0 * chains * rounds * width_of<T> * static_cast<double>(threads);
  MPI_Allreduce(MPI_IN_PLACE, &flops, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return {seconds, 0, flops};
}

}  // namespace latke::perf

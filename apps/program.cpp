#include "program.hpp"

#include <latke/comms/runtime.hpp>
#include <latke/core/device.hpp>
#include <latke/core/pack.hpp>
#include <latke/kernels/detail/gemm.hpp>

#include <hdf5.h>
#include <mpi.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <iostream>

namespace latke::app {
namespace {

int run_reporting(const char* name, const std::function<void()>& work) {
  const auto report = [&](const char* message) { std::cerr << text(name, ": ", message, '\n'); };
  try {
    work();
    if (std::cout.flush()) return 0;
    report("cannot write to standard output");
  } catch (const Help& help) {
    if (is_first_rank()) std::cout << help.text;
    return 0;
  } catch (const Error& error) {
    if (is_first_rank()) report(error.what());
    return dynamic_cast<const UsageError*>(&error) != nullptr ? 2 : 1;
  } catch (const std::exception& error) {
    // This rank failed alone, and the others may be waiting for it.
    report(error.what());
    if (world_size() > 1) MPI_Abort(MPI_COMM_WORLD, 1);
  }
  return 1;
}

std::string processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  }
  return "unknown";
}

std::string mpi_name() {
  std::string name(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
  int length = 0;
  MPI_Get_library_version(name.data(), &length);
  return name.substr(0, name.find_first_of(std::string(",\n\0", 3)));
}

std::string hdf5_name() {
#ifdef H5_HAVE_PARALLEL
  constexpr const char* kind = " parallel";
#else
  constexpr const char* kind = " serial";
#endif
  return text(H5_VERS_MAJOR, '.', H5_VERS_MINOR, '.', H5_VERS_RELEASE, kind);
}

}  // namespace

int world_size() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

bool is_first_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank == 0;
}

int run_program(const char* name, int argc, char** argv,
                const std::function<void(Arguments)>& work) {
  Arguments own;
  std::vector<char*> for_kokkos{argv[0]};
  for (int i = 1; i < argc; ++i) {
    if (std::string_view(argv[i]).starts_with("--kokkos-")) {
      for_kokkos.push_back(argv[i]);
    } else {
      own.emplace_back(argv[i]);
    }
  }
  int kokkos_count = static_cast<int>(for_kokkos.size());
  for_kokkos.push_back(nullptr);
  // Every rank would print Kokkos's advice on binding threads, at every call.
  setenv("KOKKOS_DISABLE_WARNINGS", "1", 0);
  // Without mpirun, Open MPI 4 would start a daemon that only spawning processes needs.
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
  // A write past a limit on file sizes then fails like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  const Runtime runtime(kokkos_count, for_kokkos.data());
  const int status = run_reporting(name, [&] { work(own); });
  // A launcher ends all ranks when the first fails, so none may leave before the message is out.
  MPI_Barrier(MPI_COMM_WORLD);
  return status;
}

Record describe_build() {
  return {{"version", version},
          {"backend", Exec::name()},
          {"vector_width", pack_width<double>},
          {"device", on_gpu ? device().name : processor_name()},
          {"processor", processor_name()},
          {"ranks", world_size()},
          {"threads", Exec().concurrency()},
          {"kokkos", text(KOKKOS_VERSION / 10000, '.', KOKKOS_VERSION / 100 % 100, '.',
                          KOKKOS_VERSION % 100)},
          {"mpi", mpi_name()},
          {"gpu_aware_mpi", gpu_aware_mpi() ? "yes" : "no"},
          {"gemm", detail::uses_vendor_gemm(sizeof(double)) ? "vendor" : "own"},
          {"hdf5", hdf5_name()},
          {"compiler", LATKE_COMPILER}};
}

}  // namespace latke::app

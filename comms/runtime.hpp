#pragma once

namespace latke {

/// Starts MPI and Kokkos unless the application has, and ends what it started. Kokkos takes its
/// own flags out of the arguments, and gives each rank of a node its own GPU. Fields and lattices
/// must be destroyed before it is.
class Runtime {
 public:
  Runtime(int& argc, char** argv);
  ~Runtime();
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;

 private:
  bool owns_mpi_ = false;
  bool owns_kokkos_ = false;
};

/// Whether messages go straight from device memory: if the MPI library says that it can, or if
/// the environment has LATKE_GPU_AWARE_MPI=1. LATKE_GPU_AWARE_MPI=0 forbids it.
bool gpu_aware_mpi();

}  // namespace latke

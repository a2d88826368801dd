# Finds the library's dependencies. Kokkos may also come from a parent project.

if(NOT TARGET Kokkos::kokkos)
  find_package(Kokkos 3.4 REQUIRED)
endif()
if(NOT TARGET Kokkos::kokkoskernels)
  find_package(KokkosKernels REQUIRED)
endif()

# Debian's Kokkos names an include folder that does not exist, and its Kernels has Trilinos's name.
if(TARGET trilinos_kokkoskernels AND NOT TARGET Kokkos::kokkoskernels)
  set_target_properties(Kokkos::kokkos PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${Kokkos_INCLUDE_DIRS}")
  add_library(Kokkos::kokkoskernels INTERFACE IMPORTED)
  target_link_libraries(Kokkos::kokkoskernels INTERFACE trilinos_kokkoskernels Kokkos::kokkos)
endif()

if(Kokkos_ENABLE_CUDA)
  find_package(CUDAToolkit REQUIRED)
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)

set(HDF5_PREFER_PARALLEL ${LATKE_PARALLEL_HDF5})
find_package(HDF5 REQUIRED COMPONENTS C)

find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)

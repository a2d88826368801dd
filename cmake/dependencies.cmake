# Finds the library's dependencies, for its own build and for the installed package.

function(latke_need found what remedy)
  if(NOT found)
    message(FATAL_ERROR "Latke needs ${what}. ${remedy}, or add its prefix to CMAKE_PREFIX_PATH.")
  endif()
endfunction()

# latke_find(WHAT DEBIAN_PACKAGE NAME [find_package's arguments])
macro(latke_find what package name)
  find_package(${name} ${ARGN} QUIET)
  latke_need("${${name}_FOUND}" "${what}" "On Debian, install ${package}")
endmacro()

macro(latke_find_header variable header what package)
  find_path(${variable} ${header})
  latke_need("${${variable}}" "${what}" "On Debian, install ${package}")
endmacro()

# Sets LATKE_FOUND_BACKEND to Kokkos's default execution space, which Latke runs on.
function(latke_check_backend)
  # A parent project that builds Kokkos has its options, and an installed one has its devices.
  foreach(backend Serial Threads OpenMP SYCL HIP Cuda)
    string(TOUPPER ${backend} device)
    if(device IN_LIST Kokkos_DEVICES OR Kokkos_ENABLE_${device})
      set(found ${backend})
    endif()
  endforeach()
  string(TOUPPER "${found}" has)
  string(TOUPPER "${LATKE_BACKEND}" wanted)
  if(wanted AND NOT wanted STREQUAL has)
    message(FATAL_ERROR
      "Latke is for the ${LATKE_BACKEND} back end, but the Kokkos in ${Kokkos_DIR} runs on ${found}. "
      "Install Kokkos and Kokkos Kernels with -DKokkos_ENABLE_${wanted}=ON, and configure a fresh "
      "build folder with their prefix in CMAKE_PREFIX_PATH.")
  endif()
  set(LATKE_FOUND_BACKEND ${found} PARENT_SCOPE)
endfunction()

function(latke_check_compiler)
  set(least_gcc 16)
  if(LATKE_FOUND_BACKEND STREQUAL Cuda)
    set(least_gcc 15)  # nvcc 13.0 to 13.2 refuse a later one
  endif()
  if(LATKE_FOUND_BACKEND MATCHES "HIP|SYCL" AND NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang|IntelLLVM")
    set(wanted "the compiler that built Kokkos, ${Kokkos_CXX_COMPILER}")
  elseif(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS least_gcc)
    set(wanted "GCC ${least_gcc}, not ${CMAKE_CXX_COMPILER_VERSION}")
  else()
    return()
  endif()
  message(FATAL_ERROR "Latke's ${LATKE_FOUND_BACKEND} back end needs ${wanted}. "
    "Configure a fresh build folder with it in CMAKE_CXX_COMPILER.")
endfunction()

macro(latke_find_kokkos)
  if(NOT TARGET Kokkos::kokkos)
    latke_find("Kokkos 3.4 or later" libtrilinos-kokkos-dev Kokkos 3.4 HINTS ${LATKE_KOKKOS_HINT})
  endif()
  latke_check_backend()
  latke_check_compiler()
  if(NOT TARGET Kokkos::kokkoskernels AND NOT TARGET trilinos_kokkoskernels)
    latke_find("Kokkos Kernels" libtrilinos-kokkos-kernels-dev KokkosKernels HINTS ${LATKE_KERNELS_HINT})
  endif()
  # Debian's Kokkos names an include folder that does not exist, and its Kernels has Trilinos's name.
  if(TARGET trilinos_kokkoskernels AND NOT TARGET Kokkos::kokkoskernels)
    if(NOT Kokkos_VERSION VERSION_LESS 4)
      latke_need(OFF "a Kokkos Kernels that was built for the Kokkos in ${Kokkos_DIR}"
        "Install one there and configure a fresh build folder")
    endif()
    set_target_properties(Kokkos::kokkos PROPERTIES
      INTERFACE_INCLUDE_DIRECTORIES "${Kokkos_INCLUDE_DIRS}")
    add_library(Kokkos::kokkoskernels INTERFACE IMPORTED)
    target_link_libraries(Kokkos::kokkoskernels INTERFACE trilinos_kokkoskernels Kokkos::kokkos)
  endif()
  if(LATKE_FOUND_BACKEND STREQUAL Cuda)
    latke_find("the CUDA toolkit with cuBLAS" nvidia-cuda-toolkit CUDAToolkit)
  endif()
endmacro()

macro(latke_find_library_dependencies)
  latke_find_kokkos()

  set(MPI_CXX_SKIP_MPICXX ON)
  latke_find(MPI "libopenmpi-dev and openmpi-bin" MPI COMPONENTS CXX)

  set(HDF5_PREFER_PARALLEL ${LATKE_PARALLEL_HDF5})
  latke_find("HDF5 1.10.2 or later" libhdf5-openmpi-dev HDF5 1.10.2 COMPONENTS C)

  if(NOT TARGET latke::random123)
    latke_find_header(RANDOM123_INCLUDE_DIR Random123/philox.h Random123 librandom123-dev)
    add_library(latke::random123 INTERFACE IMPORTED)
    target_include_directories(latke::random123 INTERFACE ${RANDOM123_INCLUDE_DIR})

    latke_find_header(LIBDEFLATE_INCLUDE_DIR libdeflate.h libdeflate libdeflate-dev)
    find_library(LIBDEFLATE_LIBRARY deflate)
    latke_need("${LIBDEFLATE_LIBRARY}" libdeflate "On Debian, install libdeflate-dev")
    add_library(latke::deflate INTERFACE IMPORTED)
    target_include_directories(latke::deflate INTERFACE ${LIBDEFLATE_INCLUDE_DIR})
    target_link_libraries(latke::deflate INTERFACE ${LIBDEFLATE_LIBRARY})
  endif()
endmacro()

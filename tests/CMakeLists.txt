latke_find(GoogleTest libgtest-dev GTest)

# Tests that hold site loops get the full optimiser, to vectorise them as users' code is.
add_executable(latke-tests kernels/site_loop_test.cpp)
latke_sources(latke-tests loops
  comms/halo_test.cpp kernels/spatial_sum_test.cpp kernels/stencil_test.cpp large_test.cpp)
add_library(latke_light_tests OBJECT)
latke_sources(latke_light_tests support
  support/fields.cpp support/main.cpp support/naive_gauge.cpp core/field_test.cpp core/lattice_test.cpp
  kernels/allocation_test.cpp kernels/meson_fields_test.cpp kernels/reduce_test.cpp)
latke_sources(latke_light_tests gauge
  kernels/action_test.cpp kernels/flow_test.cpp kernels/force_test.cpp kernels/hmc_test.cpp
  kernels/su3_test.cpp)
latke_sources(latke_light_tests io
  io/arrays_test.cpp io/formats_test.cpp io/fuzz_test.cpp io/hdf5_test.cpp)
target_include_directories(latke_light_tests PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(latke_light_tests PUBLIC latke::latke GTest::gtest)
target_link_libraries(latke-tests PRIVATE latke_light_tests)
if(NOT LATKE_FOUND_BACKEND STREQUAL Cuda)
  target_compile_options(latke_light_tests PRIVATE -O1)
endif()
latke_warnings(latke_light_tests)
latke_warnings(latke-tests)

# Open MPI refuses to run as root, as in a container, or with more ranks than cores. After a
# failure it waits for seconds. Without its cache, SYCL compiles the kernels in every process.
set(environment
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
  PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_hwloc_base_binding_policy=none
  OMPI_MCA_odls_base_sigkill_timeout=0 KOKKOS_DISABLE_WARNINGS=1 OMP_PROC_BIND=false
  SYCL_CACHE_PERSISTENT=1 SYCL_CACHE_DIR=${PROJECT_BINARY_DIR}/sycl-cache)

foreach(ranks 1 2 3 4)
  add_test(NAME library_on_${ranks}_ranks
    COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS}
            $<TARGET_FILE:latke-tests>)
  set(threads 1)
  if(ranks EQUAL 1)
    set(threads 2)
  endif()
  set_tests_properties(library_on_${ranks}_ranks PROPERTIES
    ENVIRONMENT "${environment};OMP_NUM_THREADS=${threads}" PROCESSORS ${ranks} TIMEOUT 900)
endforeach()

add_test(NAME large CONFIGURATIONS Large
  COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 ${MPIEXEC_PREFLAGS}
          $<TARGET_FILE:latke-tests> --gtest_also_run_disabled_tests --gtest_filter=Large.*)
set_tests_properties(large PROPERTIES ENVIRONMENT "${environment}" LABELS large TIMEOUT 3600)

if(LATKE_BUILD_PROGRAMS)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  add_test(NAME programs
    COMMAND Python3::Interpreter -B -m pytest -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/apps)
  list(APPEND environment OMP_NUM_THREADS=1 LATKE_BIN=$<TARGET_FILE_DIR:latke_command>
    LATKE_MPIEXEC=${MPIEXEC_EXECUTABLE} LATKE_TEST_DATA=${LATKE_TEST_DATA})
  set_tests_properties(programs PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 1800)
endif()

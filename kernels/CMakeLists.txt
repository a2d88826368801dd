latke_library(kernels)
latke_sources(latke_kernels sums
  arithmetic.cpp inner_product.cpp reduce.cpp site_arguments.cpp site_loop.cpp detail/reducer.cpp)
if(LATKE_PACK_BYTES)
  latke_sources(latke_kernels sums detail/neighbour_cache.cpp)
endif()
latke_sources(latke_kernels contractions
  gamma.cpp meson_fields.cpp spatial_sum.cpp vector_set.cpp detail/slice_products.cpp)
latke_sources(latke_kernels gemm detail/gemm.cpp)
latke_sources(latke_kernels links
  su3_multiply.cpp gauge/gauge_field.cpp gauge/kinetic_energy.cpp gauge/polyakov.cpp)
latke_sources(latke_kernels actions
  gauge/action.cpp gauge/autocorrelation.cpp gauge/dynamics.cpp gauge/flow.cpp gauge/flow_scales.cpp
  gauge/hmc.cpp gauge/path_table.cpp gauge/steps.cpp gauge/detail/hop_program.cpp
  gauge/detail/lane_shifts.cpp)
target_link_libraries(latke_kernels PUBLIC latke::comms PRIVATE Kokkos::kokkoskernels)
target_compile_options(latke_kernels INTERFACE
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:${LATKE_GCC_LOOP_FLAGS}>"
  "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:${LATKE_CLANG_LOOP_FLAGS}>")
if(LATKE_FOUND_BACKEND STREQUAL Cuda)
  target_link_libraries(latke_kernels PRIVATE CUDA::cublas)
  target_compile_definitions(latke_kernels PRIVATE __NV_NO_VECTOR_DEPRECATION_DIAG)
endif()

# The heavy kernels are compiled apart for each precision and link storage, so that they build in
# parallel and in little memory.
foreach(real float double)
  foreach(rows 2 3)
    set(variant latke_gauge_${real}_${rows})
    add_library(${variant} OBJECT gauge/force.cpp gauge/observables.cpp)
    latke_library_options(${variant})
    if(NOT variant STREQUAL latke_gauge_double_2)  # one is enough for editors and linters
      set_target_properties(${variant} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    endif()
    target_compile_definitions(${variant} PRIVATE LATKE_REAL=${real} LATKE_ROWS=${rows})
    target_link_libraries(${variant} PRIVATE latke::comms)
    target_sources(latke_kernels PRIVATE $<TARGET_OBJECTS:${variant}>)
  endforeach()
endforeach()

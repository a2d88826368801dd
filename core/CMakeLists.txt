configure_file(config.hpp.in ${LATKE_GENERATED_DIR}/latke/core/config.hpp @ONLY)

latke_library(core)
latke_sources(latke_core all
  axis_order.cpp communicator.cpp device.cpp field.cpp lattice.cpp layout.cpp memory.cpp random.cpp
  rank_grid.cpp site.cpp)
target_include_directories(latke_core PUBLIC
  $<BUILD_INTERFACE:${LATKE_INCLUDE_DIR}> $<BUILD_INTERFACE:${LATKE_GENERATED_DIR}>)
target_compile_features(latke_core PUBLIC cxx_std_${CMAKE_CXX_STANDARD})
target_compile_options(latke_core PUBLIC "$<$<COMPILE_LANGUAGE:CXX>:${LATKE_FLAGS}>")
target_link_libraries(latke_core PUBLIC Kokkos::kokkos MPI::MPI_CXX latke::random123)

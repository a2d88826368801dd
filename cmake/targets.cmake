# Flags, and the functions that give every target the same ones.

include(CheckCXXSymbolExists)

# These reach users' code too, because their site loops are compiled there. Without contraction,
# a site's result does not depend on which copy of a loop computes it.
set(LATKE_FLAGS -ffp-contract=off)
if(Kokkos_ENABLE_CUDA)
  set(LATKE_FLAGS --fmad=false --expt-relaxed-constexpr "SHELL:-Xcompiler -ffp-contract=off")
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "IntelLLVM")
  list(PREPEND LATKE_FLAGS -fp-model=precise)
endif()

if(Kokkos_ENABLE_CUDA OR Kokkos_ENABLE_HIP OR Kokkos_ENABLE_SYCL)
  set(LATKE_PACK_BYTES 0)
else()
  list(APPEND LATKE_FLAGS -Wno-psabi)
  if(LATKE_CPU)
    list(APPEND LATKE_FLAGS -march=${LATKE_CPU})
    set(CMAKE_REQUIRED_FLAGS -march=${LATKE_CPU})
  endif()
  string(MAKE_C_IDENTIFIER "LATKE_${LATKE_CPU}_HAS" has)
  check_cxx_symbol_exists(__AVX512F__ "" ${has}_AVX512)
  check_cxx_symbol_exists(__AVX__ "" ${has}_AVX)
  unset(CMAKE_REQUIRED_FLAGS)
  if(LATKE_VECTOR_BYTES MATCHES "^(16|32|64)$")
    set(LATKE_PACK_BYTES ${LATKE_VECTOR_BYTES})
  elseif(LATKE_VECTOR_BYTES)
    message(FATAL_ERROR "LATKE_VECTOR_BYTES is ${LATKE_VECTOR_BYTES}; it must be 16, 32 or 64")
  elseif(${has}_AVX512)
    set(LATKE_PACK_BYTES 64)
  elseif(${has}_AVX)
    set(LATKE_PACK_BYTES 32)
  else()
    set(LATKE_PACK_BYTES 16)
  endif()
endif()

# Headers are included as <latke/folder/name.hpp>, through links in the build tree.
set(LATKE_INCLUDE_DIR ${PROJECT_BINARY_DIR}/include)
set(LATKE_GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${LATKE_INCLUDE_DIR}/latke)
foreach(folder core comms kernels io)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${LATKE_INCLUDE_DIR}/latke/${folder} SYMBOLIC)
endforeach()

function(latke_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow)
  if(LATKE_WARNINGS_AS_ERRORS)
    target_compile_options(${target} PRIVATE -Werror)
  endif()
endfunction()

# Adds the target latke::<name>.
function(latke_library name)
  add_library(latke_${name} STATIC ${ARGN})
  add_library(latke::${name} ALIAS latke_${name})
  latke_warnings(latke_${name})
endfunction()

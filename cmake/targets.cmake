# Flags, and the functions that give every target the same ones.

include(CheckCXXSymbolExists)

# These reach users' code too, because their site loops are compiled there. Without contraction,
# a site's result does not depend on which copy of a loop computes it.
set(LATKE_FLAGS -ffp-contract=off)
if(LATKE_FOUND_BACKEND STREQUAL Cuda)
  set(LATKE_FLAGS --fmad=false --expt-relaxed-constexpr "SHELL:-Xcompiler -ffp-contract=off")
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "IntelLLVM")
  list(PREPEND LATKE_FLAGS -fp-model=precise -Wno-overriding-option)
endif()

# Clang warns wherever it cannot unroll a loop as asked, as in a user's function.
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang|IntelLLVM")
  list(APPEND LATKE_FLAGS -Wno-pass-failed)
endif()

if(LATKE_FOUND_BACKEND MATCHES "Cuda|HIP|SYCL")
  set(LATKE_PACK_BYTES 0)
else()
  list(APPEND LATKE_FLAGS -Wno-psabi)
  # Compilers vectorise a site loop only around inner loops that they have unrolled. These limits
  # reach 32 components, or the 125 offsets of a cube. Without AVX-512, g++ vectorises arithmetic
  # under a condition only if that cannot trap, which clang assumes anyway.
  set(LATKE_CLANG_LOOP_FLAGS "SHELL:-mllvm -unroll-full-max-count=32"
    "SHELL:-mllvm -unroll-threshold-aggressive=4000")
  set(LATKE_GCC_LOOP_FLAGS --param=max-completely-peel-times=32
    --param=max-completely-peeled-insns=4000 --param=max-peel-branches=512 -fno-trapping-math)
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
foreach(name core comms kernels io latke.hpp)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${name} ${LATKE_INCLUDE_DIR}/latke/${name} SYMBOLIC)
endforeach()

function(latke_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow)
endfunction()

# latke_sources(TARGET GROUP FILE...). Parsing Kokkos takes longer than most of Latke's files do, so
# a group is compiled as one.
function(latke_sources target group)
  target_sources(${target} PRIVATE ${ARGN})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${LATKE_UNITY_BUILD} UNITY_BUILD_MODE GROUP)
  set_source_files_properties(${ARGN} PROPERTIES UNITY_GROUP ${group})
endfunction()

# Adds the target latke::<name>.
function(latke_library name)
  add_library(latke_${name} STATIC)
  add_library(latke::${name} ALIAS latke_${name})
  set_target_properties(latke_${name} PROPERTIES EXPORT_NAME ${name})
  latke_library_options(latke_${name})
endfunction()

# The code can go into a shared library, and is optimised in a project that names no build type.
function(latke_library_options target)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${target} PRIVATE "$<$<CONFIG:>:-O3>")
  latke_warnings(${target})
endfunction()

# This folder is also a project of its own, to copy. It takes an installed Latke, or with
# -DLATKE_CHECKOUT=FOLDER its sources.
cmake_minimum_required(VERSION 4.4)
project(latke_examples LANGUAGES CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

if(LATKE_CHECKOUT)
  add_subdirectory(${LATKE_CHECKOUT} latke)
elseif(NOT TARGET latke::latke)
  find_package(latke 0.1 REQUIRED)
endif()

foreach(example meson_field milc_force propagator_sum snapshot_stencil)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE latke::latke)
  if(NOT PROJECT_IS_TOP_LEVEL)
    latke_warnings(${example})
  endif()
endforeach()

# Compiles each public header of an installed Latke alone.
cmake_minimum_required(VERSION 3.22)
project(latke_headers LANGUAGES CXX)
find_package(latke REQUIRED)

get_target_property(root latke::latke INTERFACE_INCLUDE_DIRECTORIES)
file(GLOB_RECURSE headers RELATIVE ${root} ${root}/latke/*.hpp)
list(FILTER headers EXCLUDE REGEX /detail/)
add_library(headers OBJECT)
target_link_libraries(headers PRIVATE latke::latke)
foreach(header IN LISTS headers)
  file(CONFIGURE OUTPUT ${header}.cpp CONTENT "#include <${header}>\n")
  target_sources(headers PRIVATE ${PROJECT_BINARY_DIR}/${header}.cpp)
endforeach()

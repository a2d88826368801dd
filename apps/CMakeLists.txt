find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_path(TOMLPLUSPLUS_INCLUDE_DIR toml++/toml.h REQUIRED)

# Not linked to Kokkos, so the host compiler builds it on every back end.
add_library(latke_text STATIC options.cpp printer.cpp)
target_include_directories(latke_text PUBLIC ${LATKE_INCLUDE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(latke_text SYSTEM PRIVATE ${TOMLPLUSPLUS_INCLUDE_DIR})
target_compile_options(latke_text PRIVATE -O1)
target_link_libraries(latke_text PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
latke_warnings(latke_text)

add_library(latke_program STATIC program.cpp)
target_compile_definitions(latke_program PRIVATE
  "LATKE_COMPILER=\"${CMAKE_CXX_COMPILER_ID}-${CMAKE_CXX_COMPILER_VERSION}\"")
target_link_libraries(latke_program PUBLIC latke_text latke::latke PRIVATE HDF5::HDF5)
latke_warnings(latke_program)

add_executable(latke_command
  create.cpp flow.cpp info.cpp main.cpp measure.cpp stats.cpp subcommand.cpp)
set_target_properties(latke_command PROPERTIES OUTPUT_NAME latke)
target_link_libraries(latke_command PRIVATE latke_program)
latke_warnings(latke_command)

latke_find("CLI11 2.1 or later" libcli11-dev CLI11 2.1)
latke_find("nlohmann-json 3.9 or later" nlohmann-json3-dev nlohmann_json 3.9)
latke_find_header(TOMLPLUSPLUS_INCLUDE_DIR toml++/toml.h toml++ libtomlplusplus-dev)

# It does not see Kokkos, so the host compiler builds it on every back end.
add_library(latke_text STATIC options.cpp)
latke_sources(latke_text json chain_folder.cpp printer.cpp)
target_include_directories(latke_text PUBLIC ${LATKE_INCLUDE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(latke_text SYSTEM PRIVATE ${TOMLPLUSPLUS_INCLUDE_DIR})
target_compile_options(latke_text PRIVATE -O1)
target_link_libraries(latke_text PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json
  INTERFACE latke::io)
latke_warnings(latke_text)

add_library(latke_program STATIC program.cpp)
target_compile_definitions(latke_program PRIVATE
  "LATKE_COMPILER=\"${CMAKE_CXX_COMPILER_ID}-${CMAKE_CXX_COMPILER_VERSION}\"")
target_link_libraries(latke_program PUBLIC latke_text latke::latke PRIVATE HDF5::HDF5)
latke_warnings(latke_program)

add_executable(latke_command)
latke_sources(latke_command all
  contract.cpp convert.cpp create.cpp flow.cpp hmc.cpp info.cpp main.cpp measure.cpp stats.cpp
  subcommand.cpp)
set_target_properties(latke_command PROPERTIES OUTPUT_NAME latke)
target_link_libraries(latke_command PRIVATE latke_program)
latke_warnings(latke_command)

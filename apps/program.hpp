// What `latke` and `latke-perf` share: start-up, exit statuses and the description of the build.
#pragma once

#include "options.hpp"
#include "printer.hpp"

#include <functional>

namespace latke::app {

using Arguments = std::vector<std::string>;

/// Starts MPI and Kokkos, and runs `work` with the arguments that are not Kokkos's. A failure
/// prints one message, and gives status 2 for a wrong call and 1 otherwise.
int run_program(const char* name, int argc, char** argv,
                const std::function<void(Arguments)>& work);

int world_size();
bool is_first_rank();

/// The version, back end, hardware and libraries.
Record describe_build();

}  // namespace latke::app

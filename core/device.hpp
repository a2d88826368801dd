// What Kokkos does not tell about a GPU in a portable way.
#pragma once

#include <string>

namespace latke {

struct Device {
  std::string name;
  int multiprocessors = 1;
  double bytes = 0;
  int on_node = 1;  ///< how many this process can see
};

/// This rank's GPU, which the first call makes ready. Empty on a CPU back end.
const Device& device();

/// SYCL cannot tell, and there it is three quarters of all.
double free_device_bytes();

}  // namespace latke

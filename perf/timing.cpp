#include "timing.hpp"

#include <chrono>
#include <cmath>
#include <thread>

namespace latke::perf {
namespace {

double time_once(const std::function<void(int)>& call, int repeat) {
  using Clock = std::chrono::steady_clock;
  fence();
  MPI_Barrier(MPI_COMM_WORLD);
  const Clock::time_point start = Clock::now();
  call(repeat);
  fence();
  double seconds = std::chrono::duration<double>(Clock::now() - start).count();
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return seconds;
}

}  // namespace

double median_seconds(const std::function<void(int)>& call) {
  constexpr std::size_t fewest = 5;
  constexpr std::size_t most = 10000;
  // A GPU's clock depends on its recent load, and a row must not depend on the one before.
  fence();
  if (on_gpu && seconds_per_row > 0) std::this_thread::sleep_for(std::chrono::milliseconds(200));
  time_once(call, 0);
  std::vector<double> times;
  for (double spent = 0; times.size() < fewest || (spent < seconds_per_row && times.size() < most);
       spent += times.back()) {
    times.push_back(time_once(call, static_cast<int>(times.size()) + 1));
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

int sets_to_defeat_caches(double bytes) {
  constexpr double beyond_caches = 256 << 20;
  return static_cast<int>(std::clamp(std::ceil(beyond_caches / bytes), 1.0, 16.0));
}

void expect_near(const char* what, double found, double expected, double tolerance) {
  if (std::abs(found - expected) <= tolerance) return;
  throw Error("wrong result: ", what, " is ", found, ", not ", expected, " within ", tolerance);
}

void mark_changed(AnyField& field) {
  with_real(field, [&]<class Real>(Real) { field.write<Real>(); });
}

}  // namespace latke::perf

#pragma once

#include <mpi.h>

#include <csignal>
#include <optional>

namespace latke::app {

/// Tells all ranks alike when a signal has reached any of them, or the time is up.
class StopRequest {
 public:
  explicit StopRequest(std::optional<double> seconds) : seconds_(seconds), start_(MPI_Wtime()) {
    for (const int signal : {SIGTERM, SIGUSR1, SIGINT}) {
      struct sigaction action{};
      action.sa_handler = [](int /*signal*/) { signalled = 1; };
      // A second interrupt ends the run at once.
      action.sa_flags = static_cast<int>(SA_RESTART | (signal == SIGINT ? SA_RESETHAND : 0));
      sigaction(signal, &action, nullptr);
    }
  }

  bool made() const {
    int stop = signalled != 0 || (seconds_ && MPI_Wtime() - start_ >= *seconds_) ? 1 : 0;
    MPI_Allreduce(MPI_IN_PLACE, &stop, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    return stop != 0;
  }

 private:
  static inline volatile std::sig_atomic_t signalled = 0;

  std::optional<double> seconds_;
  double start_;
};

}  // namespace latke::app

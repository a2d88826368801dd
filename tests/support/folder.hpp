#pragma once

#include "support/fields.hpp"

#include <unistd.h>

#include <filesystem>

namespace latke::test {

/// Tests that have a folder of their own, which all ranks share.
class InFolder : public testing::Test {
 protected:
  InFolder() {
    int process = getpid();
    MPI_Bcast(&process, 1, MPI_INT, 0, MPI_COMM_WORLD);
    folder = std::filesystem::temp_directory_path() / text("latke-test-", process);
    path = folder / "field";
    between_barriers([&] { std::filesystem::create_directory(folder); });
  }

  ~InFolder() override {
    between_barriers([&] { std::filesystem::remove_all(folder); });
  }

  /// On the first rank.
  static void between_barriers(const std::function<void()>& work) {
    MPI_Barrier(MPI_COMM_WORLD);
    on_first_rank(MPI_COMM_WORLD, work);
  }

  std::filesystem::path folder;
  std::string path;
};

}  // namespace latke::test

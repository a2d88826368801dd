#pragma once

#include <mpi.h>

#include <functional>
#include <string>

namespace latke {

/// Owns an MPI communicator, so that Latke's messages never meet the application's.
class Communicator {
 public:
  static Communicator duplicate(MPI_Comm parent);
  ~Communicator();
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;

  /// The ranks that give the same colour, in their present order.
  Communicator split(int colour) const;
  /// The ranks that share this one's memory.
  Communicator node() const;

  MPI_Comm get() const { return comm_; }
  int rank() const { return rank_; }
  int size() const { return size_; }

 private:
  explicit Communicator(MPI_Comm owned);

  MPI_Comm comm_;
  int rank_ = 0;
  int size_ = 1;
};

/// Runs work that may fail on some ranks only and that sends no messages. If it throws on any
/// rank, all ranks throw an Error with the message of the lowest such rank.
void collectively(MPI_Comm comm, const std::function<void()>& work);

/// The same for work that only the first rank does.
void on_first_rank(MPI_Comm comm, const std::function<void()>& work);

/// Gives all ranks the text of `root`.
void broadcast_text(MPI_Comm comm, std::string& words, int root = 0);

}  // namespace latke

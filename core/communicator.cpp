#include <latke/core/communicator.hpp>

#include <latke/core/error.hpp>

#include <limits>
#include <string>

namespace latke {

Communicator::Communicator(MPI_Comm owned) : comm_(owned) {
  MPI_Comm_rank(comm_, &rank_);
  MPI_Comm_size(comm_, &size_);
}

Communicator::~Communicator() {
  int finalized = 0;
  MPI_Finalized(&finalized);
  if (finalized == 0) MPI_Comm_free(&comm_);
}

Communicator Communicator::duplicate(MPI_Comm parent) {
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(parent, &copy);
  // No caller looks at MPI's return codes, whatever handler the application has set.
  MPI_Comm_set_errhandler(copy, MPI_ERRORS_ARE_FATAL);
  return Communicator(copy);
}

Communicator Communicator::split(int colour) const {
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split(comm_, colour, rank_, &part);
  return Communicator(part);
}

Communicator Communicator::node() const {
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split_type(comm_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &part);
  return Communicator(part);
}

void collectively(MPI_Comm comm, const std::function<void()>& work) {
  constexpr int nobody = std::numeric_limits<int>::max();
  int failed_rank = nobody;
  std::string message;
  try {
    work();
  } catch (const std::exception& error) {
    MPI_Comm_rank(comm, &failed_rank);
    message = error.what();
  }
  MPI_Allreduce(MPI_IN_PLACE, &failed_rank, 1, MPI_INT, MPI_MIN, comm);
  if (failed_rank == nobody) return;
  broadcast_text(comm, message, failed_rank);
  throw Error(message);
}

void on_first_rank(MPI_Comm comm, const std::function<void()>& work) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  collectively(comm, [&] {
    if (rank == 0) work();
  });
}

void broadcast_text(MPI_Comm comm, std::string& words, int root) {
  int length = static_cast<int>(words.size());
  MPI_Bcast(&length, 1, MPI_INT, root, comm);
  words.resize(length);
  MPI_Bcast(words.data(), length, MPI_CHAR, root, comm);
}

}  // namespace latke

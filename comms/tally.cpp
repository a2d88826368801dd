#include <latke/comms/tally.hpp>

namespace latke {
namespace {

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature.
void merge_totals(void* from, void* into, int* count, MPI_Datatype* /*type*/) {
  for (int i = 0; i < *count; ++i) static_cast<Total*>(into)[i] += static_cast<Total*>(from)[i];
}

}  // namespace

void merge_over_ranks(std::span<Total> totals, const Communicator& comm) {
  if (comm.size() == 1) return;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(sizeof(Total) / sizeof(std::int64_t), MPI_INT64_T, &type);
  MPI_Type_commit(&type);
  MPI_Op merge = MPI_OP_NULL;
  MPI_Op_create(merge_totals, 1, &merge);
  constexpr std::size_t piece = 1 << 20;
  for (std::size_t done = 0; done < totals.size(); done += piece) {
    const int count = static_cast<int>(std::min(piece, totals.size() - done));
    MPI_Allreduce(MPI_IN_PLACE, &totals[done], count, type, merge, comm.get());
  }
  MPI_Op_free(&merge);
  MPI_Type_free(&type);
}

}  // namespace latke

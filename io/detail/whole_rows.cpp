#include <latke/io/detail/whole_rows.hpp>

#include <latke/core/memory.hpp>

#include <exception>

namespace latke::detail {
namespace {

/// Beyond this, a rank's own part of a row is long enough.
constexpr Index longest_row_bytes = 1 << 20;

struct RowsWorkspace {
  Scratch<char, Kokkos::HostSpace> rows;
};

/// One side of MPI_Alltoallw, in bytes.
struct Shares {
  explicit Shares(int ranks) : counts(ranks, 1), offsets(ranks), types(ranks, MPI_BYTE) {}

  std::vector<int> counts;
  std::vector<int> offsets;
  std::vector<MPI_Datatype> types;
};

Index rows_of(const Box& box) { return box.volume() / box.extent[0]; }

/// The longest box that starts at this row of `whole` and goes on in order, within so many rows.
Box leading_box(const Box& whole, Index row, Index rows) {
  Box box{whole.point(row * whole.extent[0])};
  box.extent[0] = whole.extent[0];
  for (int axis = 1; axis < max_dimensions; ++axis) {
    const int rest = whole.first[axis] + whole.extent[axis] - box.first[axis];
    box.extent[axis] = static_cast<int>(std::min<Index>(rest, rows / rows_of(box)));
    if (box.extent[axis] < whole.extent[axis]) break;
  }
  return box;
}

}  // namespace

WholeRows::WholeRows(const Geometry& geometry, const Transfer& transfer)
    : geometry_(geometry),
      site_bytes_(transfer.site_bytes()),
      along_x_(geometry.comm().split(geometry.comm().rank() / geometry.rank_grid()[0])) {
  const int ranks = along_x_.size();
  const Index row_bytes = geometry.extents()[0] * site_bytes_;
  if (ranks == 1 || transfer.tiled() || row_bytes > longest_row_bytes) return;
  const auto rows = ceil_divide<Index>(rows_of({{}, transfer.piece_extent()}), ranks);
  rows_ = geometry.workspace<RowsWorkspace>().rows.reserve(geometry, "latke::io::rows",
                                                           rows * row_bytes);
}

Index WholeRows::first_row(const Box& piece, int position) const {
  return rows_of(piece) * position / along_x_.size();
}

void WholeRows::trade(const Box& piece, void* sites, Direction direction) const {
  const auto bytes = [&](Index count) { return static_cast<int>(count * site_bytes_); };
  const auto share = [&](int rank) { return first_row(piece, rank + 1) - first_row(piece, rank); };
  const int ranks = along_x_.size();
  Shares own(ranks);
  Shares whole(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    own.offsets[rank] = bytes(first_row(piece, rank) * piece.extent[0]);
    own.counts[rank] = bytes(share(rank) * piece.extent[0]);
    whole.offsets[rank] = bytes(geometry_.first_owned(0, rank));
    MPI_Type_vector(static_cast<int>(share(along_x_.rank())),
                    bytes(geometry_.first_owned(0, rank + 1)) - whole.offsets[rank],
                    bytes(geometry_.extents()[0]), MPI_BYTE, &whole.types[rank]);
    MPI_Type_commit(&whole.types[rank]);
  }
  const auto send = [&](const void* from, const Shares& sent, void* to, const Shares& received) {
    MPI_Alltoallw(from, sent.counts.data(), sent.offsets.data(), sent.types.data(), to,
                  received.counts.data(), received.offsets.data(), received.types.data(),
                  along_x_.get());
  };
  if (direction == Direction::to_rows) {
    send(sites, own, rows_, whole);
  } else {
    send(rows_, whole, sites, own);
  }
  for (MPI_Datatype& type : whole.types) MPI_Type_free(&type);
}

void WholeRows::visit_share(Box piece, const Transfer::Visit& visit) const {
  piece.first[0] = 0;
  piece.extent[0] = geometry_.extents()[0];
  const Index end = first_row(piece, along_x_.rank() + 1);
  char* sites = rows_;
  for (Index row = first_row(piece, along_x_.rank()); row < end;) {
    const Box box = leading_box(piece, row, end - row);
    visit(box, sites);
    sites += box.volume() * site_bytes_;
    row += rows_of(box);
  }
}

void WholeRows::run(const Pass& pass, const Transfer::Visit& visit, Direction direction) const {
  if (rows_ == nullptr) return pass(visit);
  std::exception_ptr failure;
  pass([&](const Box& piece, void* sites) {
    if (direction == Direction::to_rows) trade(piece, sites, direction);
    try {
      if (!failure) visit_share(piece, visit);
    } catch (...) {
      failure = std::current_exception();
    }
    if (direction == Direction::to_pieces) trade(piece, sites, direction);
  });
  if (failure) std::rethrow_exception(failure);
}

void WholeRows::into(const Pass& pass, const Transfer::Visit& fill) const {
  run(pass, fill, Direction::to_pieces);
}

void WholeRows::from(const Pass& pass, const Transfer::Visit& drain) const {
  run(pass, drain, Direction::to_rows);
}

}  // namespace latke::detail

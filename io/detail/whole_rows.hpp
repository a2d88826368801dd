// Ranks that split x own short stretches of a file, which are slow to read and slower to write. So
// they trade the pieces of a Transfer, and each gets a share of the rows, whole.
#pragma once

#include <latke/io/detail/transfer.hpp>

namespace latke::detail {

class WholeRows {
 public:
  /// Takes its argument through this rank's pieces, and fails only if that does.
  using Pass = std::function<void(const Transfer::Visit&)>;

  /// Collective.
  WholeRows(const Geometry& geometry, const Transfer& transfer);

  /// Both are collective. If a visit fails, its rank alone throws, when the pass is over.
  void into(const Pass& pass, const Transfer::Visit& fill) const;
  void from(const Pass& pass, const Transfer::Visit& drain) const;

 private:
  enum class Direction { to_pieces, to_rows };

  void run(const Pass& pass, const Transfer::Visit& visit, Direction direction) const;
  /// The first of a piece's rows that the rank at this position along x gets.
  Index first_row(const Box& piece, int position) const;
  void trade(const Box& piece, void* sites, Direction direction) const;
  void visit_share(Box piece, const Transfer::Visit& visit) const;

  Geometry geometry_;
  Index site_bytes_;
  Communicator along_x_;
  char* rows_ = nullptr;  ///< null if pieces are visited as they are
};

}  // namespace latke::detail

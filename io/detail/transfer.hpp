// Moves sites between a field's layout and the order of files: x fastest, and a site's reals
// together. A rank's sites pass through one buffer of bounded size, a box at a time.
#pragma once

#include <latke/core/field.hpp>

#include <functional>

namespace latke::detail {

class Transfer {
 public:
  /// Gets a box in global coordinates, and the buffer for its sites.
  using Visit = std::function<void(const Box& piece, void* sites)>;

  /// Collective. The buffer's reals have `real_bytes` bytes, whatever the field's have.
  Transfer(const AnyField& field, int real_bytes);

  /// `fill` fills the buffer for each piece. Not collective.
  void into(AnyField& field, const Visit& fill) const;

  /// `drain` finds each piece in the buffer. Not collective.
  void from(const AnyField& field, const Visit& drain) const;

 private:
  void for_each_piece(const Geometry& geometry, const std::function<void(const Box&)>& visit) const;

  int real_bytes_;
  Index piece_sites_;
  Buffer<double, PinnedSpace> buffer_;
};

/// Calls visit(first global site, first site in the piece, sites) for each stretch of a piece that
/// is contiguous in the file.
void for_each_run(const Box& global, const Box& piece,
                  const std::function<void(Index, Index, Index)>& visit);

}  // namespace latke::detail

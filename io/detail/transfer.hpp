// Moves sites between a field's layout and the order of files: x fastest, and a site's reals
// together. A rank's sites pass through buffers of bounded size, a box at a time.
#pragma once

#include <latke/core/field.hpp>

#include <functional>

namespace latke {
class AnyVectorSet;
}

namespace latke::detail {

/// It works in the lattice's work space, so only one exists at a time.
class Transfer {
 public:
  /// Gets a box in global coordinates, and the buffer for its sites.
  using Visit = std::function<void(const Box& piece, void* sites)>;

  /// Collective. The buffer's reals have `real_bytes` bytes, whatever the field's have. Pieces are
  /// as nearly contiguous in the order of files as can be, unless a `tile` gives their extents.
  Transfer(const Geometry& geometry, int reals, int real_bytes, const Coordinates& tile = {});

  Transfer(const AnyField& field, int real_bytes, const Coordinates& tile = {})
      : Transfer(field.geometry(), field.reals(), real_bytes, tile) {}

  /// `fill` fills the buffer for each piece. Not collective.
  void into(AnyField& field, const Visit& fill) const;
  void into(AnyVectorSet& set, int vector, const Visit& fill) const;

  /// `drain` finds each piece in the buffer. Not collective. A tile comes with a margin of one
  /// site below it along each axis, so the field's halo must be fresh.
  void from(const AnyField& field, const Visit& drain) const;
  void from(const AnyVectorSet& set, int vector, const Visit& drain) const;

  Index site_bytes() const { return site_bytes_; }
  /// At most.
  const Coordinates& piece_extent() const { return piece_extent_; }
  bool tiled() const { return tiled_; }

 private:
  Box pieces() const;
  /// In local coordinates.
  Box piece(Index number, bool with_margin) const;

  template <class Sites>
  void run(const Sites& sites, const Visit& visit) const;

  Geometry geometry_;
  int real_bytes_;
  Index site_bytes_;
  bool tiled_;
  Coordinates piece_extent_{};
  double* buffer_;
  Index buffer_words_;
};

/// Calls visit(first global site, first site in the piece, sites) for each stretch of a piece that
/// is contiguous in the file.
void for_each_run(const Box& global, const Box& piece,
                  const std::function<void(Index, Index, Index)>& visit);

}  // namespace latke::detail

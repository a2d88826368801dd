#include <latke/io/detail/transfer.hpp>

#include <latke/core/memory.hpp>
#include <latke/kernels/vector_set.hpp>

namespace latke::detail {
namespace {

/// A buffer stays in the host's caches from one pass to the next.
constexpr Index buffer_bytes = on_gpu ? 1 << 21 : 1 << 20;

/// A GPU works on one while the host works on the other.
constexpr int buffers = on_gpu ? 2 : 1;

struct TransferWorkspace {
  Scratch<double, PinnedSpace> buffer;
};

/// A const `Real` is read, and any other written.
template <class Real, class FileReal>
LATKE_INLINE void move_real(Real& stored, FileReal& in_file) {
  if constexpr (std::is_const_v<Real>) {
    in_file = static_cast<FileReal>(stored);
  } else {
    stored = static_cast<Real>(in_file);
  }
}

template <class Real>
struct FieldSites {
  static constexpr bool is_read = std::is_const_v<Real>;

  FieldData<Real> field;

  LATKE_INLINE int reals() const { return field.reals; }

  LATKE_INLINE AxisOrder order() const { return field.layout.order; }

  LATKE_INLINE Index slot(Coordinates x) const {
    x = order().to_places(x);
    LATKE_UNROLL
    for (int axis = 0; axis < max_dimensions; ++axis) {
      x[axis] = wrap(x[axis], field.layout.period[axis]);
    }
    return field.layout.slot(x);
  }

  LATKE_INLINE Real& at(const Coordinates& x, int real) const {
    return field.at_slot(slot(x))[field.offset(real)];
  }

  template <int Lanes, class FileReal>
  void move_lanes(Real* __restrict__ site, FileReal* __restrict__ in_file, Index pitch) const {
    const Index count = field.reals;
    for (Index c = 0; c < count; ++c) {
      LATKE_UNROLL
      for (int lane = 0; lane < Lanes; ++lane) {
        move_real(site[c * block_lanes<Real> + lane], in_file[lane * pitch + c]);
      }
    }
  }

  /// In the file, the row's sites are `pitch` reals apart.
  template <class FileReal>
  void move_row(Coordinates x, int length, FileReal* in_file, Index pitch) const {
    constexpr int width = pack_width<Real>;
    const int first = std::exchange(x[order().axis_at(0)], 0);
    const Index row = slot(x);
    for (int done = 0; done < length;) {
      const int place = wrap(first + done, field.layout.period[0]);
      const bool whole = first + done >= 0 && (row + place) % width == 0 && done + width <= length;
      FileReal* sites = in_file + done * pitch;
      if (whole) {
        move_lanes<width>(field.at_slot(row + place), sites, pitch);
      } else {
        move_lanes<1>(field.at_slot(row + place), sites, pitch);
      }
      done += whole ? width : 1;
    }
  }
};

/// One complex vector of a set in four dimensions.
template <class Real>
struct MemberSites {
  static constexpr bool is_read = std::is_const_v<Real>;

  Real* data;
  VectorSetLayout layout;

  LATKE_INLINE int reals() const { return 2 * layout.spins * layout.colours; }
  LATKE_INLINE AxisOrder order() const { return {}; }

  LATKE_INLINE Real& at(const Coordinates& x, int real) const {
    const int spin = real / (2 * layout.colours);
    return data[2 * (layout.site_offset(x, 3) + spin * (layout.spin_pitch - layout.colours)) +
                real];
  }

  template <class FileReal>
  void move_row(const Coordinates& x, int length, FileReal* in_file, Index /*pitch*/) const {
    Real* row = data + 2 * layout.site_offset(x, 3);
    for (Index site = 0; site < length; ++site) {
      for (int spin = 0; spin < layout.spins; ++spin) {
        Real* colours = row + 2 * spin * layout.spin_pitch + 6 * site;
        LATKE_UNROLL
        for (int c = 0; c < 6; ++c) move_real(colours[c], *in_file++);
      }
    }
  }
};

template <class Sites, class FileReal>
struct Reorder {
  Sites sites;
  FileReal* buffer;
  Box piece;  ///< in local coordinates

  /// On a GPU an item is one real, so that a warp crosses the bus in one piece. On a CPU it is a
  /// row of the storage.
  LATKE_INLINE void operator()(Index item) const {
#if LATKE_GPU
    const int reals = sites.reals();
    move_real(sites.at(piece.point(item / reals), static_cast<int>(item % reals)), buffer[item]);
#else
    const int axis = sites.order().axis_at(0);
    const Coordinates x = sites.order().point_by_rows(piece, item * row_sites());
    const Index pitch = piece.stride(axis) * sites.reals();
    sites.move_row(x, row_sites(), buffer + piece.number(x) * sites.reals(), pitch);
#endif
  }

  int row_sites() const { return piece.extent[sites.order().axis_at(0)]; }

  void launch() const {
    for_each_index("latke::io::reorder",
                   on_gpu ? piece.volume() * sites.reals() : piece.volume() / row_sites(), *this);
  }
};

}  // namespace

Transfer::Transfer(const Geometry& geometry, int reals, int real_bytes, const Coordinates& tile)
    : geometry_(geometry),
      real_bytes_(real_bytes),
      site_bytes_(Index{reals} * real_bytes),
      tiled_(tile[0] > 0) {
  const Box largest = geometry.largest_local_box();
  Index room = buffer_bytes / site_bytes_;
  Index sites = 1;
  for (int axis = 0; axis < max_dimensions; ++axis) {
    const int extent = largest.extent[axis];
    piece_extent_[axis] =
        static_cast<int>(std::clamp<Index>(tiled_ ? tile[axis] : room, 1, extent));
    sites *= piece_extent_[axis] + (tiled_ && axis < geometry.dimensions() ? 1 : 0);
    room /= extent;
  }
  buffer_words_ = ceil_divide<Index>(sites * site_bytes_, sizeof(double));
  buffer_ = geometry.workspace<TransferWorkspace>().buffer.reserve(geometry, "latke::io::buffer",
                                                                   buffers * buffer_words_);
}

Box Transfer::pieces() const {
  Box pieces;
  for (int axis = 0; axis < max_dimensions; ++axis) {
    pieces.extent[axis] = ceil_divide(geometry_.local_box().extent[axis], piece_extent_[axis]);
  }
  return pieces;
}

Box Transfer::piece(Index number, bool with_margin) const {
  const Coordinates place = pieces().point(number);
  Box own;
  for (int axis = 0; axis < max_dimensions; ++axis) {
    const int margin = with_margin && axis < geometry_.dimensions() ? 1 : 0;
    const int first = place[axis] * piece_extent_[axis];
    own.first[axis] = first - margin;
    own.extent[axis] =
        std::min(piece_extent_[axis], geometry_.local_box().extent[axis] - first) + margin;
  }
  return own;
}

template <class Sites>
void Transfer::run(const Sites& sites, const Visit& visit) const {
  const bool with_margin = Sites::is_read && tiled_;
  const auto buffer = [&](Index number) -> void* {
    return buffer_ + number % buffers * buffer_words_;
  };
  const auto reorder = [&](Index number) {
    const Box own = piece(number, with_margin);
    if (real_bytes_ == sizeof(float)) {
      Reorder<Sites, float>{sites, static_cast<float*>(buffer(number)), own}.launch();
    } else {
      Reorder<Sites, double>{sites, static_cast<double*>(buffer(number)), own}.launch();
    }
  };
  const Index count = pieces().volume();
  // An error may have left a kernel of an earlier transfer running.
  fence();
  for (Index number = 0, reordered = 0; number < count; ++number) {
    if (Sites::is_read) {
      if (reordered == number) reorder(reordered++);
      fence();
      if (buffers > 1 && reordered < count) reorder(reordered++);
    }
    Box global = piece(number, with_margin);
    for (int axis = 0; axis < max_dimensions; ++axis) {
      global.first[axis] += geometry_.local_box().first[axis];
    }
    visit(global, buffer(number));
    if (!Sites::is_read) {
      fence();
      reorder(number);
    }
  }
  fence();
}

void Transfer::into(AnyField& field, const Visit& fill) const {
  with_real(field, [&]<class Real>(Real) { run(FieldSites<Real>{field.write<Real>()}, fill); });
}

void Transfer::from(const AnyField& field, const Visit& drain) const {
  with_real(field,
            [&]<class Real>(Real) { run(FieldSites<const Real>{field.read<Real>()}, drain); });
}

void Transfer::into(AnyVectorSet& set, int vector, const Visit& fill) const {
  with_real(set, [&]<class Real>(Real) {
    run(MemberSites<Real>{set.data<Real>(vector), set.layout()}, fill);
  });
}

void Transfer::from(const AnyVectorSet& set, int vector, const Visit& drain) const {
  with_real(set, [&]<class Real>(Real) {
    run(MemberSites<const Real>{set.data<Real>(vector), set.layout()}, drain);
  });
}

void for_each_run(const Box& global, const Box& piece,
                  const std::function<void(Index, Index, Index)>& visit) {
  Index length = piece.extent[0];
  for (int axis = 1; axis < max_dimensions && piece.extent[axis - 1] == global.extent[axis - 1];
       ++axis) {
    length *= piece.extent[axis];
  }
  for (Index first = 0; first < piece.volume(); first += length) {
    visit(global.number(piece.point(first)), first, length);
  }
}

}  // namespace latke::detail

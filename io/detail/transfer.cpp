#include <latke/io/detail/transfer.hpp>

#include <latke/core/memory.hpp>

namespace latke::detail {
namespace {

/// A CPU's buffer stays in its caches from one pass to the next.
constexpr Index buffer_bytes = on_gpu ? 1 << 23 : 1 << 20;

template <class Real, class FileReal>
struct Reorder {
  FieldData<Real> field;  ///< read if `Real` is const, else written
  FileReal* sites;
  Box piece;  ///< in local coordinates

  LATKE_INLINE void move(Real& stored, FileReal& in_file) const {
    if constexpr (std::is_const_v<Real>) {
      in_file = static_cast<FileReal>(stored);
    } else {
      stored = static_cast<Real>(in_file);
    }
  }

  /// On a GPU an item is one real, so that a warp crosses the bus in one piece. On a CPU it is a
  /// row along x.
  LATKE_INLINE void operator()(Index item) const {
    if constexpr (on_gpu) {
      const int component = static_cast<int>(item % field.reals);
      move(field.at_site(piece.point(item / field.reals))[field.offset(component)], sites[item]);
    } else {
      const Index first = item * piece.extent[0];
      const Index slot = field.layout.slot(piece.point(first));
      FileReal* in_file = sites + first * field.reals;
      for (int x = 0; x < piece.extent[0]; ++x) {
        Real* site = field.at_slot(slot + x);
        for (int c = 0; c < field.reals; ++c) move(site[field.offset(c)], *in_file++);
      }
    }
  }
};

template <class Real>
void reorder(const Geometry& geometry, const FieldData<Real>& field, void* sites, int real_bytes,
             Box piece) {
  for (int axis = 0; axis < max_dimensions; ++axis) {
    piece.first[axis] -= geometry.local_box().first[axis];
  }
  const Index items = on_gpu ? piece.volume() * field.reals : piece.volume() / piece.extent[0];
  const auto run = [&]<class FileReal>(FileReal* reals) {
    for_each_index("latke::io::reorder", items, Reorder<Real, FileReal>{field, reals, piece});
  };
  if (real_bytes == sizeof(float)) {
    run(static_cast<float*>(sites));
  } else {
    run(static_cast<double*>(sites));
  }
  fence();
}

}  // namespace

Transfer::Transfer(const AnyField& field, int real_bytes) : real_bytes_(real_bytes) {
  const Index site_bytes = Index{field.reals()} * real_bytes;
  piece_sites_ =
      std::clamp<Index>(buffer_bytes / site_bytes, 1, field.geometry().local_box().volume());
  buffer_ =
      allocate<double, PinnedSpace>(field.geometry(), "latke::io::buffer",
                                    ceil_divide<Index>(piece_sites_ * site_bytes, sizeof(double)));
}

void Transfer::for_each_piece(const Geometry& geometry,
                              const std::function<void(const Box&)>& visit) const {
  const Box& local = geometry.local_box();
  Coordinates size{};
  Box pieces;
  Index room = piece_sites_;
  for (int axis = 0; axis < max_dimensions; ++axis) {
    size[axis] = static_cast<int>(std::clamp<Index>(room, 1, local.extent[axis]));
    pieces.extent[axis] = ceil_divide(local.extent[axis], size[axis]);
    room /= local.extent[axis];
  }
  for (Index number = 0; number < pieces.volume(); ++number) {
    const Coordinates place = pieces.point(number);
    Box piece;
    for (int axis = 0; axis < max_dimensions; ++axis) {
      piece.first[axis] = local.first[axis] + place[axis] * size[axis];
      piece.extent[axis] = std::min(size[axis], local.extent[axis] - place[axis] * size[axis]);
    }
    visit(piece);
  }
}

void Transfer::into(AnyField& field, const Visit& fill) const {
  with_real(field, [&]<class Real>(Real) {
    const FieldData<Real> data = field.write<Real>();
    for_each_piece(field.geometry(), [&](const Box& piece) {
      fill(piece, buffer_.data());
      reorder(field.geometry(), data, buffer_.data(), real_bytes_, piece);
    });
  });
}

void Transfer::from(const AnyField& field, const Visit& drain) const {
  with_real(field, [&]<class Real>(Real) {
    for_each_piece(field.geometry(), [&](const Box& piece) {
      reorder(field.geometry(), field.read<Real>(), buffer_.data(), real_bytes_, piece);
      drain(piece, buffer_.data());
    });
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

#include <latke/io/arrays.hpp>

#include <latke/io/detail/transfer.hpp>

namespace latke {
namespace {

/// An application's array, seen as the field's sites. A const `Real` is read, and any other
/// written.
template <class Real>
struct ArraySites {
  Real* data;
  Index stride;
  Box local;
  Index even_sites;  ///< negative in lexicographic order
  int reals;         ///< of the field's site
  bool ten_reals;

  LATKE_INLINE static int parity_of(const Coordinates& x) {
    return (x[0] ^ x[1] ^ x[2] ^ x[3] ^ x[4]) & 1;
  }

  /// Of the site with this number in the local box. Only the lowest bit of `parity` counts.
  LATKE_INLINE Index offset(Index number, int parity) const {
    return stride * (even_sites < 0 ? number : (number >> 1) + (parity & 1) * even_sites);
  }

  /// Moves the field's real `c` of a site, which is `own(c)`.
  template <class Own>
  LATKE_INLINE static void move(Real* at, int c, bool ten_reals, const Own& own) {
    using FieldReal = std::remove_cvref_t<decltype(own(c))>;
    Real* place = at + (ten_reals ? c + c / 8 * 2 : c);
    if constexpr (std::is_const_v<Real>) {
      const Real* diagonal = place - c % 2;
      const bool traced = ten_reals && c % 8 >= 6;
      const Real trace = traced ? diagonal[0] + diagonal[1] + diagonal[2] : 0;
      own(c) = static_cast<FieldReal>(traced ? *place - trace / 3 : *place);
    } else {
      *place = static_cast<Real>(own(c));
      if (!ten_reals || c % 8 != 7) return;
      place[1] = -(static_cast<Real>(own(c - 1)) + *place);
      place[2] = 0;
    }
  }

  /// On the host, moves a box of sites in global coordinates. It extends along `axis`, and in rows
  /// along `across`. own(row, site in the row, c, reals) is one of the field's reals.
  template <class Own>
  __attribute__((flatten)) void move_rows(const Box& box, int axis, int across,
                                          const Own& own) const {
    const Index corner = local.number(box.first);
    const int parity = parity_of(box.first);
    const Index pitch = local.stride(axis);
    const Index row_pitch = local.stride(across);
    // In either order, every second site of a row is equally far on.
    const Index step = offset(2 * pitch, 0);
    const auto move_sites = [&](int count, bool ten) {
      for (int row = 0; row < box.extent[across]; ++row) {
        const Index number = corner + row * row_pitch;
        const std::array first{offset(number, parity + row),
                               offset(number + pitch, parity + row + 1)};
        for (int site = 0; site < box.extent[axis]; ++site) {
          Real* at = data + first[site & 1] + (site >> 1) * step;
          const auto of_site = [&](int c) -> auto& { return own(row, site, c, count); };
          for (int c = 0; c < count; ++c) move(at, c, ten, of_site);
        }
      }
    };
    // Constants give each case code of its own.
    if (ten_reals) return move_sites(32, true);
    if (reals == 1) return move_sites(1, false);
    move_sites(reals, false);
  }
};

/// Cuts a box into tiles of whole rows, or of part of a long one, for the host's threads.
struct Tiles {
  static constexpr int most_sites = 1024;

  Box box;
  int axis;
  int across = axis == 0 ? 1 : 0;
  int rows = std::max(1, most_sites / box.extent[axis]);

  Box grid() const {
    Box tiles{{}, box.extent};
    tiles.extent[axis] = ceil_divide(box.extent[axis], int{most_sites});
    tiles.extent[across] = ceil_divide(box.extent[across], rows);
    return tiles;
  }

  Box operator[](Index number) const {
    Box tile{grid().point(number)};
    for (int n = 0; n < max_dimensions; ++n) {
      const int size = n == axis ? most_sites : n == across ? rows : 1;
      tile.extent[n] = std::min(size, box.extent[n] - tile.first[n] * size);
      tile.first[n] = box.first[n] + tile.first[n] * size;
    }
    return tile;
  }
};

/// For arrays that kernels can reach. A GPU's item is one real, and a CPU's a tile.
template <class Real, class FieldReal>
struct CopyArray {
  ArraySites<Real> array;
  FieldData<FieldReal> field;

  LATKE_INLINE Coordinates in_field(Coordinates x) const {
    LATKE_UNROLL
    for (int axis = 0; axis < max_dimensions; ++axis) x[axis] -= array.local.first[axis];
    return field.layout.order.to_places(x);
  }

#if LATKE_GPU
  Index items() const { return array.local.volume() * array.reals; }

  LATKE_INLINE void operator()(Index item) const {
    const Index number = item / array.reals;
    const Coordinates x = array.local.point(number);
    FieldReal* site = field.at_stored(in_field(x));
    array.move(array.data + array.offset(number, array.parity_of(x)),
               static_cast<int>(item % array.reals), array.ten_reals,
               [&](int c) -> FieldReal& { return site[field.offset(c)]; });
  }
#else
  Tiles tiles{array.local, field.layout.order.axis_at(0)};

  Index items() const { return tiles.grid().volume(); }

  void operator()(Index item) const {
    const Box tile = tiles[item];
    const Index corner = field.layout.slot(in_field(tile.first));
    const Index pitch = field.layout.stride[field.layout.order.place_of(tiles.across)];
    array.move_rows(tile, tiles.axis, tiles.across,
                    [&](int row, int site, int c, int reals) -> FieldReal& {
                      return field.data[slot_offset<FieldReal>(corner + row * pitch + site, reals) +
                                        component_offset<FieldReal>(c, reals)];
                    });
  }
#endif
};

/// Moves a piece between an array on the host and a buffer in the order of files.
template <class Real>
void copy_piece(const ArraySites<Real>& array, const Box& piece, void* buffer) {
  using Plain = std::remove_const_t<Real>;
  const Tiles tiles{piece, 0};
  const auto copy_tile = [&](Index number) {
    const Box tile = tiles[number];
    Plain* corner = static_cast<Plain*>(buffer) + piece.number(tile.first) * array.reals;
    array.move_rows(tile, tiles.axis, tiles.across,
                    [&](Index row, int site, int c, int reals) -> Plain& {
                      return corner[(row * piece.extent[0] + site) * reals + c];
                    });
  };
  using Host = Kokkos::DefaultHostExecutionSpace;
  Kokkos::parallel_for("latke::io::copy_piece", Kokkos::RangePolicy<Host>(0, tiles.grid().volume()),
                       copy_tile);
  Host().fence();
}

template <class Real>
ArraySites<Real> array_sites(Real* data, const AnyField& field, const ArrayLayout& layout,
                             bool ten_reals) {
  const std::size_t least = sizeof(Real) * (ten_reals ? 40 : field.reals());
  const std::size_t bytes = layout.site_bytes == 0 ? least : layout.site_bytes;
  collectively(field.geometry().comm().get(), [&] {
    if (data == nullptr) throw Error("the array is a null pointer");
    if (bytes >= least && bytes % sizeof(Real) == 0) return;
    throw Error("the array's sites are ", bytes, " bytes apart, but hold ", least / sizeof(Real),
                " reals of ", sizeof(Real));
  });
  const Box& local = field.geometry().local_box();
  const Index even_sites = (local.volume() + 1 - ArraySites<Real>::parity_of(local.first)) / 2;
  return {data,          static_cast<Index>(bytes / sizeof(Real)),
          local,         layout.order == SiteOrder::even_odd ? even_sites : -1,
          field.reals(), ten_reals};
}

template <class Real, class AnyOrConstField>
void copy_array(Real* data, AnyOrConstField& field, const ArrayLayout& layout, bool ten_reals) {
  constexpr bool into_field = std::is_const_v<Real>;
  const Region region(into_field ? "latke::copy_from_array" : "latke::copy_to_array");
  const ArraySites<Real> array = array_sites(data, field, layout, ten_reals);
  if (on_gpu && layout.memory == Memory::host) {
    const detail::Transfer transfer(field, sizeof(Real));
    const auto visit = [&](const Box& piece, void* buffer) { copy_piece(array, piece, buffer); };
    if constexpr (into_field) {
      return transfer.into(field, visit);
    } else {
      return transfer.from(field, visit);
    }
  }
  const auto launch = [&]<class FieldReal>(const FieldData<FieldReal>& own) {
    const CopyArray<Real, FieldReal> kernel{array, own};
    for_each_index("latke::io::copy_array", kernel.items(), kernel);
  };
  with_real(field, [&]<class FieldReal>(FieldReal) {
    if constexpr (into_field) {
      launch(field.template write<FieldReal>());
    } else {
      launch(field.template read<FieldReal>());
    }
  });
  fence();
}

}  // namespace

template <std::floating_point Real>
void copy_from_array(AnyField& field, const Real* array, const ArrayLayout& layout) {
  copy_array(array, field, layout, false);
}

template <std::floating_point Real>
void copy_to_array(Real* array, const AnyField& field, const ArrayLayout& layout) {
  copy_array(array, field, layout, false);
}

template <class FieldReal, std::floating_point Real>
void copy_from_array(MomentumField<FieldReal>& momenta, const Real* array,
                     const ArrayLayout& layout) {
  copy_array<const Real, AnyField>(array, momenta, layout, true);
}

template <std::floating_point Real, class FieldReal>
void copy_to_array(Real* array, const MomentumField<FieldReal>& momenta,
                   const ArrayLayout& layout) {
  copy_array<Real, const AnyField>(array, momenta, layout, true);
}

#define LATKE_INSTANTIATE(Real)                                                           \
  template void copy_from_array(AnyField&, const Real*, const ArrayLayout&);              \
  template void copy_to_array(Real*, const AnyField&, const ArrayLayout&);                \
  template void copy_from_array(MomentumField<float>&, const Real*, const ArrayLayout&);  \
  template void copy_from_array(MomentumField<double>&, const Real*, const ArrayLayout&); \
  template void copy_to_array(Real*, const MomentumField<float>&, const ArrayLayout&);    \
  template void copy_to_array(Real*, const MomentumField<double>&, const ArrayLayout&);
LATKE_INSTANTIATE(float)
LATKE_INSTANTIATE(double)
#undef LATKE_INSTANTIATE

}  // namespace latke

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

  /// `x` is global.
  LATKE_INLINE Index offset(const Coordinates& x) const {
    const Index number = local.number(x);
    if (even_sites < 0) return number * stride;
    const bool odd = ((x[0] ^ x[1] ^ x[2] ^ x[3] ^ x[4]) & 1) != 0;
    return (number / 2 + (odd ? even_sites : 0)) * stride;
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

  /// On the host, moves so many sites from `x` on along an axis. own(site, c, reals) is one of the
  /// field's reals.
  template <class Own>
  __attribute__((flatten)) void move_row(Coordinates x, int axis, int length,
                                         const Own& own) const {
    // In either order, every second site is equally far on.
    std::array<Index, 3> first{};
    for (Index& at : first) {
      at = offset(x);
      ++x[axis];
    }
    const auto move_sites = [&](int count, bool ten) {
      for (int site = 0; site < length; ++site) {
        Real* at = data + first[site & 1] + (site >> 1) * (first[2] - first[0]);
        const auto of_site = [&](int c) -> auto& { return own(site, c, count); };
        for (int c = 0; c < count; ++c) move(at, c, ten, of_site);
      }
    };
    // Constants give each case code of its own.
    if (ten_reals) return move_sites(32, true);
    if (reals == 1) return move_sites(1, false);
    move_sites(reals, false);
  }
};

/// For arrays that kernels can reach. A GPU's item is one real, and a CPU's a stretch of a row of
/// the storage.
template <class Real, class FieldReal>
struct CopyArray {
  ArraySites<Real> array;
  FieldData<FieldReal> field;

  LATKE_INLINE Coordinates global(Coordinates x) const {
    LATKE_UNROLL
    for (int axis = 0; axis < max_dimensions; ++axis) x[axis] += array.local.first[axis];
    return x;
  }

#if LATKE_GPU
  Index items() const { return array.local.volume() * array.reals; }

  LATKE_INLINE void operator()(Index item) const {
    const Coordinates x = Box{{}, array.local.extent}.point(item / array.reals);
    FieldReal* site = field.at_site(x);
    array.move(array.data + array.offset(global(x)), static_cast<int>(item % array.reals),
               array.ten_reals, [&](int c) -> FieldReal& { return site[field.offset(c)]; });
  }
#else
  static constexpr int stretch = 1024;

  int row_axis() const { return field.layout.order.axis_at(0); }

  Box stretches() const {
    Box box{{}, array.local.extent};
    box.extent[row_axis()] = ceil_divide(box.extent[row_axis()], stretch);
    return box;
  }

  Index items() const { return stretches().volume(); }

  void operator()(Index item) const {
    const int axis = row_axis();
    Coordinates x = field.layout.order.point_by_rows(stretches(), item);
    x[axis] *= stretch;
    const Index slot = field.layout.slot(field.layout.order.to_places(x));
    array.move_row(global(x), axis, std::min(stretch, array.local.extent[axis] - x[axis]),
                   [&](int site, int c, int reals) -> FieldReal& {
                     return field.data[slot_offset<FieldReal>(slot + site, reals) +
                                       component_offset<FieldReal>(c, reals)];
                   });
  }
#endif
};

/// Moves a piece between an array on the host and a buffer in the order of files.
template <class Real>
void copy_piece(const ArraySites<Real>& array, const Box& piece, void* buffer) {
  using Plain = std::remove_const_t<Real>;
  const auto copy_row = [&](Index row) {
    const Index first = row * piece.extent[0];
    array.move_row(piece.point(first), 0, piece.extent[0],
                   [&](int site, int c, int reals) -> Plain& {
                     return static_cast<Plain*>(buffer)[(first + site) * reals + c];
                   });
  };
  using Host = Kokkos::DefaultHostExecutionSpace;
  Kokkos::parallel_for("latke::io::copy_piece",
                       Kokkos::RangePolicy<Host>(0, piece.volume() / piece.extent[0]), copy_row);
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
  int first_parity = 0;
  for (const int x : local.first) first_parity ^= x & 1;
  const Index even_sites = (local.volume() + 1 - first_parity) / 2;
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

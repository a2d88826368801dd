// The products pass from rank to rank along t, so that their order is that of a single rank.
#include <latke/kernels/gauge/observables.hpp>

#include <latke/core/memory.hpp>
#include <latke/kernels/detail/reducer.hpp>
#include <latke/kernels/gauge/detail/link_loop.hpp>

namespace latke {
namespace {

template <class Real>
struct Lines {
  Scratch<Matrix<Real>, PinnedSpace> products;
};

/// Extends the product at each pack of a time slice. The last rank sums their traces.
template <class Real, int Rows>
struct ExtendLines {
  using T = Pack<Real>;

  FieldData<const Real> links;
  Real* products;
  bool first;
  bool last;

  LATKE_INLINE void operator()(int /*group*/, const detail::Items& packs,
                               std::array<detail::Accumulator, 2>& sums) const {
    for (Index pack = packs.first; pack < packs.end; pack += packs.step) {
      const Index slot = links.layout.pack_slot(pack);
      const Index passed = slot_offset<Real>(pack * width_of<T>, 18);
      Matrix<T> line = first ? identity<T>() : load_components<Matrix<T>, T>(products + passed);
      for (int t = 0; t < links.layout.extent[3]; ++t) {
        const Real* site = links.at_slot(slot + t * links.layout.stride[3]);
        detail::prefetch_link<Link<T, Rows>>(site, 3);
        line = line * full_matrix(detail::load_link<Link<T, Rows>>(site, 3));
      }
      if (last) {
        detail::add_sites(sums[0], trace(line).re, links.layout.pack_sites(pack));
        detail::add_sites(sums[1], trace(line).im, links.layout.pack_sites(pack));
      } else {
        store_components<T>(products + passed, line);
      }
    }
  }
};

template <class Real>
Index slice_slots(const Geometry& geometry, Box box) {
  int& row = box.extent[geometry.axis_order().axis_at(0)];
  row = round_up(row, pack_width<Real>);
  return round_up<Index>(box.volume() / box.extent[3], block_lanes<Real>);
}

}  // namespace

template <class Real, int Rows>
Complex<double> polyakov_loop(const GaugeField<Real, Rows>& links) {
  const Region region("latke::polyakov_loop");
  const Geometry& geometry = links.geometry();
  const int position = geometry.grid_position()[3];
  const int ranks = geometry.rank_grid()[3];
  const int rank = geometry.comm().rank();
  const int to_next = geometry.comm().size() / ranks;
  const Index count = slice_slots<Real>(geometry, geometry.local_box());
  Matrix<Real>* products = geometry.workspace<Lines<Real>>().products.reserve(
      geometry, "latke::polyakov_loop",
      ranks > 1 ? slice_slots<Real>(geometry, geometry.largest_local_box()) : 0);
  detail::Reducer reducer(geometry, 2);

  const auto in_pieces = [&](const auto& transfer) {
    constexpr Index piece = 1 << 22;
    for (Index done = 0; done < count; done += piece) {
      transfer(products + done,
               static_cast<int>(std::min(piece, count - done) * sizeof(*products)));
    }
  };
  if (position > 0) {
    in_pieces([&](void* to, int bytes) {
      MPI_Recv(to, bytes, MPI_BYTE, rank - to_next, 1, geometry.comm().get(), MPI_STATUS_IGNORE);
    });
  }
  const ExtendLines<Real, Rows> kernel{links.template read<Real>(),
                                       reinterpret_cast<Real*>(products), position == 0,
                                       position == ranks - 1};
  reducer.launch<detail::Teams<128, 3, 1>>(
      "latke::polyakov_loop", std::array<Operation, 2>{},
      links.layout().pack_box().volume() / links.layout().extent[3], kernel);
  if (position < ranks - 1) {
    fence();
    in_pieces([&](const void* from, int bytes) {
      MPI_Send(from, bytes, MPI_BYTE, rank + to_next, 1, geometry.comm().get());
    });
  }
  const std::array<double, 2> sums = reducer.sums<2>();
  const Index lines = geometry.volume() / geometry.extents()[3];
  return {sums[0] / static_cast<double>(3 * lines), sums[1] / static_cast<double>(3 * lines)};
}

#define LATKE_INSTANTIATE(Real, Rows) \
  template Complex<double> polyakov_loop(const GaugeField<Real, Rows>&);
LATKE_FOR_GAUGE_FIELDS(LATKE_INSTANTIATE)
#undef LATKE_INSTANTIATE

}  // namespace latke

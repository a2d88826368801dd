#include <latke/kernels/spatial_sum.hpp>

#include <latke/kernels/detail/slice_products.hpp>

namespace latke {
namespace {

/// For copies of fields. A CPU's stays in the caches until GEMM reads it.
constexpr Index piece_bytes = on_gpu ? Index{1} << 30 : Index{1} << 23;

template <class Real>
struct PieceWorkspace {
  Scratch<Complex<Real>> numbers;
  Scratch<FieldData<const Real>> fields;
};

/// Some sites of some slices of all the fields, stored as [slice][field][number][site].
template <class Real>
struct CopyPiece {
  const FieldData<const Real>* fields;
  Complex<Real>* piece;
  int count;
  bool complex;
  Index pitch;
  Box slice;  ///< in the order of storage, as the sites are
  int time_place;
  int first_slice;
  Index first_site;  ///< of the piece, in a slice
  Index sites;       ///< of the piece, in one slice

  LATKE_INLINE void operator()(Index item) const {
    const auto row = static_cast<unsigned>(static_cast<std::uint64_t>(item) / sites);
    const Index site = item - row * sites;
    const FieldData<const Real>& field = fields[row % count];
    const Layout& layout = field.layout;
    const Index slice_step = layout.stride[time_place];
    const bool in_order = layout.gapless() && slice_step == slice.volume();
    const Real* from =
        field.at_slot((first_slice + row / count) * slice_step +
                      (in_order ? first_site + site : layout.slot(slice.point(first_site + site))));
    auto* to = reinterpret_cast<detail::Word<Real>*>(piece + row * pitch + site);
    const int reals = field.reals;
    if (!complex) {
      for (int c = 0; c < reals; ++c) to[c * sites] = {from[field.offset(c)], 0};
      return;
    }
    // Several loads are in flight before the first store.
    constexpr int together = 6;
    for (int first = 0; first < reals / 2; first += together) {
      std::array<Complex<Real>, together> held{};
      LATKE_UNROLL
      for (int i = 0; i < together; ++i) {
        const Real* at = from + 2 * (first + i) * block_lanes<Real>;
        if (first + i < reals / 2) held[i] = load_components<Complex<Real>, Real>(at);
      }
      LATKE_UNROLL
      for (int i = 0; i < together; ++i) {
        if (first + i < reals / 2) to[(first + i) * sites] = {held[i].re, held[i].im};
      }
    }
  }
};

template <class Real>
void sum_sets(SliceMatrices& result, const AnyVectorSet& left, const AnyVectorSet& right,
              Conjugate conjugate) {
  const Geometry& geometry = left.geometry();
  const auto operand = [](const AnyVectorSet& set) {
    return detail::GemmOperand<Real>{reinterpret_cast<const Complex<Real>*>(set.data<Real>()),
                                     set.size(), set.layout().pitch(), set.layout().slice_stride};
  };
  const int slices = geometry.local_box().extent[geometry.dimensions() - 1];
  const Index length = left.layout().pitch();
  detail::SliceProducts<Real> products(geometry, left.size(), right.size(), conjugate, slices,
                                       length);
  products.clear();
  products.add(operand(left), operand(right), 0, slices, length);
  products.finish(result);
}

template <class Real>
const FieldData<const Real>* upload_fields(const std::vector<const AnyField*>& fields) {
  using Data = FieldData<const Real>;
  const Geometry& geometry = fields[0]->geometry();
  std::vector<Data> table;
  table.reserve(fields.size());
  for (const AnyField* field : fields) table.push_back(field->read<Real>());
  Data* on_device = geometry.workspace<PieceWorkspace<Real>>().fields.reserve(
      geometry, "latke::spatial_sum::fields", static_cast<Index>(table.size()));
  Kokkos::deep_copy(Buffer<Data>(on_device, table.size()),
                    Buffer<Data, Kokkos::HostSpace>(table.data(), table.size()));
  return on_device;
}

/// The first `rows` of `fields` are the left ones.
template <class Real>
void sum_fields(SliceMatrices& result, const std::vector<const AnyField*>& fields, int rows,
                Conjugate conjugate) {
  const Geometry& geometry = fields[0]->geometry();
  const int count = static_cast<int>(fields.size());
  const bool complex = fields[0]->format().complex;
  const int numbers = fields[0]->reals() / (complex ? 2 : 1);
  const int time_place = geometry.axis_order().place_of(geometry.dimensions() - 1);
  Box one_slice{{}, fields[0]->layout().extent};
  const int all_slices = std::exchange(one_slice.extent[time_place], 1);
  const Index slice_sites = one_slice.volume();
  const Index site_bytes = Index{count} * numbers * static_cast<Index>(sizeof(Complex<Real>));
  const auto [sites, slices] =
      detail::cut_slices(slice_sites, all_slices, piece_bytes / site_bytes, 32);
  const Index pitch = detail::gemm_pitch(sites * numbers);

  Complex<Real>* piece = geometry.workspace<PieceWorkspace<Real>>().numbers.reserve(
      geometry, "latke::spatial_sum::piece", most_on_any_rank(geometry, pitch * count * slices));
  const FieldData<const Real>* table = upload_fields<Real>(fields);
  detail::SliceProducts<Real> products(geometry, rows, count - rows, conjugate, slices,
                                       std::min(sites, slice_sites) * numbers);
  const detail::GemmOperand<Real> left{piece, rows, pitch, pitch * count};
  const detail::GemmOperand<Real> right{piece + rows * pitch, count - rows, pitch, pitch * count};
  products.clear();
  for (int slice = 0; slice < all_slices; slice += slices) {
    const int own_slices = std::min(slices, all_slices - slice);
    for (Index site = 0; site < slice_sites; site += sites) {
      const Index own_sites = std::min(sites, slice_sites - site);
      for_each_index("latke::spatial_sum::copy", own_sites * count * own_slices,
                     CopyPiece<Real>{table, piece, count, complex, pitch, one_slice, time_place,
                                     slice, site, own_sites});
      products.add(left, right, slice, own_slices, own_sites * numbers);
    }
  }
  products.finish(result);
}

}  // namespace

void SliceMatrices::resize(const Geometry& geometry, int rows, int columns) {
  detail::check_result_size(geometry, rows, columns);
  slices_ = 0;
  numbers_.reserve(geometry, "latke::SliceMatrices",
                   Index{geometry.extents().back()} * rows * columns);
  slices_ = geometry.extents().back();
  rows_ = rows;
  columns_ = columns;
}

void spatial_sum(SliceMatrices& result, const AnyVectorSet& left, const AnyVectorSet& right,
                 Conjugate conjugate) {
  const Region region("latke::spatial_sum");
  detail::require_matching(left, right, "spatial_sum");
  const bool single = left.format().real_bytes == sizeof(float);
  (single ? sum_sets<float> : sum_sets<double>)(result, left, right, conjugate);
}

void spatial_sum(SliceMatrices& result, std::span<const AnyField* const> left,
                 std::span<const AnyField* const> right, Conjugate conjugate) {
  const Region region("latke::spatial_sum");
  for (const std::size_t size : {left.size(), right.size()}) {
    if (size < 1 || size > AnyVectorSet::max_size) {
      throw Error("spatial_sum: ", size, " fields on a side are outside the limit of 1 to ",
                  AnyVectorSet::max_size);
    }
  }
  std::vector<const AnyField*> fields(left.begin(), left.end());
  fields.insert(fields.end(), right.begin(), right.end());
  for (const AnyField* field : fields) detail::require_matching(*fields[0], *field, "spatial_sum");
  with_real(*fields[0], [&]<class Real>(Real) {
    sum_fields<Real>(result, fields, static_cast<int>(left.size()), conjugate);
  });
}

}  // namespace latke

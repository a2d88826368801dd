#include <latke/kernels/detail/slice_products.hpp>

#include <latke/kernels/detail/reducer.hpp>

namespace latke::detail {
namespace {

struct ProductWorkspace {
  Scratch<double> products;
  Scratch<Complex<double>> totals;
};

struct TimeRanks {
  explicit TimeRanks(const Geometry& geometry)
      : position(geometry.grid_position()[geometry.dimensions() - 1]),
        same_time(geometry.comm().split(position)),
        same_space(geometry.comm().split(same_time.rank())) {}

  int position;
  Communicator same_time;
  Communicator same_space;
};

int local_slices(const Geometry& geometry) {
  return geometry.local_box().extent[geometry.dimensions() - 1];
}

template <class Real>
int choose_chunk_length(int rows, int columns, int slices, Index length) {
  constexpr Index shortest = 256;
  constexpr Index longest = sizeof(Real) == sizeof(float) ? 4096 : max_gemm_length;
  const Index tiles = on_gpu ? Index{ceil_divide(rows, 64)} * ceil_divide(columns, 32) : 1;
  // A GPU's large tiles in single precision need several waves to balance.
  const Index tasks =
      Reducer::concurrent_tasks(on_gpu && sizeof(Real) == sizeof(float) && tiles > 2 ? 48 : 16);
  const Index wanted = std::max(ceil_divide(tasks, slices * tiles), ceil_divide(length, longest));
  // A count that divides the length leaves no remainder for a further, small GEMM.
  for (Index chunks = wanted; chunks <= 2 * wanted && length / chunks >= shortest; ++chunks) {
    if (length % (chunks * 16) == 0) return static_cast<int>(length / chunks);
  }
  return static_cast<int>(std::min(length, std::max(shortest, length / wanted / 16 * 16)));
}

template <class Real>
void add_products(const GemmBatch<Real>& batch, Complex<double> weight, Complex<double>* totals) {
  const Index size = Index{batch.left.vectors} * batch.right.vectors;
  const Index first_slice = batch.first_job / batch.chunks;
  const Index slices = (batch.first_job + batch.jobs - 1) / batch.chunks - first_slice + 1;
  for_each_index(
      "latke::spatial_sum::add", slices * size, KOKKOS_LAMBDA(Index item) {
        const Index slice = first_slice + item / size;
        const Index element = item % size;
        const Index first = slice * batch.chunks - batch.first_job;
        const Index end = std::min<Index>(first + batch.chunks, batch.jobs);
        Complex<double> sum{};
        for (Index index = std::max<Index>(first, 0); index < end; ++index) {
          const Complex<Real> term = batch.product(index)[element];
          sum = sum + Complex<double>{term.re, term.im};
        }
        const Index i = element % batch.left.vectors;
        const Index j = element / batch.left.vectors;
        Complex<double>& total = totals[slice * size + i * batch.right.vectors + j];
        // Zero times an infinite part would be NaN.
        total = total + (weight.re == 1 ? sum : weight * sum);
      });
}

/// Calls send(doubles, count) in pieces, which bound the buffers that MPI takes.
template <class Send>
void in_pieces(Complex<double>* numbers, Index count, const Send& send) {
  constexpr Index piece = 1 << 18;
  for (Index done = 0; done < count; done += piece) {
    send(numbers + done, 2 * static_cast<int>(std::min(piece, count - done)));
  }
}

std::span<Complex<double>> own_slices(const Geometry& geometry, const SliceMatrices& result) {
  const Index size = Index{result.rows()} * result.columns();
  return {result.data() + geometry.local_box().first[geometry.dimensions() - 1] * size,
          static_cast<std::size_t>(local_slices(geometry) * size)};
}

}  // namespace

void check_result_size(const Geometry& geometry, int rows, int columns) {
  if (1.0 * rows * columns * geometry.extents().back() > 0x1p36) {
    throw Error("the result of an all-to-all sum would have more than 2^36 numbers");
  }
}

Piece cut_slices(Index slice_sites, int slices, Index room, Index unit) {
  room = std::max(room / unit * unit, unit);
  const Index sites = round_up(ceil_divide(slice_sites, ceil_divide(slice_sites, room)), unit);
  return {sites,
          static_cast<int>(ceil_divide<Index>(slices, ceil_divide<Index>(slices, room / sites)))};
}

void share_slices(const Geometry& geometry, SliceMatrices& result) {
  fence();
  if (geometry.comm().size() == 1) return;
  auto& ranks = geometry.workspace<std::unique_ptr<TimeRanks>>();
  if (!ranks) ranks = std::make_unique<TimeRanks>(geometry);
  const std::span<Complex<double>> own = own_slices(geometry, result);
  in_pieces(own.data(), std::ssize(own), [&](void* doubles, int n) {
    MPI_Allreduce(MPI_IN_PLACE, doubles, n, MPI_DOUBLE, MPI_SUM, ranks->same_time.get());
  });
  const int time = geometry.dimensions() - 1;
  const Index size = Index{result.rows()} * result.columns();
  for (int owner = 0; owner < ranks->same_space.size(); ++owner) {
    const Index first = geometry.first_owned(time, owner) * size;
    in_pieces(result.data() + first, geometry.first_owned(time, owner + 1) * size - first,
              [&](void* doubles, int n) {
                MPI_Bcast(doubles, n, MPI_DOUBLE, owner, ranks->same_space.get());
              });
  }
}

template <class Real>
SliceProducts<Real>::SliceProducts(const Geometry& geometry, int rows, int columns,
                                   Conjugate conjugate, int slices, Index length,
                                   Index product_bytes, int matrices)
    : geometry_(geometry),
      rows_(rows),
      columns_(columns),
      conjugate_(conjugate),
      matrices_(matrices > 0 ? matrices
                             : geometry.largest_local_box().extent[geometry.dimensions() - 1]),
      chunk_length_(choose_chunk_length<Real>(rows, columns, slices, length)) {
  const Index size = Index{rows} * columns;
  check_result_size(geometry, rows, columns);
  const Index bytes = size * static_cast<Index>(sizeof(Complex<Real>));
  batch_jobs_ = static_cast<int>(std::clamp<Index>(
      std::min(product_bytes / bytes, slices * (length / chunk_length_)), 1, max_gemm_jobs));
  prepare_gemms(geometry);
  auto& workspace = geometry.workspace<ProductWorkspace>();
  products_ = reinterpret_cast<Complex<Real>*>(workspace.products.reserve(
      geometry, "latke::spatial_sum::products",
      most_on_any_rank(geometry, batch_jobs_ * bytes / Index{sizeof(double)})));
  totals_ = workspace.totals.reserve(geometry, "latke::spatial_sum::totals", size * matrices_);
}

template <class Real>
void SliceProducts<Real>::clear() {
  fill_with_zeros(totals_, sizeof(Complex<double>) * matrices_ * rows_ * columns_);
}

template <class Real>
void SliceProducts<Real>::add_chunks(GemmBatch<Real> batch, int first_slice, int slices,
                                     Complex<double> weight) {
  const Index jobs = Index{slices} * batch.chunks;
  for (; batch.first_job < jobs; batch.first_job += batch_jobs_) {
    batch.jobs = static_cast<int>(std::min<Index>(batch_jobs_, jobs - batch.first_job));
    run_gemms(geometry_, batch);
    add_products(batch, weight, totals_ + Index{first_slice} * rows_ * columns_);
  }
}

template <class Real>
void SliceProducts<Real>::add(GemmOperand<Real> left, GemmOperand<Real> right, int first_slice,
                              int slices, Index length, Complex<double> weight) {
  const bool conjugate = conjugate_ == Conjugate::left;
  const auto chunks = static_cast<int>(length / chunk_length_);
  add_chunks({left, right, conjugate, chunk_length_, chunks, 0, 0, products_}, first_slice, slices,
             weight);
  const auto rest = static_cast<int>(length % chunk_length_);
  if (rest == 0) return;
  left.data += length - rest;
  right.data += length - rest;
  add_chunks({left, right, conjugate, rest, 1, 0, 0, products_}, first_slice, slices, weight);
}

template <class Real>
void SliceProducts<Real>::finish(SliceMatrices& result) {
  result.resize(geometry_, rows_, columns_);
  const std::span<Complex<double>> own = own_slices(geometry_, result);
  Kokkos::deep_copy(Exec(), Buffer<Complex<double>, PinnedSpace>(own.data(), own.size()),
                    Buffer<Complex<double>>(totals_, own.size()));
  share_slices(geometry_, result);
}

template class SliceProducts<float>;
template class SliceProducts<double>;

}  // namespace latke::detail

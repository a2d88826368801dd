#include <latke/kernels/detail/slice_products.hpp>

#include <latke/kernels/detail/reducer.hpp>

namespace latke::detail {
namespace {

constexpr Index product_bytes = on_gpu ? 1 << 28 : 1 << 25;
constexpr Index most_results = Index{1} << 36;

struct Workspace {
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
  const Index tasks = Reducer::concurrent_tasks(16);
  const Index wanted = std::max(ceil_divide(tasks, slices * tiles), ceil_divide(length, longest));
  // A count that divides the length leaves no remainder for a further, small GEMM.
  for (Index chunks = wanted; chunks <= 2 * wanted && length / chunks >= shortest; ++chunks) {
    if (length % (chunks * 16) == 0) return static_cast<int>(length / chunks);
  }
  return static_cast<int>(std::min(length, std::max(shortest, length / wanted / 16 * 16)));
}

template <class Real>
void add_products(const GemmBatch<Real>& batch, Complex<double>* totals) {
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
        total = total + sum;
      });
}

/// Calls send(doubles, count) in pieces that MPI can count.
template <class Send>
void in_pieces(Complex<double>* numbers, Index count, const Send& send) {
  constexpr Index piece = 1 << 26;
  for (Index done = 0; done < count; done += piece) {
    send(numbers + done, 2 * static_cast<int>(std::min(piece, count - done)));
  }
}

}  // namespace

Index most_on_any_rank(const Geometry& geometry, Index count) {
  MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT64_T, MPI_MAX, geometry.comm().get());
  return count;
}

template <class Real>
SliceProducts<Real>::SliceProducts(const Geometry& geometry, int rows, int columns,
                                   Conjugate conjugate, int slices, Index length)
    : geometry_(geometry),
      rows_(rows),
      columns_(columns),
      conjugate_(conjugate),
      chunk_length_(choose_chunk_length<Real>(rows, columns, slices, length)) {
  const Index size = Index{rows} * columns;
  if (size * geometry.extents().back() > most_results) {
    throw Error("spatial_sum: the result would have more than 2^36 numbers");
  }
  const Index bytes = size * static_cast<Index>(sizeof(Complex<Real>));
  batch_jobs_ = static_cast<int>(std::clamp<Index>(
      std::min(product_bytes / bytes, slices * (length / chunk_length_)), 1, max_gemm_jobs));
  prepare_gemms(geometry);
  auto& workspace = geometry.workspace<Workspace>();
  products_ = reinterpret_cast<Complex<Real>*>(workspace.products.reserve(
      geometry, "latke::spatial_sum::products",
      most_on_any_rank(geometry, batch_jobs_ * bytes / Index{sizeof(double)})));
  totals_ = workspace.totals.reserve(
      geometry, "latke::spatial_sum::totals",
      size * geometry.largest_local_box().extent[geometry.dimensions() - 1]);
  fill_with_zeros(totals_, size * local_slices(geometry) * sizeof(Complex<double>));
}

template <class Real>
void SliceProducts<Real>::add_chunks(GemmBatch<Real> batch, int first_slice, int slices) {
  const Index jobs = Index{slices} * batch.chunks;
  for (; batch.first_job < jobs; batch.first_job += batch_jobs_) {
    batch.jobs = static_cast<int>(std::min<Index>(batch_jobs_, jobs - batch.first_job));
    run_gemms(geometry_, batch);
    add_products(batch, totals_ + Index{first_slice} * rows_ * columns_);
  }
}

template <class Real>
void SliceProducts<Real>::add(GemmOperand<Real> left, GemmOperand<Real> right, int first_slice,
                              int slices, Index length) {
  const bool conjugate = conjugate_ == Conjugate::left;
  const auto chunks = static_cast<int>(length / chunk_length_);
  add_chunks({left, right, conjugate, chunk_length_, chunks, 0, 0, products_}, first_slice, slices);
  const auto rest = static_cast<int>(length % chunk_length_);
  if (rest == 0) return;
  left.data += length - rest;
  right.data += length - rest;
  add_chunks({left, right, conjugate, rest, 1, 0, 0, products_}, first_slice, slices);
}

template <class Real>
void SliceProducts<Real>::finish(SliceMatrices& result) {
  result.resize(geometry_, rows_, columns_);
  const int time = geometry_.dimensions() - 1;
  const Index size = Index{rows_} * columns_;
  Complex<double>* own = result.data() + geometry_.local_box().first[time] * size;
  const Index count = local_slices(geometry_) * size;
  Kokkos::deep_copy(Exec(), Buffer<Complex<double>, PinnedSpace>(own, count),
                    Buffer<Complex<double>>(totals_, count));
  fence();
  if (geometry_.comm().size() == 1) return;

  auto& ranks = geometry_.workspace<std::unique_ptr<TimeRanks>>();
  if (!ranks) ranks = std::make_unique<TimeRanks>(geometry_);
  in_pieces(own, count, [&](void* doubles, int n) {
    MPI_Allreduce(MPI_IN_PLACE, doubles, n, MPI_DOUBLE, MPI_SUM, ranks->same_time.get());
  });
  for (int owner = 0; owner < ranks->same_space.size(); ++owner) {
    const Index first = geometry_.first_owned(time, owner) * size;
    in_pieces(result.data() + first, geometry_.first_owned(time, owner + 1) * size - first,
              [&](void* doubles, int n) {
                MPI_Bcast(doubles, n, MPI_DOUBLE, owner, ranks->same_space.get());
              });
  }
}

template class SliceProducts<float>;
template class SliceProducts<double>;

}  // namespace latke::detail

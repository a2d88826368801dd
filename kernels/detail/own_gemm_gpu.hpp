// A batch of complex products on a GPU, where they are small or there is no vendor's GEMM. Kokkos
// Kernels' own never cuts the long dimension and takes one product at a time, which leaves most of
// a device idle.
#pragma once

#include <latke/core/layout.hpp>
#include <latke/kernels/detail/gemm.hpp>

namespace latke::detail {

/// A square of `side` left and right vectors in one job.
struct GemmTile {
  int first_i;
  int first_j;
  int job;

  template <class Real>
  static Index count(const GemmBatch<Real>& batch, int side) {
    return Index{ceil_divide(batch.left.vectors, side)} * ceil_divide(batch.right.vectors, side) *
           batch.jobs;
  }

  template <class Real>
  LATKE_INLINE GemmTile(const GemmBatch<Real>& batch, int side, int number) {
    const int across = ceil_divide(batch.left.vectors, side);
    const int down = ceil_divide(batch.right.vectors, side);
    first_i = number % across * side;
    first_j = number / across % down * side;
    job = number / across / down;
  }

  /// Results beyond the product's edges are dropped.
  template <class Real>
  LATKE_INLINE void store(const GemmBatch<Real>& batch, int i, int j,
                          const Complex<Real>& result) const {
    if (first_i + i >= batch.left.vectors || first_j + j >= batch.right.vectors) return;
    batch.product(job)[Index{first_j + j} * batch.left.vectors + first_i + i] = result;
  }
};

/// A team takes one tile of one job, through scratch. Each thread holds `Each` x `Each` results.
template <class Real, int Each>
struct GemmTiles {
  static constexpr int side = 16;
  static constexpr int threads = side * side;
  static constexpr int tile = side * Each;
  static constexpr int depth = 32 / Each;
  static constexpr int loads = tile * depth / threads;
  /// One more than a tile, so that storing along k meets no bank twice.
  static constexpr int pitch = tile + 1;
  using Number = Word<Real>;
  static constexpr int scratch_bytes = (2 * depth * pitch + 1) * sizeof(Number);

  GemmBatch<Real> batch;

  LATKE_INLINE std::array<Number, loads> fetch(const GemmOperand<Real>& operand, int job, int first,
                                               int k, int thread) const {
    const auto* rows = reinterpret_cast<const Number*>(batch.chunk(operand, job));
    std::array<Number, loads> held{};
    k += thread % depth;
    LATKE_UNROLL
    for (int n = 0; n < loads; ++n) {
      const int row = first + (thread + n * threads) / depth;
      if (row < operand.vectors && k < batch.length) held[n] = rows[row * operand.pitch + k];
    }
    return held;
  }

  LATKE_INLINE void operator()(const Team& team) const {
    const GemmTile own(batch, tile, team.league_rank());
    const int thread = team.team_rank();
    auto* left = static_cast<Number*>(
        team.team_shmem().get_shmem_aligned(2 * depth * pitch * sizeof(Number), sizeof(Number)));
    Number* right = left + depth * pitch;
    const Real sign = batch.conjugate_left ? -1 : 1;
    Matrix<Real, Each> sums{};
    auto next_left = fetch(batch.left, own.job, own.first_i, 0, thread);
    auto next_right = fetch(batch.right, own.job, own.first_j, 0, thread);
    for (int start = 0; start < batch.length; start += depth) {
      LATKE_UNROLL
      for (int n = 0; n < loads; ++n) {
        const int at = thread % depth * pitch + (thread + n * threads) / depth;
        left[at] = {next_left[n].first, sign * next_left[n].second};
        right[at] = next_right[n];
      }
      team.team_barrier();
      next_left = fetch(batch.left, own.job, own.first_i, start + depth, thread);
      next_right = fetch(batch.right, own.job, own.first_j, start + depth, thread);
      LATKE_UNROLL
      for (int k = 0; k < depth; ++k) {
        sums = make_matrix<Real, Each, Each>([&](int j, int i) {
          const Number a = left[k * pitch + i * side + thread % side];
          const Number b = right[k * pitch + j * side + thread / side];
          return multiply_add(Complex<Real>{a.first, a.second}, {b.first, b.second}, sums(j, i));
        });
      }
      team.team_barrier();
    }
    LATKE_UNROLL
    for (int n = 0; n < Each * Each; ++n) {
      own.store(batch, n % Each * side + thread % side, n / Each * side + thread / side,
                sums(n / Each, n % Each));
    }
  }

  void launch() const {
    for_each_team<threads, (Each * sizeof(Real) >= 32 ? 1 : 2)>(
        "latke::gemm", GemmTile::count(batch, tile), *this, scratch_bytes);
  }
};

/// For products with few vectors on one side, which wait for memory. A team takes one small tile of
/// one job, and its threads share out k.
template <class Real>
struct GemmDots {
  static constexpr int tile = thin_gemm_vectors;
  static constexpr int results = tile * tile;
  static constexpr int threads = 512 / sizeof(Real);
  static constexpr int pitch = threads + 1;
  using Number = Complex<Real>;
  static constexpr int scratch_bytes = results * pitch * sizeof(Number);

  GemmBatch<Real> batch;

  /// The last vector stands in for any beyond it.
  LATKE_INLINE ColourVector<Real, tile> fetch(const GemmOperand<Real>& operand, const Number* chunk,
                                              int first, int k) const {
    ColourVector<Real, tile> held;
    LATKE_UNROLL
    for (int n = 0; n < tile; ++n) {
      const Index row = std::min(first + n, operand.vectors - 1);
      held[n] = load_components<Number, Real>(&chunk[row * operand.pitch + k].re);
    }
    return held;
  }

  LATKE_INLINE void operator()(const Team& team) const {
    const GemmTile at(batch, tile, team.league_rank());
    const int thread = team.team_rank();
    const Number* left_chunk = batch.chunk(batch.left, at.job);
    const Number* right_chunk = batch.chunk(batch.right, at.job);
    const Real sign = batch.conjugate_left ? -1 : 1;
    Matrix<Real, tile> sums{};
    for (Index k = thread; k < batch.length; k += threads) {
      const auto left = fetch(batch.left, left_chunk, at.first_i, static_cast<int>(k));
      const auto right = fetch(batch.right, right_chunk, at.first_j, static_cast<int>(k));
      sums = make_matrix<Real, tile, tile>([&](int j, int i) {
        return multiply_add(Number{left[i].re, sign * left[i].im}, right[j], sums(j, i));
      });
    }
    auto* shared = static_cast<Number*>(team.team_shmem().get_shmem(int{scratch_bytes}));
    LATKE_UNROLL
    for (int n = 0; n < results; ++n) shared[n * pitch + thread] = sums(n / tile, n % tile);
    team.team_barrier();
    if (thread >= results) return;
    Number sum{};
    for (int other = 0; other < threads; ++other) sum = sum + shared[thread * pitch + other];
    at.store(batch, thread % tile, thread / tile, sum);
  }

  void launch() const {
    for_each_team<threads, 6>("latke::gemm", GemmTile::count(batch, tile), *this, scratch_bytes);
  }
};

template <class Real>
void run_own_gemms(const GemmBatch<Real>& batch) {
  const int least = std::min(batch.left.vectors, batch.right.vectors);
  if (least <= thin_gemm_vectors) return GemmDots<Real>{batch}.launch();
  if (least <= 16) return GemmTiles<Real, 1>{batch}.launch();
  if (least <= 32) return GemmTiles<Real, 2>{batch}.launch();
  GemmTiles<Real, 4>{batch}.launch();
}

}  // namespace latke::detail

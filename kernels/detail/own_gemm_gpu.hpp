// A batch of complex products on a GPU without a vendor's GEMM. Kokkos Kernels' own never cuts
// the long dimension and takes one product at a time, which leaves most of a device idle.
#pragma once

#include <latke/core/layout.hpp>
#include <latke/kernels/detail/gemm.hpp>

namespace latke::detail {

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
    const int across = ceil_divide(batch.left.vectors, int{tile});
    const int down = ceil_divide(batch.right.vectors, int{tile});
    const int first_i = team.league_rank() % across * tile;
    const int first_j = team.league_rank() / across % down * tile;
    const int job = team.league_rank() / across / down;
    const int thread = team.team_rank();
    auto* left = static_cast<Number*>(
        team.team_shmem().get_shmem_aligned(2 * depth * pitch * sizeof(Number), sizeof(Number)));
    Number* right = left + depth * pitch;
    const Real sign = batch.conjugate_left ? -1 : 1;
    Matrix<Real, Each> sums{};
    auto next_left = fetch(batch.left, job, first_i, 0, thread);
    auto next_right = fetch(batch.right, job, first_j, 0, thread);
    for (int start = 0; start < batch.length; start += depth) {
      LATKE_UNROLL
      for (int n = 0; n < loads; ++n) {
        const int at = thread % depth * pitch + (thread + n * threads) / depth;
        left[at] = {next_left[n].first, sign * next_left[n].second};
        right[at] = next_right[n];
      }
      team.team_barrier();
      next_left = fetch(batch.left, job, first_i, start + depth, thread);
      next_right = fetch(batch.right, job, first_j, start + depth, thread);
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
      const int i = first_i + n % Each * side + thread % side;
      const int j = first_j + n / Each * side + thread / side;
      if (i >= batch.left.vectors || j >= batch.right.vectors) continue;
      batch.product(job)[Index{j} * batch.left.vectors + i] = sums(n / Each, n % Each);
    }
  }

  void launch() const {
    const Index tiles = Index{ceil_divide(batch.left.vectors, int{tile})} *
                        ceil_divide(batch.right.vectors, int{tile});
    for_each_team<threads, (Each * sizeof(Real) >= 32 ? 1 : 2)>("latke::gemm", tiles * batch.jobs,
                                                                *this, scratch_bytes);
  }
};

template <class Real>
void run_own_gemms(const GemmBatch<Real>& batch) {
  const int least = std::min(batch.left.vectors, batch.right.vectors);
  if (least <= 16) return GemmTiles<Real, 1>{batch}.launch();
  if (least <= 32) return GemmTiles<Real, 2>{batch}.launch();
  GemmTiles<Real, 4>{batch}.launch();
}

}  // namespace latke::detail

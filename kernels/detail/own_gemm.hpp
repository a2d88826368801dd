// A batch of complex products for builds without a vendor's GEMM. Kokkos Kernels' own never cuts
// the long dimension and takes one product at a time, which leaves most of a device idle.
#pragma once

#include <latke/core/layout.hpp>
#include <latke/kernels/detail/gemm.hpp>

namespace latke::detail {

#if LATKE_GPU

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

#else

template <class T>
LATKE_INLINE T swap_pairs(const T& pack) {
  return make_pack<T>([&](int lane) { return pack[lane ^ 1]; });
}

/// Adds the products of two left and two right vectors over part of the long dimension. Lanes
/// hold real and imaginary parts in turn, and are told apart at the end.
template <class Real>
void add_gemm_block(const GemmBatch<Real>& batch, Index job, int i, int j, int first, int end) {
  using T = Pack<Real>;
  const auto row = [&](const GemmOperand<Real>& operand, int vector) {
    return &batch.chunk(operand, job)[std::min(vector, operand.vectors - 1) * operand.pitch].re;
  };
  const std::array left{row(batch.left, i), row(batch.left, i + 1)};
  const std::array right{row(batch.right, j), row(batch.right, j + 1)};
  std::array<T, 4> straight{};
  std::array<T, 4> crossed{};
  const auto add = [&](const auto& load) {
    LATKE_UNROLL
    for (int n = 0; n < 4; ++n) {
      const T a = load(left[n % 2]);
      const T b = load(right[n / 2]);
      straight[n] = fma(a, b, straight[n]);
      crossed[n] = fma(a, swap_pairs(b), crossed[n]);
    }
  };
  Index at = 2 * Index{first};
  for (; at + width_of<T> <= 2 * Index{end}; at += width_of<T>) {
    add([&](const Real* reals) { return load_unaligned<T>(reals + at); });
  }
  if (at < 2 * Index{end}) {
    add([&](const Real* reals) {
      T rest{};
      for (int lane = 0; at + lane < 2 * Index{end}; ++lane) rest[lane] = reals[at + lane];
      return rest;
    });
  }
  const Real sign = batch.conjugate_left ? -1 : 1;
  LATKE_UNROLL
  for (int n = 0; n < 4; ++n) {
    if (i + n % 2 >= batch.left.vectors || j + n / 2 >= batch.right.vectors) continue;
    Complex<Real>& product = batch.product(job)[Index{j + n / 2} * batch.left.vectors + i + n % 2];
    Complex<Real> sum = first == 0 ? Complex<Real>{} : product;
    LATKE_UNROLL
    for (int lane = 0; lane < width_of<T>; lane += 2) {
      sum = sum + Complex<Real>{straight[n][lane] - sign * straight[n][lane + 1],
                                crossed[n][lane] + sign * crossed[n][lane + 1]};
    }
    product = sum;
  }
}

template <class Real>
void run_own_gemms(const GemmBatch<Real>& batch) {
  // Two right rows stay in the first cache, and a band of left ones in the second.
  constexpr int depth = 4096 / sizeof(Complex<Real>);
  constexpr int band = 64;
  const int bands = ceil_divide(batch.left.vectors, band);
  for_each_index("latke::gemm", Index{batch.jobs} * bands, [&](Index task) {
    const int first = static_cast<int>(task % bands) * band;
    for (Index k = 0; k < batch.length; k += depth) {
      const auto end = static_cast<int>(std::min<Index>(k + depth, batch.length));
      for (int j = 0; j < batch.right.vectors; j += 2) {
        for (int i = first; i < std::min(first + band, batch.left.vectors); i += 2) {
          add_gemm_block(batch, task / bands, i, j, static_cast<int>(k), end);
        }
      }
    }
  });
}

#endif

}  // namespace latke::detail

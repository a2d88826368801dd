// A batch of complex products on a GPU, where a vendor's GEMM is slower or missing. Kokkos
// Kernels' own never cuts the long dimension and takes one product at a time, which leaves most of
// a device idle.
#pragma once

#include <latke/kernels/detail/gemm_tiles.hpp>

// These GPUs' tensor cores are over six times as fast as their floats.
#if defined(KOKKOS_ARCH_AMPERE80) || defined(KOKKOS_ARCH_HOPPER90)
#define LATKE_SPLIT_SUMS
#include <latke/kernels/detail/split_sums_cuda.hpp>
#endif

namespace latke::detail {

/// A thread's `Rows` x `Columns` results, by plain multiply-adds.
template <class Real, int Rows, int Columns>
struct PlainSums {
  static constexpr int side = 16;
  static constexpr int threads = side * side;
  static constexpr int resident = Rows * Columns * sizeof(Real) > 100 ? 1 : 2;
  static constexpr int rows = side * Rows;
  static constexpr int columns = side * Columns;
  static constexpr int most = std::max(Rows, Columns);
  static constexpr int depth = most == 1 ? 32 : most * sizeof(Real) <= 28 ? 16 : 8;
  static constexpr int run = 1;
  static constexpr int runs = 1;
  using Number = Word<Real>;

  template <int Vectors>
  struct Stage {
    /// One more than a tile, so that storing along k meets no bank twice.
    std::array<std::array<Number, Vectors + 1>, depth> numbers;

    LATKE_INLINE void put(int vector, int k, const std::array<GemmRun<Real, run>, runs>& own) {
      numbers[k][vector] = own[0].numbers[0];
    }
  };

  LATKE_INLINE static int vector_of(int group) { return group; }

  std::array<Complex<Real>, Rows * Columns> sums;

  template <class Stages>
  LATKE_INLINE void add(const GemmTile<Real>& /*tile*/, const Stages& stages, int thread) {
    LATKE_UNROLL
    for (int k = 0; k < depth; ++k) {
      LATKE_UNROLL
      for (int n = 0; n < Rows * Columns; ++n) {
        const Number a = stages.left.numbers[k][n % Rows * side + thread % side];
        const Number b = stages.right.numbers[k][n / Rows * side + thread / side];
        sums[n] = multiply_add(Complex<Real>{a.first, a.second}, {b.first, b.second}, sums[n]);
      }
    }
  }

  template <class Stages>
  LATKE_INLINE void store(const GemmTile<Real>& tile, Stages& /*stages*/, int thread) const {
    LATKE_UNROLL
    for (int n = 0; n < Rows * Columns; ++n) {
      tile.store(n % Rows * side + thread % side, n / Rows * side + thread / side, sums[n]);
    }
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
    const GemmTile<Real> at(batch, tile, tile, team.league_rank());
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
    at.store(thread % tile, thread / tile, sum);
  }

  void launch() const {
    for_each_team<threads, 6>("latke::gemm", GemmTile<Real>::count(batch, tile, tile), *this,
                              scratch_bytes);
  }
};

/// Calls `work` with the best of the choices for the number of vectors that a thread takes.
template <int... Choices, class Work>
void with_best_share(int vectors, const Work& work) {
  // A thread's loads cost about as much as one more vector would.
  const auto cost = [&](int each) {
    return ceil_divide(vectors, PlainSums<float, 1, 1>::side * each) * (each + 1);
  };
  const int best = std::min({Choices...}, [&](int a, int b) { return cost(a) < cost(b); });
  ((best == Choices ? work(std::integral_constant<int, Choices>()) : void()), ...);
}

template <class Real, int... Choices>
void run_tiles(const GemmBatch<Real>& batch) {
  with_best_share<Choices...>(batch.left.vectors, [&](auto rows) {
    with_best_share<Choices...>(batch.right.vectors, [&](auto columns) {
      using Sums = PlainSums<Real, decltype(rows)::value, decltype(columns)::value>;
      GemmTiles<Real, Sums>{batch}.launch();
    });
  });
}

template <class Real>
void run_own_gemms(const GemmBatch<Real>& batch) {
  if (std::min(batch.left.vectors, batch.right.vectors) <= thin_gemm_vectors) {
    GemmDots<Real>{batch}.launch();
  } else if constexpr (sizeof(Real) == sizeof(float)) {
#ifdef LATKE_SPLIT_SUMS
    run_split_sums(batch);
#else
    run_tiles<Real, 1, 2, 3, 4, 5, 7>(batch);
#endif
  } else {
    run_tiles<Real, 1, 2, 4>(batch);
  }
}

}  // namespace latke::detail

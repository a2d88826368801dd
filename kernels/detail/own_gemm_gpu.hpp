// A batch of complex products on a GPU, where they are small or there is no vendor's GEMM. Kokkos
// Kernels' own never cuts the long dimension and takes one product at a time, which leaves most of
// a device idle.
#pragma once

#include <latke/core/layout.hpp>
#include <latke/kernels/detail/gemm.hpp>

namespace latke::detail {

/// `rows` left and `columns` right vectors in one job.
struct GemmTile {
  int first_i;
  int first_j;
  int job;

  template <class Real>
  static Index count(const GemmBatch<Real>& batch, int rows, int columns) {
    return Index{ceil_divide(batch.left.vectors, rows)} *
           ceil_divide(batch.right.vectors, columns) * batch.jobs;
  }

  template <class Real>
  LATKE_INLINE GemmTile(const GemmBatch<Real>& batch, int rows, int columns, int number) {
    const int across = ceil_divide(batch.left.vectors, rows);
    const int down = ceil_divide(batch.right.vectors, columns);
    first_i = number % across * rows;
    first_j = number / across % down * columns;
    job = number / across / down;
  }

  /// Results beyond the product's edges are dropped.
  template <class Real>
  LATKE_INLINE void store(const GemmBatch<Real>& batch, int i, int j,
                          const Complex<Real>& result) const {
    if (first_i + i >= batch.left.vectors || first_j + j >= batch.right.vectors) return;
    batch.product(job)[Index{first_j + j} * batch.product_rows + first_i + i] = result;
  }
};

inline constexpr int gemm_team_side = 16;

/// A team takes one tile of one job, through scratch. Each thread holds `Rows` x `Columns` results.
template <class Real, int Rows, int Columns>
struct GemmTiles {
  static constexpr int side = gemm_team_side;
  static constexpr int threads = side * side;
  static constexpr int most = std::max(Rows, Columns);
  static constexpr int depth = most == 1 ? 32 : most * sizeof(Real) <= 28 ? 16 : 8;
  using Number = Word<Real>;
  static constexpr int scratch_bytes = (depth * (side * (Rows + Columns) + 2) + 1) * sizeof(Number);

  /// One operand's numbers on their way from memory to scratch, which is [k][vector].
  template <int Each>
  struct Panel {
    /// One more than a tile, so that storing along k meets no bank twice.
    static constexpr int pitch = side * Each + 1;
    static constexpr int apart = threads / depth;
    static constexpr int loads = ceil_divide(side * Each, apart);

    const Number* next;
    Index step;
    int vectors;  ///< from this thread's first on
    std::array<Number, loads> held;

    LATKE_INLINE Panel(const GemmBatch<Real>& batch, const GemmOperand<Real>& operand, int job,
                       int first, int thread)
        : next(reinterpret_cast<const Number*>(batch.chunk(operand, job)) +
               (first + thread / depth) * operand.pitch + thread % depth),
          step(apart * operand.pitch),
          vectors(std::min(operand.vectors - first, side * Each) - thread / depth) {}

    LATKE_INLINE void fetch(bool within_chunk) {
      LATKE_UNROLL
      for (int n = 0; n < loads; ++n)
        held[n] = within_chunk && n * apart < vectors ? next[n * step] : Number{};
      next += depth;
    }

    LATKE_INLINE void store(Number* scratch, int thread, Real sign) const {
      LATKE_UNROLL
      for (int n = 0; n < loads; ++n) {
        const int vector = thread / depth + n * apart;
        if ((n + 1) * apart <= side * Each || vector < side * Each)
          scratch[thread % depth * pitch + vector] = {held[n].first, sign * held[n].second};
      }
    }
  };

  GemmBatch<Real> batch;

  LATKE_INLINE void operator()(const Team& team) const {
    const GemmTile own(batch, side * Rows, side * Columns, team.league_rank());
    const int thread = team.team_rank();
    auto* left = static_cast<Number*>(
        team.team_shmem().get_shmem_aligned(scratch_bytes - sizeof(Number), sizeof(Number)));
    Number* right = left + depth * Panel<Rows>::pitch;
    Panel<Rows> lefts(batch, batch.left, own.job, own.first_i, thread);
    Panel<Columns> rights(batch, batch.right, own.job, own.first_j, thread);
    std::array<Complex<Real>, Rows * Columns> sums{};
    lefts.fetch(thread % depth < batch.length);
    rights.fetch(thread % depth < batch.length);
    for (int start = 0; start < batch.length; start += depth) {
      lefts.store(left, thread, batch.conjugate_left ? -1 : 1);
      rights.store(right, thread, 1);
      team.team_barrier();
      lefts.fetch(start + depth + thread % depth < batch.length);
      rights.fetch(start + depth + thread % depth < batch.length);
      LATKE_UNROLL
      for (int k = 0; k < depth; ++k) {
        LATKE_UNROLL
        for (int n = 0; n < Rows * Columns; ++n) {
          const Number a = left[k * Panel<Rows>::pitch + n % Rows * side + thread % side];
          const Number b = right[k * Panel<Columns>::pitch + n / Rows * side + thread / side];
          sums[n] = multiply_add(Complex<Real>{a.first, a.second}, {b.first, b.second}, sums[n]);
        }
      }
      team.team_barrier();
    }
    LATKE_UNROLL
    for (int n = 0; n < Rows * Columns; ++n) {
      own.store(batch, n % Rows * side + thread % side, n / Rows * side + thread / side, sums[n]);
    }
  }

  void launch() const {
    for_each_team<threads, (Rows * Columns * sizeof(Real) > 100 ? 1 : 2)>(
        "latke::gemm", GemmTile::count(batch, side * Rows, side * Columns), *this, scratch_bytes);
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
    const GemmTile at(batch, tile, tile, team.league_rank());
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
    for_each_team<threads, 6>("latke::gemm", GemmTile::count(batch, tile, tile), *this,
                              scratch_bytes);
  }
};

/// Calls `work` with the best of the choices for the number of vectors that a thread takes.
template <int... Choices, class Work>
void with_best_share(int vectors, const Work& work) {
  // A thread's loads cost about as much as one more vector would.
  const auto cost = [&](int each) {
    return ceil_divide(vectors, gemm_team_side * each) * (each + 1);
  };
  const int best = std::min({Choices...}, [&](int a, int b) { return cost(a) < cost(b); });
  ((best == Choices ? work(std::integral_constant<int, Choices>()) : void()), ...);
}

template <class Real, int... Choices>
void run_tiles(const GemmBatch<Real>& batch) {
  with_best_share<Choices...>(batch.left.vectors, [&](auto rows) {
    with_best_share<Choices...>(batch.right.vectors, [&](auto columns) {
      GemmTiles<Real, decltype(rows)::value, decltype(columns)::value>{batch}.launch();
    });
  });
}

template <class Real>
void run_own_gemms(const GemmBatch<Real>& batch) {
  if (batch.left.vectors == 0 || batch.right.vectors == 0) return;
  if (std::min(batch.left.vectors, batch.right.vectors) <= thin_gemm_vectors) {
    GemmDots<Real>{batch}.launch();
  } else if constexpr (sizeof(Real) == sizeof(float)) {
    run_tiles<Real, 1, 2, 3, 4, 5, 7>(batch);
  } else {
    run_tiles<Real, 1, 2, 4>(batch);
  }
}

}  // namespace latke::detail

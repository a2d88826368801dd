// How a GPU's teams share out a batch of products, and bring their operands through scratch.
#pragma once

#include <latke/core/layout.hpp>
#include <latke/kernels/detail/gemm.hpp>

namespace latke::detail {

/// `rows` left and `columns` right vectors in one job.
template <class Real>
struct GemmTile {
  const GemmBatch<Real>& batch;
  int first_i;
  int first_j;
  int job;

  static Index count(const GemmBatch<Real>& batch, int rows, int columns) {
    return Index{ceil_divide(batch.left.vectors, rows)} *
           ceil_divide(batch.right.vectors, columns) * batch.jobs;
  }

  LATKE_INLINE GemmTile(const GemmBatch<Real>& whole, int rows, int columns, int number)
      : batch(whole) {
    const int across = ceil_divide(batch.left.vectors, rows);
    const int down = ceil_divide(batch.right.vectors, columns);
    first_i = number % across * rows;
    first_j = number / across % down * columns;
    job = number / across / down;
  }

  LATKE_INLINE bool has_row(int i) const { return first_i + i < batch.left.vectors; }
  LATKE_INLINE bool has_column(int j) const { return first_j + j < batch.right.vectors; }

  /// Results beyond the product's edges are dropped.
  LATKE_INLINE void store(int i, int j, const Complex<Real>& result) const {
    if (has_row(i) && has_column(j))
      batch.product(job)[Index{first_j + j} * batch.left.vectors + first_i + i] = result;
  }
};

/// Consecutive numbers of a vector, which one load brings.
template <class Real, int Length>
struct alignas(Length * sizeof(Word<Real>)) GemmRun {
  std::array<Word<Real>, Length> numbers;
};

/// A thread's share of one operand's next numbers, on their way from memory to scratch. It takes
/// `runs` runs of each of several vectors.
template <class Real, class Sums, int Vectors>
class GemmPanel {
  static constexpr int gap = Sums::depth / Sums::runs;  ///< from one run to the next
  static constexpr int lanes = gap / Sums::run;         ///< that share a vector
  static constexpr int apart = Sums::threads / lanes;
  static constexpr int loads = ceil_divide(Vectors, apart);
  using Run = GemmRun<Real, Sums::run>;
  using Runs = std::array<Run, Sums::runs>;

 public:
  LATKE_INLINE GemmPanel(const GemmBatch<Real>& batch, const GemmOperand<Real>& operand, int job,
                         int first, int thread)
      : vector_(Sums::vector_of(thread / lanes)),
        lane_(thread % lanes),
        vectors_(std::min(operand.vectors - first, int{Vectors}) - vector_),
        next_(batch.chunk(operand, job) + (first + vector_) * operand.pitch + lane_ * Sums::run),
        step_(apart * operand.pitch) {}

  /// Here and in `store`, the chunk has `length` numbers left.
  LATKE_INLINE void fetch(int length) {
    const Complex<Real>* from = next_;
    LATKE_UNROLL
    for (int n = 0; n < loads; ++n, from += step_) {
      LATKE_UNROLL
      for (int run = 0; run < Sums::runs; ++run) {
        if (lane_ * Sums::run + run * gap < length && n * apart < vectors_)
          held_[n][run] = *reinterpret_cast<const Run*>(from + run * gap);
      }
    }
    next_ += Sums::depth;
  }

  template <class Stage>
  LATKE_INLINE void store(Stage& stage, int length, Real sign) {
    if (length < Sums::depth) {
      forget_loads();  // keeps this a branch
      LATKE_UNROLL
      for (Runs& runs : held_) {
        LATKE_UNROLL
        for (int n = 0; n < Sums::runs * Sums::run; ++n) {
          if (lane_ * Sums::run + n / Sums::run * gap + n % Sums::run >= length)
            runs[n / Sums::run].numbers[n % Sums::run] = {};
        }
      }
    }
    LATKE_UNROLL
    for (int n = 0; n < loads; ++n) {
      // What scratch holds beyond the operand reaches no result. More tests than one would be
      // slower.
      if (n > 0 && n == (loads + 1) / 2 && n * apart >= vectors_) return;
      Runs runs = held_[n];
      for (Run& run : runs) {
        for (Word<Real>& number : run.numbers) number.second *= sign;
      }
      if ((n + 1) * apart <= Vectors || vector_ + n * apart < Vectors)
        stage.put(vector_ + n * apart, lane_, runs);
    }
  }

 private:
  int vector_;
  int lane_;
  int vectors_;  ///< from this thread's first on
  const Complex<Real>* next_;
  Index step_;
  std::array<Runs, loads> held_{};
};

/// A team takes one tile of one job. `Sums` is a thread's share of the results. It sets the tile's
/// shape and the order of scratch, and does the arithmetic.
template <class Real, class Sums>
struct GemmTiles {
  static constexpr int alignment = 32;

  struct Stages {
    typename Sums::template Stage<Sums::rows> left;
    typename Sums::template Stage<Sums::columns> right;
  };

  GemmBatch<Real> batch;

  LATKE_INLINE void operator()(const Team& team) const {
    const GemmTile<Real> own(batch, Sums::rows, Sums::columns, team.league_rank());
    const int thread = team.team_rank();
    auto& stages =
        *static_cast<Stages*>(team.team_shmem().get_shmem_aligned(sizeof(Stages), alignment));
    GemmPanel<Real, Sums, Sums::rows> lefts(batch, batch.left, own.job, own.first_i, thread);
    GemmPanel<Real, Sums, Sums::columns> rights(batch, batch.right, own.job, own.first_j, thread);
    Sums sums{};
    lefts.fetch(batch.length);
    rights.fetch(batch.length);
    for (int rest = batch.length; rest > 0; rest -= Sums::depth) {
      lefts.store(stages.left, rest, batch.conjugate_left ? -1 : 1);
      rights.store(stages.right, rest, 1);
      team.team_barrier();
      lefts.fetch(rest - Sums::depth);
      rights.fetch(rest - Sums::depth);
      sums.add(own, stages, thread);
      team.team_barrier();
    }
    sums.store(own, stages, thread);
  }

  void launch() const {
    for_each_team<Sums::threads, Sums::resident>(
        "latke::gemm", GemmTile<Real>::count(batch, Sums::rows, Sums::columns), *this,
        sizeof(Stages) + alignment);
  }
};

}  // namespace latke::detail

// Products in single precision on NVIDIA's tensor cores, as accurate as with plain floats.
//
// A float is the sum of three bfloat16 parts, which have its range. Six of their nine products
// matter. The cores round towards zero, which would build up over a long sum, so they add only one
// stage's terms and the sum goes on outside them (Ootomo and Yokota, arXiv:2203.03341).
#pragma once

#include <latke/kernels/detail/gemm_tiles.hpp>

#include <cuda_bf16.h>
#include <mma.h>

namespace latke::detail {

namespace wmma = nvcuda::wmma;

/// A team is two warps by two, and a warp holds `Rows` x `Columns` blocks of results.
template <int Rows, int Columns>
class SplitSums {
  static constexpr int side = 16;  ///< of a block
  static constexpr int parts = 3;
  /// A vector's stage is [real or imaginary][part][k]. With this padding, loads meet no bank twice.
  static constexpr int pitch = 2 * parts * side + 8;

  template <class Use, class Order, class Element = __nv_bfloat16>
  using Factor = wmma::fragment<Use, side, side, side, Element, Order>;
  using Left = Complex<std::array<Factor<wmma::matrix_a, wmma::row_major>, parts>>;
  using Right = Complex<std::array<Factor<wmma::matrix_b, wmma::col_major>, parts>>;
  using Block = wmma::fragment<wmma::accumulator, side, side, side, float>;

 public:
  static constexpr int threads = 4 * warp_size;
  static constexpr int resident = Rows * Columns > 2 ? 2 : 3;
  static constexpr int rows = 2 * Rows * side;
  static constexpr int columns = 2 * Columns * side;
  static constexpr int depth = side;
  static constexpr int run = 2;

  template <int Vectors>
  struct Stage {
    std::array<__nv_bfloat162, Vectors * pitch / 2> pairs;

    __device__ void put(int vector, int pair, const GemmRun<float, run>& own) {
      const auto& [a, b] = own.numbers;
      split(&pairs[vector * pitch / 2 + pair], a.first, b.first);
      split(&pairs[(vector * pitch + parts * side) / 2 + pair], a.second, b.second);
    }

    template <class Parts>
    __device__ void get(Complex<Parts>& factor, int first_vector) const {
      LATKE_UNROLL
      for (int part = 0; part < parts; ++part) {
        load(factor.re[part], &pairs[(first_vector * pitch + part * side) / 2]);
        load(factor.im[part], &pairs[(first_vector * pitch + (parts + part) * side) / 2]);
      }
    }
  };

  /// A warp stores every other vector, and so meets no bank twice.
  __device__ static int vector_of(int group) {
    return group / 8 * 8 + group % 4 * 2 + group / 4 % 2;
  }

  template <class Stages>
  __device__ void add(const GemmTile<float>& tile, const Stages& stages, int thread) {
    std::array<Right, Columns> right;
    LATKE_UNROLL
    for (int j = 0; j < Columns; ++j) {
      if (j == 0 || tile.has_column(first_column(thread, j)))
        stages.right.get(right[j], first_column(thread, j));
    }
    LATKE_UNROLL
    for (int i = 0; i < Rows; ++i) {
      if (!tile.has_row(first_row(thread, i))) break;
      Left left;
      stages.left.get(left, first_row(thread, i));
      LATKE_UNROLL
      for (int j = 0; j < Columns; ++j) {
        if (tile.has_column(first_column(thread, j)))
          add_product(sums_[j * Rows + i], left, right[j]);
      }
    }
  }

  /// Blocks go through scratch, because their order in the registers is not promised.
  template <class Stages>
  __device__ void store(const GemmTile<float>& tile, Stages& stages, int thread) const {
    constexpr int size = side * side;
    float* own = reinterpret_cast<float*>(&stages) + thread / warp_size * 2 * size;
    LATKE_UNROLL
    for (int n = 0; n < Rows * Columns; ++n) {
      wmma::store_matrix_sync(own, sums_[n].re, side, wmma::mem_col_major);
      wmma::store_matrix_sync(own + size, sums_[n].im, side, wmma::mem_col_major);
      __syncwarp();
      for (int at = thread % warp_size; at < size; at += warp_size) {
        tile.store(first_row(thread, n % Rows) + at % side,
                   first_column(thread, n / Rows) + at / side, {own[at], own[size + at]});
      }
      __syncwarp();
    }
  }

 private:
  // The warps' blocks alternate, so that they share the saving at a product's edge.
  __device__ static int first_row(int thread, int i) {
    return (2 * i + thread / warp_size % 2) * side;
  }
  __device__ static int first_column(int thread, int j) {
    return (2 * j + thread / warp_size / 2) * side;
  }

  __device__ static void split(__nv_bfloat162* to, float a, float b) {
    LATKE_UNROLL
    for (int part = 0; part < parts; ++part) {
      const __nv_bfloat162 leading = __floats2bfloat162_rn(a, b);
      to[part * side / 2] = leading;
      a -= bits_as<float>(bits_as<unsigned>(leading) << 16);
      b -= bits_as<float>(bits_as<unsigned>(leading) & 0xffff0000);
    }
  }

  /// nvcc 13 loads a block with one instruction only if it is of halves. The tensor cores' layout
  /// is the same for both types.
  template <class Use, class Order>
  __device__ static void load(Factor<Use, Order>& factor, const void* from) {
    Factor<Use, Order, __half> halves;
    wmma::load_matrix_sync(halves, static_cast<const __half*>(from), pitch);
    std::memcpy(&factor, &halves, sizeof(factor));
  }

  __device__ static void add_product(Complex<Block>& sum, const Left& a, const Right& b) {
    Block re_re;
    Block im_im;
    Block mixed;
    for (Block* block : {&re_re, &im_im, &mixed}) wmma::fill_fragment(*block, 0);
    // The smallest terms come first.
    LATKE_UNROLL
    for (int order = parts - 1; order >= 0; --order) {
      LATKE_UNROLL
      for (int part = 0; part <= order; ++part) {
        wmma::mma_sync(mixed, a.re[part], b.im[order - part], mixed);
        wmma::mma_sync(re_re, a.re[part], b.re[order - part], re_re);
        wmma::mma_sync(mixed, a.im[part], b.re[order - part], mixed);
        wmma::mma_sync(im_im, a.im[part], b.im[order - part], im_im);
      }
    }
    LATKE_UNROLL
    for (int n = 0; n < Block::num_elements; ++n) {
      sum.re.x[n] += re_re.x[n] - im_im.x[n];
      sum.im.x[n] += mixed.x[n];
    }
  }

  std::array<Complex<Block>, Rows * Columns> sums_;
};

/// An empty tile takes half of a full one's time, so at least two fifths must be in use.
inline bool split_sums_pay(const GemmBatch<float>& batch) {
  return 5 * GemmTile<float>::count(batch, 16, 16) > 2 * 16 * GemmTile<float>::count(batch, 64, 64);
}

/// Narrower tiles are taken where they were faster on an H100.
inline void run_split_sums(const GemmBatch<float>& batch) {
  const int rows = batch.left.vectors;
  const int columns = batch.right.vectors;
  if (rows <= 32) return GemmTiles<float, SplitSums<1, 2>>{batch}.launch();
  if (columns <= 32 || (columns > 128 && columns <= 160))
    return GemmTiles<float, SplitSums<2, 1>>{batch}.launch();
  if (rows > 64 && rows <= 96 && columns > 64 && columns <= 96)
    return GemmTiles<float, SplitSums<3, 1>>{batch}.launch();
  GemmTiles<float, SplitSums<2, 2>>{batch}.launch();
}

}  // namespace latke::detail

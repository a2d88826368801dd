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

/// A team is `Down` x `Across` warps, and a warp holds `Rows` x `Columns` blocks of results.
template <int Rows, int Columns, int Down, int Across>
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
  static constexpr int threads = Down * Across * warp_size;
  static constexpr int resident = Columns > 1 ? 2 : 6;
  static constexpr int rows = Down * Rows * side;
  static constexpr int columns = Across * Columns * side;
  static constexpr int depth = side;
  static constexpr int run = 2;
  static constexpr int runs = 2;

  /// Fitted to an H100's times: the blocks that the warps multiply, and the vectors that are split.
  static Index cost(const GemmBatch<float>& batch) {
    return 18 * Down * Across * GemmTile<float>::count(batch, Down * side, Across * side) +
           (rows + columns - 28) * GemmTile<float>::count(batch, rows, columns);
  }

  /// Both operands have their numbers in one order, which need not be that of memory.
  template <int Vectors>
  struct Stage {
    std::array<__nv_bfloat16, Vectors * pitch> numbers;

    __device__ void put(int vector, int lane, const std::array<GemmRun<float, run>, runs>& own) {
      const auto& [a, b] = own[0].numbers;
      const auto& [c, d] = own[1].numbers;
      __nv_bfloat16* to = &numbers[vector * pitch + lane * run * runs];
      split(to, {a.first, b.first}, {c.first, d.first});
      split(to + parts * side, {a.second, b.second}, {c.second, d.second});
    }
  };

  /// A warp stores every other vector, and so meets no bank twice.
  __device__ static int vector_of(int group) {
    return group / 8 * 8 + group % 4 * 2 + group / 4 % 2;
  }

  template <class Stages>
  __device__ void add(const GemmTile<float>& tile, const Stages& stages, int thread) {
    const __nv_bfloat16* lefts = stages.left.numbers.data() + first_row(thread, 0) * pitch;
    const __nv_bfloat16* rights = stages.right.numbers.data() + first_column(thread, 0) * pitch;
    std::array<Right, Columns> right;
    LATKE_UNROLL
    for (int j = 0; j < Columns; ++j) {
      if (j == 0 || tile.has_column(first_column(thread, j)))
        load(right[j], rights + j * Across * side * pitch);
    }
    LATKE_UNROLL
    for (int i = 0; i < Rows; ++i) {
      if (!tile.has_row(first_row(thread, i))) break;
      Left left;
      load(left, lefts + i * Down * side * pitch);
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
    return (Down * i + thread / warp_size % Down) * side;
  }
  __device__ static int first_column(int thread, int j) {
    return (Across * j + thread / warp_size / Down) * side;
  }

  /// Rounds two floats to a pair of bfloat16, and leaves the rest.
  __device__ static unsigned take_leading(float2& rest) {
    const auto leading = bits_as<unsigned>(__float22bfloat162_rn(rest));
    rest.x -= bits_as<float>(leading << 16);
    rest.y -= bits_as<float>(leading & 0xffff0000);
    return leading;
  }

  __device__ static void split(__nv_bfloat16* to, float2 first, float2 second) {
    LATKE_UNROLL
    for (int part = 0; part < parts; ++part)
      *reinterpret_cast<uint2*>(to + part * side) = {take_leading(first), take_leading(second)};
  }

  template <class Parts>
  __device__ static void load(Complex<Parts>& factor, const __nv_bfloat16* from) {
    LATKE_UNROLL
    for (int part = 0; part < parts; ++part) {
      load(factor.re[part], from + part * side);
      load(factor.im[part], from + (parts + part) * side);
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

/// Takes the tile that is fastest for the product's shape.
template <class... Sums>
void run_best_of(const GemmBatch<float>& batch) {
  const std::array costs{Sums::cost(batch)...};
  const std::array launches{
      +[](const GemmBatch<float>& own) { GemmTiles<float, Sums>{own}.launch(); }...};
  launches.at(std::min_element(costs.begin(), costs.end()) - costs.begin())(batch);
}

inline void run_split_sums(const GemmBatch<float>& batch) {
  run_best_of<SplitSums<2, 1, 1, 2>, SplitSums<3, 1, 1, 2>, SplitSums<2, 2, 2, 2>,
              SplitSums<3, 2, 2, 2>>(batch);
}

}  // namespace latke::detail

// A batch of complex products on a CPU. Each result is a dot product along k, so operands are read
// in place. A tile of results stays in registers, its right rows in the first cache, and a band of
// left rows in the second.
#pragma once

#include <latke/core/pack.hpp>
#include <latke/kernels/detail/gemm.hpp>

namespace latke::detail {

template <class Real>
class GemmDots {
  using T = Pack<Real>;
  using Number = Complex<Real>;
  static constexpr int pack_numbers = width_of<T> / 2;
  /// With two sums for each result, a tile takes three quarters of the registers.
  static constexpr int tile_lefts = vector_bytes == 64 ? 4 : 2;
  static constexpr int tile_rights = 3;
  static constexpr int depth = 64 * pack_numbers;
  static constexpr int band = 64;

 public:
  explicit GemmDots(const GemmBatch<Real>& batch)
      : batch_(batch), bands_(ceil_divide(batch.left.vectors, band)) {}

  void launch() const { for_each_index("latke::gemm", Index{batch_.jobs} * bands_, *this); }

  void operator()(Index task) const {
    const Index job = task / bands_;
    const int first = static_cast<int>(task % bands_) * band;
    Block block{{batch_.chunk(batch_.left, job) + first * batch_.left.pitch, batch_.left.pitch,
                 std::min(band, batch_.left.vectors - first)},
                {batch_.chunk(batch_.right, job), batch_.right.pitch, batch_.right.vectors},
                batch_.product(job) + first};
    const int whole = batch_.length / pack_numbers * pack_numbers;
    start_with_tail(block, whole);
    for (Index k = 0; k < whole; k += depth) {
      const Block part{block.left.from(k), block.right.from(k), block.products};
      const auto length = static_cast<int>(std::min<Index>(depth, whole - k));
      if (block.left.count <= 2 * tile_lefts ||
          block.right.count <= (tile_lefts - 1) * tile_rights) {
        add_block<tile_lefts, tile_rights>(part, length);
      } else {
        add_block<1, 1>(part, length);
      }
    }
  }

 private:
  struct Rows {
    const Number* start;
    Index pitch;
    int count;

    /// The last row stands in for any beyond it.
    const Number* operator[](int row) const { return start + std::min(row, count - 1) * pitch; }
    Rows from(Index k) const { return {start + k, pitch, count}; }
    Rows some(int first, int most) const {
      return {(*this)[first], pitch, std::min(most, count - first)};
    }
  };

  struct Block {
    Rows left;
    Rows right;
    Number* products;
  };

  /// Sets the products to their terms from `first` on, which do not fill a pack.
  void start_with_tail(const Block& block, int first) const {
    for (int j = 0; j < block.right.count; ++j) {
      for (int i = 0; i < block.left.count; ++i) {
        Number sum{};
        for (int k = first; k < batch_.length; ++k) {
          const Number left = block.left[i][k];
          sum = multiply_add(batch_.conjugate_left ? conj(left) : left, block.right[j][k], sum);
        }
        block.products[Index{j} * batch_.left.vectors + i] = sum;
      }
    }
  }

  /// A tile may prefetch `Rights` of the next right rows, and `Lefts` left rows of the next block.
  /// The last tiles take the left rows, which then push out little that is still needed.
  template <int Lefts, int Rights>
  void add_block(const Block& block, int length) const {
    const int across = ceil_divide(block.left.count, tile_lefts);
    int tiles_left = across * ceil_divide(block.right.count, tile_rights);
    const int lefts_each = ceil_divide(block.left.count, tiles_left);
    for (int j = 0; j < block.right.count; j += tile_rights) {
      const Rows right = block.right.some(j, tile_rights);
      const Rows next = j + tile_rights < block.right.count
                            ? block.right.some(j + tile_rights, tile_rights)
                            : block.right.from(depth);
      for (int i = 0; i < across; ++i) {
        const Block tile{block.left.some(i * tile_lefts, tile_lefts), right,
                         block.products + Index{j} * batch_.left.vectors + i * tile_lefts};
        std::array<const Number*, Lefts + Rights> ahead;
        for (int n = 0; n < Rights; ++n)
          ahead[n] = i + n * across < tile_rights ? next[i + n * across] : right.start;
        for (int n = 0; n < Lefts; ++n) {
          const int row = block.left.count - tiles_left * lefts_each + n;
          ahead[Rights + n] = n < lefts_each && row >= 0 ? block.left[row] + depth : right.start;
        }
        --tiles_left;
        if (right.count == 3) {
          add_tile<3>(tile, length, ahead);
        } else if (right.count == 2) {
          add_tile<2>(tile, length, ahead);
        } else {
          add_tile<1>(tile, length, ahead);
        }
      }
    }
  }

  LATKE_INLINE static T load_once(const Number* from) {
    T pack = load_unaligned<T>(&from->re);
    finish_here(pack);
    return pack;
  }

  template <int Distance>
  LATKE_INLINE static T swap_lanes(T pack) {
    return make_pack<T>([=](int lane) { return pack[lane ^ Distance]; });
  }

  /// Leaves the sum of a pack's complex numbers in each of them.
  template <int Distance = pack_numbers>
  LATKE_INLINE static T fold(T pack) {
    if constexpr (Distance < 2) {
      return pack;
    } else {
      return fold<Distance / 2>(pack + swap_lanes<Distance>(pack));
    }
  }

  /// From the sums of the products of like parts, and of unlike parts.
  LATKE_INLINE static Number total(T like, T unlike, Real sign) {
    const T left_real =
        make_pack<T>([=](int lane) { return lane % 2 == 0 ? like[lane] : unlike[lane - 1]; });
    const T left_imaginary =
        make_pack<T>([=](int lane) { return lane % 2 == 0 ? like[lane + 1] : unlike[lane]; });
    const T signs = make_pack<T>([=](int lane) { return lane % 2 == 0 ? -sign : sign; });
    const T sum = fold(fma(left_imaginary, signs, left_real));
    return {sum[0], sum[1]};
  }

  template <int Rights, std::size_t Ahead>
  LATKE_FLATTEN void add_tile(const Block tile, int length,
                              std::array<const Number*, Ahead> ahead) const {
    std::array<T, Rights * tile_lefts> like{};
    std::array<T, Rights * tile_lefts> unlike{};
    std::array<const Number*, tile_lefts> rows;
    LATKE_UNROLL
    for (int i = 0; i < tile_lefts; ++i) rows[i] = tile.left[i];
    for (Index k = 0; k < length; k += pack_numbers) {
      LATKE_UNROLL
      for (const Number* row : ahead) __builtin_prefetch(row + k, 0, 2);
      std::array<T, tile_lefts> left;
      LATKE_UNROLL
      for (int i = 0; i < tile_lefts; ++i) left[i] = load_once(rows[i] + k);
      LATKE_UNROLL
      for (int j = 0; j < Rights; ++j) {
        const T right = load_once(tile.right.start + j * tile.right.pitch + k);
        LATKE_UNROLL
        for (int i = 0; i < tile_lefts; ++i)
          like[j * tile_lefts + i] = fma(left[i], right, like[j * tile_lefts + i]);
        LATKE_UNROLL
        for (int i = 0; i < tile_lefts; ++i)
          unlike[j * tile_lefts + i] =
              fma(left[i], swap_lanes<1>(right), unlike[j * tile_lefts + i]);
      }
    }
    const Real sign = batch_.conjugate_left ? -1 : 1;
    LATKE_UNROLL
    for (int n = 0; n < Rights * tile_lefts; ++n) {
      if (n % tile_lefts >= tile.left.count) continue;
      Number& product = tile.products[Index{n / tile_lefts} * batch_.left.vectors + n % tile_lefts];
      product = product + total(like[n], unlike[n], sign);
    }
  }

  GemmBatch<Real> batch_;
  int bands_;
};

template <class Real>
void run_own_gemms(const GemmBatch<Real>& batch) {
  GemmDots<Real>(batch).launch();
}

}  // namespace latke::detail

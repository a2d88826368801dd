// On a CPU, where a pack's neighbours along its line lie, if lanes do not simply move on by one.
#pragma once

#include <latke/core/field.hpp>

namespace latke::detail {

/// The neighbours of one pack at one offset. Their slots are at up to four distances, as they wrap
/// around x or y or not, and each of those reaches into two blocks.
struct LaneShift {
  int count;
  std::array<int, 8> blocks;             ///< from the pack's own
  std::array<std::uint16_t, 8> takers;   ///< a bit for each lane that reads that block
  std::array<std::uint8_t, 16> sources;  ///< for each lane, the lane that it reads
};

class LaneShifts {
 public:
  /// An offset is dx + dy * `row_step`. It has a dy only if rows are joined.
  static constexpr int row_step = 1 << 8;

  LaneShifts() = default;
  /// Valid while the field's lattice lives.
  explicit LaneShifts(const AnyField& field);

  /// `first` is the pack's first site in its line. Far offsets are worked out in `spare`.
  const LaneShift& at(int first, int offset, LaneShift& spare) const {
    const int dy = (offset + row_step / 2) >> 8;
    const int dx = offset - dy * row_step;
    if (std::abs(dx) > reach || std::abs(dy) > reach) return spare = find(first, dx, dy);
    return table_[((first >> width_bits_) * rows_ + dy) * side + dx];
  }

 private:
  static constexpr int reach = 3;
  static constexpr int side = 2 * reach + 1;

  LaneShift find(int first, int dx, int dy) const;

  int width_bits_ = 0;
  int line_sites_ = 0;
  int row_period_ = 0;
  int plane_period_ = 0;              ///< in slots
  Index rows_ = 1;                    ///< of offsets, for each pack
  const LaneShift* table_ = nullptr;  ///< at the first pack's zero offset
};

}  // namespace latke::detail

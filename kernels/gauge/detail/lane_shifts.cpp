#include <latke/kernels/gauge/detail/lane_shifts.hpp>

#include <bit>

namespace latke::detail {

LaneShifts::LaneShifts(const AnyField& field) {
  const Layout& layout = field.layout();
  width_bits_ = std::countr_zero(static_cast<unsigned>(layout.width));
  line_sites_ = layout.line_sites;
  row_period_ = layout.period[0];
  plane_period_ = layout.period[0] * (layout.joined ? layout.period[1] : 1);
  const int y_reach = layout.joined ? reach : 0;
  rows_ = 2 * y_reach + 1;
  using Tables = std::map<std::array<int, 3>, std::vector<LaneShift>>;
  std::vector<LaneShift>& table =
      field.geometry().workspace<Tables>()[{layout.width, row_period_, plane_period_}];
  if (table.empty()) {
    for (int first = 0; first < line_sites_; first += layout.width) {
      for (int dy = -y_reach; dy <= y_reach; ++dy) {
        for (int dx = -reach; dx <= reach; ++dx) table.push_back(find(first, dx, dy));
      }
    }
  }
  table_ = &table[y_reach * side + reach];
}

LaneShift LaneShifts::find(int first, int dx, int dy) const {
  const int width = 1 << width_bits_;
  const auto modulo = [](int value, int period) { return (value % period + period) % period; };
  LaneShift shift{};
  for (int lane = 0; lane < std::min(width, line_sites_ - first); ++lane) {
    const int x = (first + lane) % row_period_;
    const int slot =
        modulo(first + lane - x + dy * row_period_, plane_period_) + modulo(x + dx, row_period_);
    const int block = (slot >> width_bits_) - (first >> width_bits_);
    const auto n = std::find(shift.blocks.begin(), shift.blocks.begin() + shift.count, block) -
                   shift.blocks.begin();
    if (n == shift.count) shift.blocks.at(shift.count++) = block;
    shift.takers.at(n) |= 1U << lane;
    shift.sources.at(lane) = slot % width;
  }
  return shift;
}

}  // namespace latke::detail

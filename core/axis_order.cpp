#include <latke/core/axis_order.hpp>

#include <limits>
#include <span>

namespace latke {
namespace {

/// What a stencil loses at the ends of rows and planes, in ns for a site. All are by place.
double overhead(const Coordinates& extent, const Coordinates& grid) {
  if (grid[0] > 1) return 200.0 / extent[0];
  return (grid[1] > 1 ? 600.0 : 60.0) / extent[0] / extent[1];
}

}  // namespace

AxisOrder::AxisOrder(int dimensions, const Coordinates& local_extent, const Coordinates& grid) {
  double least = std::numeric_limits<double>::infinity();
  constexpr std::array<Permutation, 6> permutations{
      {{0, 1, 2}, {1, 0, 2}, {0, 2, 1}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}}};
  const int count = on_gpu || dimensions == 1 ? 1 : dimensions == 2 ? 2 : 6;
  for (const Permutation& axes : std::span(permutations).first(count)) {
    AxisOrder tried;
    tried.axes_ = axes;
    for (std::uint8_t place = 0; place < 3; ++place) tried.places_.at(axes.at(place)) = place;
    // Files and arrays have x fastest, and cost more to move in any other order.
    const double moving = axes[0] != 0 ? 0.8 : axes[1] != 1 ? 0.05 : 0;
    const double cost = moving + overhead(tried.to_places(local_extent), tried.to_places(grid));
    if (cost < least) {
      least = cost;
      *this = tried;
    }
  }
}

}  // namespace latke

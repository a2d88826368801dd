#include <latke/kernels/gauge/steps.hpp>

#include <latke/core/error.hpp>

#include <algorithm>
#include <set>

namespace latke {
namespace {

Steps parse_shape(std::string_view shape) {
  constexpr std::string_view letters = "xyztTZYX";
  if (shape.empty() || shape.size() > max_steps) {
    throw Error("a loop shape has 1 to ", max_steps, " steps, not ", shape.size());
  }
  Steps steps;
  for (const char letter : shape) {
    if (letters.find(letter) == std::string_view::npos) {
      throw Error("the loop shape '", shape, "' may hold only x, y, z, t and their capitals");
    }
    steps.push_back(static_cast<int>(letters.find(letter)));
  }
  if (displacement(steps) != std::array<int, 4>{}) {
    throw Error("the loop shape '", shape, "' is open: it ends at (",
                join(displacement(steps), ", "), ")");
  }
  return steps;
}

Steps starting_at(Steps loop, std::size_t start) {
  std::ranges::rotate(loop, loop.begin() + static_cast<std::ptrdiff_t>(start));
  return loop;
}

/// The least of all the ways to write a loop.
Steps canonical(const Steps& loop) {
  Steps least = loop;
  for (const Steps& oriented : {loop, reverse(loop)}) {
    for (std::size_t start = 0; start < loop.size(); ++start) {
      least = std::min(least, starting_at(oriented, start));
    }
  }
  return least;
}

}  // namespace

Steps reverse(const Steps& steps) {
  Steps back(steps.rbegin(), steps.rend());
  for (int& step : back) step = reverse(step);
  return back;
}

std::array<int, 4> displacement(const Steps& steps) {
  std::array<int, 4> end{};
  for (const int step : steps) end[axis_of(step)] += is_backward(step) ? -1 : 1;
  return end;
}

std::vector<Steps> loops_of_shape(std::string_view shape) {
  const Steps model = parse_shape(shape);
  std::set<Steps> loops;
  std::array<int, 4> axes{0, 1, 2, 3};
  do {
    for (int reflected = 0; reflected < 16; ++reflected) {
      Steps image = model;
      for (int& step : image) {
        const int axis = axes[axis_of(step)];
        step = is_backward(step) != ((reflected >> axis & 1) != 0) ? reverse(axis) : axis;
      }
      loops.insert(canonical(image));
    }
  } while (std::ranges::next_permutation(axes).found);
  return {loops.begin(), loops.end()};
}

std::vector<Steps> paths_of_loops(const std::vector<Steps>& loops, int mu) {
  std::vector<Steps> paths;
  for (const Steps& loop : loops) {
    for (const Steps& oriented : {loop, reverse(loop)}) {
      for (std::size_t start = 0; start < loop.size(); ++start) {
        if (oriented[start] != mu) continue;
        const Steps from_link = starting_at(oriented, start);
        paths.emplace_back(from_link.begin() + 1, from_link.end());
      }
    }
  }
  return paths;
}

}  // namespace latke

// Paths on the lattice, in MILC's and QUDA's code: steps 0 to 3 go forwards along x, y, z and t,
// and step 7 - d goes backwards along axis d.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace latke {

using Steps = std::vector<int>;

/// The longest path or loop. Improved actions stay below ten steps.
inline constexpr int max_steps = 64;

constexpr bool is_backward(int step) { return step > 3; }
constexpr int reverse(int step) { return 7 - step; }
constexpr int axis_of(int step) { return is_backward(step) ? reverse(step) : step; }

Steps reverse(const Steps& steps);

/// Where the steps lead from the origin.
std::array<int, 4> displacement(const Steps& steps);

/// The distinct loops that rotations and reflections make of a shape, counting a loop's
/// translations and its reverse as the same. A shape is a word of x, y, z and t that closes, with
/// capitals going backwards: "xyXY" is the plaquette.
std::vector<Steps> loops_of_shape(std::string_view shape);

/// For each time that a loop crosses a link along `mu`, the rest of the loop from x + mu to x.
std::vector<Steps> paths_of_loops(const std::vector<Steps>& loops, int mu);

}  // namespace latke

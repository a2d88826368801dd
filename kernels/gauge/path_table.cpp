#include <latke/kernels/gauge/path_table.hpp>

#include <latke/core/error.hpp>
#include <latke/kernels/gauge/detail/hop_program.hpp>

#include <cmath>

namespace latke {
namespace {

using detail::WeightedSteps;

void check_count(std::size_t count) {
  if (count > PathTable::max_paths) {
    throw Error("a path table may have at most ", PathTable::max_paths, " paths a direction");
  }
}

void check_length(std::size_t index, std::ptrdiff_t length) {
  if (length < 1 || length > max_steps) {
    throw Error("path ", index, " has ", length, " steps; a path has 1 to ", max_steps);
  }
}

void check_path(const Steps& path, std::size_t index, int mu, std::size_t length) {
  check_length(index, std::ssize(path));
  const auto refuse = [&](const std::string& cause) {
    throw Error("path ", index, " for direction ", mu, ", {", join(path, ", "), "}, ", cause);
  };
  if (path.size() != length) refuse(text("lacks the ", length, " steps it has for direction 0"));
  for (const int step : path) {
    if (step < 0 || step > 7) refuse("has a step outside 0 to 7");
  }
  if (displacement(path) != displacement({reverse(mu)})) {
    refuse("is open: it must lead from x + mu to x");
  }
}

/// Takes a shape's paths out of the table, if all of them have one weight.
std::optional<double> take_shape(std::array<WeightedSteps, 4>& table, const char* shape) {
  const std::vector<Steps> loops = loops_of_shape(shape);
  std::optional<double> common;
  for (int mu = 0; mu < 4; ++mu) {
    for (const Steps& path : paths_of_loops(loops, mu)) {
      const auto found = table[mu].extract(path);
      const double weight = found ? found.mapped() : 0;
      if (weight != common.value_or(weight)) return std::nullopt;
      common = weight;
    }
  }
  return common;
}

std::optional<UsualShapes> recognise(std::array<WeightedSteps, 4> table) {
  const std::optional<double> plaquette = take_shape(table, "xyXY");
  const std::optional<double> rectangle = take_shape(table, "xxyXXY");
  const std::optional<double> parallelogram = take_shape(table, "xyzXYZ");
  if (!plaquette || !rectangle || !parallelogram || table != std::array<WeightedSteps, 4>{}) {
    return std::nullopt;
  }
  return UsualShapes{*plaquette, *rectangle, *parallelogram};
}

}  // namespace

PathTable::PathTable(std::array<std::vector<Steps>, 4> paths, std::vector<double> coefficients)
    : paths_(std::move(paths)), coefficients_(std::move(coefficients)) {
  compile();
}

PathTable::PathTable(const int* const* const* paths, const int* lengths, const double* coefficients,
                     int count) {
  check_count(count);
  coefficients_.assign(coefficients, coefficients + count);
  for (int i = 0; i < count; ++i) {
    const int length = coefficients[i] == 0 ? 0 : lengths[i];
    if (coefficients[i] != 0) check_length(i, length);
    for (int mu = 0; mu < 4; ++mu) paths_[mu].emplace_back(paths[mu][i], paths[mu][i] + length);
  }
  compile();
}

void PathTable::compile() {
  check_count(coefficients_.size());
  std::array<WeightedSteps, 4> table;
  for (int mu = 0; mu < 4; ++mu) {
    if (paths_[mu].size() != coefficients_.size()) {
      throw Error("a path table has ", coefficients_.size(), " coefficients but ",
                  paths_[mu].size(), " paths for direction ", mu);
    }
    for (std::size_t i = 0; i < coefficients_.size(); ++i) {
      if (coefficients_[i] == 0) continue;
      if (!std::isfinite(coefficients_[i])) throw Error("path ", i, " has no finite coefficient");
      check_path(paths_[mu][i], i, mu, paths_[0][i].size());
      table[mu][paths_[mu][i]] += coefficients_[i];
    }
    std::erase_if(table[mu], [](const auto& path) { return path.second == 0; });
  }
  usual_ = recognise(table);
  program_ = detail::compile_paths(table);
}

int PathTable::halo_depth() const { return std::max(1, program_->depth); }

double PathTable::nominal_flops() const {
  double products = 1;
  for (std::size_t i = 0; i < coefficients_.size(); ++i) {
    if (coefficients_[i] != 0) products += static_cast<double>(paths_[0][i].size() - 1);
  }
  return 4 * 198 * products;
}

}  // namespace latke

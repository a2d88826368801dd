#pragma once

#include <latke/kernels/gauge/steps.hpp>

#include <memory>
#include <optional>

namespace latke {

namespace detail {
struct HopProgram;
}

/// The coefficients of a table that consists of whole sets of the usual shapes.
struct UsualShapes {
  double plaquette = 0;
  double rectangle = 0;
  double parallelogram = 0;
};

/// The paths of a gauge force, as MILC and QUDA hold them.
class PathTable {
 public:
  static constexpr std::size_t max_paths = 1 << 16;

  /// `paths[mu][i]` must lead from x + mu to x and have the same length for every mu. Throws if
  /// it does not, unless its coefficient is zero: such paths are skipped.
  PathTable(std::array<std::vector<Steps>, 4> paths, std::vector<double> coefficients);

  /// From the arguments of QUDA's gauge force: `paths[mu][i][step]`, `lengths[i]` and
  /// `coefficients[i]`.
  PathTable(const int* const* const* paths, const int* lengths, const double* coefficients,
            int count);

  const std::vector<Steps>& paths(int mu) const { return paths_.at(mu); }
  const std::vector<double>& coefficients() const { return coefficients_; }

  /// Set if the fast kernels apply, in whatever order the paths were given.
  const std::optional<UsualShapes>& usual_shapes() const { return usual_; }

  int halo_depth() const;

  /// The customary count of operations for a site: 198 for each matrix product in the table.
  double nominal_flops() const;

  const std::shared_ptr<const detail::HopProgram>& program() const { return program_; }

 private:
  void compile();

  std::array<std::vector<Steps>, 4> paths_;
  std::vector<double> coefficients_;
  std::optional<UsualShapes> usual_;
  std::shared_ptr<const detail::HopProgram> program_;
};

}  // namespace latke

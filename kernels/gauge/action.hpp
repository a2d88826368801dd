#pragma once

#include <latke/kernels/gauge/path_table.hpp>

namespace latke {

struct LoopTerm {
  std::string shape;  ///< as in "xxyXXY"; see loops_of_shape
  double coefficient;
};

/// S / beta = the sum over terms, sites and the shape's loops W of coefficient (1 - Re tr W / 3).
class Action {
 public:
  static constexpr std::size_t max_terms = 64;

  explicit Action(std::vector<LoopTerm> terms);

  /// Rectangles with coefficient c1, and plaquettes with 1 - 8 c1.
  static Action improved(double c1);
  static Action wilson() { return improved(0); }
  /// "wilson", "symanzik" (tree level), "iwasaki" or "dbw2".
  static Action named(std::string_view name);

  const std::vector<LoopTerm>& terms() const { return terms_; }
  const PathTable& table() const { return table_; }

  /// The number of loops at a site, each counted with the modulus of its coefficient.
  double weight() const;

  /// The largest eigenvalue of the quadratic form for weak waves: 16 for the Wilson action.
  double stiffness() const;

  /// The step above which the flow's Runge-Kutta scheme amplifies the shortest waves.
  double flow_step_bound() const { return 2.51 / stiffness(); }

  const std::shared_ptr<const detail::HopProgram>& loop_program() const { return program_; }

 private:
  std::vector<LoopTerm> terms_;
  std::vector<std::vector<Steps>> loops_;  ///< of each term
  PathTable table_;
  std::shared_ptr<const detail::HopProgram> program_;
};

}  // namespace latke

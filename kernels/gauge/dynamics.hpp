// Molecular dynamics for H = -sum tr P² + S: dU/dt = P U and dP/dt = -(beta / 6) TA[U sum c Path].
#pragma once

#include <latke/kernels/gauge/action.hpp>
#include <latke/kernels/gauge/gauge_field.hpp>

namespace latke {

/// Of order 2, 2 and 4, with 1, 2 and 5 forces a step. The last two are Omelyan, Mryglod and
/// Folk's schemes of least error.
enum class Integrator { leapfrog, omelyan2, omelyan4 };

Integrator integrator_named(std::string_view name);

/// The forces in a trajectory. All but the last are followed by an update of the links.
Index force_count(Integrator integrator, int steps);

/// Holds one more gauge field. All calls are collective.
template <class Real>
class Dynamics {
 public:
  static constexpr int max_steps = 1'000'000;

  Dynamics(const Lattice<4>& lattice, Action action, double beta, Integrator integrator);

  /// Moves the momenta on for a time `length`, and leaves the links in `end`, which may be `start`.
  void evolve(Su3Field<Real>& end, const Su3Field<Real>& start, MomentumField<Real>& momenta,
              double length, int steps);

 private:
  Action action_;
  double beta_;
  Integrator integrator_;
  Su3Field<Real> spare_;
};

}  // namespace latke

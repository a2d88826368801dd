// The gradient flow dU/dt = -TA[U sum_i c_i Path_i] U, by Lüscher's third-order Runge-Kutta scheme.
#pragma once

#include <latke/kernels/gauge/observables.hpp>

#include <functional>

namespace latke {

/// 0.02, or a quarter of the action's stability bound if that is less.
double default_flow_step(const Action& action);

struct FlowPoint {
  double time;
  CloverObservables observables;
};

/// Holds one more gauge field and one momentum field. All calls are collective.
template <class Real, int Rows = 2>
class GradientFlow {
 public:
  static constexpr double max_steps = 1e8;

  GradientFlow(const Lattice<4>& lattice, Action action);

  /// One step, with no measurement or check.
  void step(GaugeField<Real, Rows>& links, double size);

  /// Flows for `time`, shortening the last step if need be, and reports the start and every step.
  /// Throws if the action rises by more than rounding.
  void run(GaugeField<Real, Rows>& links, double time, double step_size,
           const std::function<void(const FlowPoint&)>& report);

 private:
  Action action_;
  GaugeField<Real, Rows> spare_;
  MomentumField<Real> generator_;
};

}  // namespace latke

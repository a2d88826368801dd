#include <latke/kernels/gauge/flow.hpp>

#include <latke/kernels/gauge/force.hpp>

#include <charconv>
#include <cmath>
#include <format>
#include <limits>

namespace latke {
namespace {

/// So that three steps of 0.1 are reported as 0.3.
double rounded_time(double time) {
  const std::string digits = std::format("{:.15}", time);
  std::from_chars(digits.data(), digits.data() + digits.size(), time);
  return time;
}

}  // namespace

double default_flow_step(const Action& action) {
  return std::min(0.02, action.flow_step_bound() / 4);
}

template <class Real, int Rows>
GradientFlow<Real, Rows>::GradientFlow(const Lattice<4>& lattice, Action action)
    : action_(std::move(action)),
      spare_(detail::links_with_halo<Real, Rows>(lattice, action_.table())),
      generator_(lattice) {}

template <class Real, int Rows>
void GradientFlow<Real, Rows>::step(GaugeField<Real, Rows>& links, double size) {
  const Region region("latke::flow_step");
  // The scheme's low-storage form: each stage's generator is made from the one before it.
  for (const detail::ForceUse& stage :
       {detail::ForceUse{0, -size / 4, true, &spare_},
        detail::ForceUse{-17.0 / 9, -size * 8 / 9, true, &spare_},
        detail::ForceUse{-1, -size * 3 / 4, false, &spare_, true}}) {
    detail::apply_force(generator_, links, action_.table(), stage);
    std::swap(links, spare_);
  }
}

template <class Real, int Rows>
void GradientFlow<Real, Rows>::run(GaugeField<Real, Rows>& links, double time, double step_size,
                                   const std::function<void(const FlowPoint&)>& report) {
  if (!(time >= 0 && step_size > 0 && std::isfinite(step_size) && time / step_size <= max_steps)) {
    throw Error("cannot flow for a time of ", time, " in steps of ", step_size,
                ": the time must not be negative, the step must be positive, and the limit is ",
                max_steps, " steps");
  }
  const auto steps = static_cast<int>(std::ceil(time / step_size * (1 - 1e-12)));
  const double rounding = 64 * std::numeric_limits<Real>::epsilon() * action_.weight();
  FlowPoint point{0, clover(links)};
  const auto action_per_site = [&] {
    return gauge_action(links, action_, 1, point.observables.plaquettes) /
           static_cast<double>(links.geometry().volume());
  };
  double action = action_per_site();
  if (!std::isfinite(action)) throw Error("cannot flow links that are not finite");
  report(point);
  for (int done = 1; done <= steps; ++done) {
    const double whole = rounded_time(done * step_size);
    const double size = whole <= time ? step_size : time - point.time;
    step(links, size);
    point = {done == steps ? time : whole, clover(links)};
    const double before = std::exchange(action, action_per_site());
    if (!(action <= before + rounding)) {
      throw Error("the flow is unstable: the action per site rose from ", before, " to ", action,
                  " at t = ", point.time, "; use a smaller step, such as ",
                  std::format("{:.3}", std::min(size / 2, default_flow_step(action_))));
    }
    report(point);
  }
}

#define LATKE_INSTANTIATE(Real, Rows) template class GradientFlow<Real, Rows>;
LATKE_FOR_GAUGE_FIELDS(LATKE_INSTANTIATE)
#undef LATKE_INSTANTIATE

}  // namespace latke

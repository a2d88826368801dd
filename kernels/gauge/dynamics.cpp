#include <latke/kernels/gauge/dynamics.hpp>

#include <latke/kernels/gauge/force.hpp>

#include <cmath>

namespace latke {
namespace {

/// An update of the momenta and then one of the links, as shares of a step.
struct Stage {
  double kick;
  double drift;
};

/// A step is symmetric: it ends with its first kick again.
std::vector<Stage> stages_of(Integrator integrator) {
  if (integrator == Integrator::leapfrog) return {{0.5, 1}};
  if (integrator == Integrator::omelyan2) {
    constexpr double outer = 0.1931833275037836;
    return {{outer, 0.5}, {1 - 2 * outer, 0.5}};
  }
  constexpr Stage first{0.08398315262876693, 0.2539785108410595};
  constexpr Stage second{0.6822365335719091, -0.03230286765269967};
  constexpr Stage third{0.5 - first.kick - second.kick, 1 - 2 * (first.drift + second.drift)};
  return {first, second, third, {third.kick, second.drift}, {second.kick, first.drift}};
}

}  // namespace

Integrator integrator_named(std::string_view name) {
  if (name == "leapfrog") return Integrator::leapfrog;
  if (name == "omelyan2") return Integrator::omelyan2;
  if (name == "omelyan4") return Integrator::omelyan4;
  throw Error("there is no integrator '", name, "'; choose leapfrog, omelyan2 or omelyan4");
}

Index force_count(Integrator integrator, int steps) {
  return std::ssize(stages_of(integrator)) * steps + 1;
}

template <class Real>
Dynamics<Real>::Dynamics(const Lattice<4>& lattice, Action action, double beta,
                         Integrator integrator)
    : action_(std::move(action)),
      beta_(beta),
      integrator_(integrator),
      spare_(detail::links_with_halo<Real, 2>(lattice, action_.table())) {}

template <class Real>
void Dynamics<Real>::evolve(Su3Field<Real>& end, const Su3Field<Real>& start,
                            MomentumField<Real>& momenta, double length, int steps) {
  const Region region("latke::dynamics");
  if (steps < 1 || steps > max_steps || !std::isfinite(length * beta_)) {
    throw Error("cannot integrate for a time of ", length, " at beta = ", beta_, " in ", steps,
                " steps: both must be finite, and the limit is 1 to ", max_steps, " steps");
  }
  spare_.geometry().require_same(start.geometry(), "Dynamics");
  spare_.geometry().require_same(end.geometry(), "Dynamics");
  const std::vector<Stage> stages = stages_of(integrator_);
  const double size = length / steps;
  const double pull = -size * beta_ / 6;
  const Su3Field<Real>* links = &start;
  // One kernel makes a kick and the drift after it. Kicks that meet between steps are one.
  double carried = 0;
  for (int step = 0; step < steps; ++step) {
    for (const Stage& stage : stages) {
      const double kick = stage.kick + std::exchange(carried, 0);
      detail::apply_force(momenta, *links, action_.table(),
                          {1, pull * kick, true, &spare_, true, size * stage.drift});
      std::swap(end, spare_);
      links = &end;
    }
    carried = stages[0].kick;
  }
  detail::apply_force(momenta, end, action_.table(), {1, pull * carried});
}

template class Dynamics<float>;
template class Dynamics<double>;

}  // namespace latke

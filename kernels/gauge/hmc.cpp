#include <latke/kernels/gauge/hmc.hpp>

#include <latke/core/random.hpp>
#include <latke/kernels/gauge/force.hpp>
#include <latke/kernels/gauge/observables.hpp>

#include <cmath>

namespace latke {
namespace {

HmcParameters completed(HmcParameters parameters, Index volume) {
  if (!std::isfinite(parameters.beta * parameters.length) || !(parameters.length > 0)) {
    throw Error("HMC needs a finite beta and a positive length, not ", parameters.beta, " and ",
                parameters.length);
  }
  if (parameters.steps == 0) parameters.steps = default_hmc_steps(parameters, volume);
  return parameters;
}

}  // namespace

int default_hmc_steps(const HmcParameters& parameters, Index volume) {
  // At order p, the mean of delta H grows as V (frequency step)^2p. The frequency combines that of
  // the stiffest weak wave with the rate at which the momenta turn a loop. The factors are fitted.
  const double frequency =
      std::sqrt(std::abs(parameters.beta) * parameters.action.stiffness() / 6 + 4);
  const auto sites = static_cast<double>(std::max<Index>(volume, 256));
  double rate = (parameters.integrator == Integrator::leapfrog ? 1 : 0.27) * std::pow(sites, 0.25);
  // The fourth order would allow steps so long that they come near to being unstable.
  if (parameters.integrator == Integrator::omelyan4)
    rate = std::max(0.6, 0.14 * std::pow(sites, 0.125));
  const double steps = std::ceil(parameters.length * frequency * rate);
  if (!(steps <= Dynamics<double>::max_steps)) {
    throw Error("this beta and length need ", steps, " steps, and the limit is ",
                Dynamics<double>::max_steps);
  }
  return std::max(1, static_cast<int>(steps));
}

template <class Real>
Hmc<Real>::Hmc(Su3Field<Real> links, HmcParameters parameters)
    : parameters_(completed(std::move(parameters), links.geometry().volume())),
      links_(std::move(links)),
      current_(measure(links_)),
      proposal_(detail::links_with_halo<Real, 2>(links_.lattice(), parameters_.action.table())),
      momenta_(links_.lattice()),
      dynamics_(links_.lattice(), parameters_.action, parameters_.beta, parameters_.integrator) {
  if (const double defect = su3_defect(links_); !(defect <= su3_tolerance)) {
    throw Error("HMC needs links in SU(3), and these are off by ", defect);
  }
}

template <class Real>
Hmc<Real>::Measured Hmc<Real>::measure(const Su3Field<Real>& links) const {
  links.reserve_halo(parameters_.action.table().halo_depth());
  const Plaquettes found = plaquettes(links);
  return {found.mean(), gauge_action(links, parameters_.action, parameters_.beta, found)};
}

template <class Real>
Trajectory Hmc<Real>::run(int number, Accept accept) {
  const Region region("latke::hmc");
  if (number < 1) throw Error("trajectories count from 1, not from ", number);
  const RandomKey key{parameters_.seed, static_cast<std::uint32_t>(number)};
  fill_momenta(momenta_, key);
  const double kinetic = kinetic_energy(momenta_);
  dynamics_.evolve(proposal_, links_, momenta_, parameters_.length, parameters_.steps);
  const Measured proposed = measure(proposal_);
  const double delta_h = (kinetic_energy(momenta_) - kinetic) + (proposed.action - current_.action);
  if (accept == Accept::always && !std::isfinite(delta_h)) {
    throw Error("trajectory ", number, " is not finite; use more steps");
  }
  // The decision's number comes from the stream of a site that no lattice has.
  const double uniform = RandomStream(key, Geometry::max_volume).uniform_pair()[0];
  int accepted = accept == Accept::always || uniform < std::exp(-delta_h) ? 1 : 0;
  MPI_Bcast(&accepted, 1, MPI_INT, 0, links_.geometry().comm().get());
  if (accepted != 0) {
    std::swap(links_, proposal_);
    current_ = proposed;
  }
  return {delta_h, accepted != 0, current_.plaquette};
}

template class Hmc<float>;
template class Hmc<double>;

}  // namespace latke

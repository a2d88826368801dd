// Hybrid Monte Carlo. A trajectory depends on the links, the parameters and its number alone, so a
// chain has the same bits on any ranks and threads, and saved links are all that a restart needs.
#pragma once

#include <latke/kernels/gauge/dynamics.hpp>

namespace latke {

struct HmcParameters {
  double beta = 0;
  std::uint64_t seed = 0;
  Action action = Action::wilson();
  Integrator integrator = Integrator::omelyan4;
  double length = 1;
  int steps = 0;  ///< 0 for `default_hmc_steps`
};

/// Enough steps to accept over 70% in equilibrium on a lattice of so many sites.
int default_hmc_steps(const HmcParameters& parameters, Index volume);

struct Trajectory {
  double delta_h;
  bool accepted;
  double plaquette;  ///< of the links that the chain goes on with
};

/// Far from equilibrium nearly all trajectories may be rejected, so thermalisation skips the test.
enum class Accept { metropolis, always };

/// Holds the chain's links, two more gauge fields and one momentum field. Calls are collective.
template <class Real>
class Hmc {
 public:
  Hmc(Su3Field<Real> links, HmcParameters parameters);

  /// `number` counts from 1. It is the `use` of the trajectory's random numbers.
  Trajectory run(int number, Accept accept = Accept::metropolis);

  const Su3Field<Real>& links() const { return links_; }
  /// With the number of steps filled in.
  const HmcParameters& parameters() const { return parameters_; }

 private:
  struct Measured {
    double plaquette;
    double action;
  };

  Measured measure(const Su3Field<Real>& links) const;

  HmcParameters parameters_;
  Su3Field<Real> links_;
  Measured current_;
  Su3Field<Real> proposal_;
  MomentumField<Real> momenta_;
  Dynamics<Real> dynamics_;
};

}  // namespace latke

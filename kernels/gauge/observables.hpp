// Gauge observables, defined in docs/conventions.md. All calls are collective, and give every rank
// the same bits on any number of ranks and threads.
#pragma once

#include <latke/kernels/gauge/action.hpp>
#include <latke/kernels/gauge/gauge_field.hpp>

namespace latke {

/// Means of Re tr / 3.
struct Plaquettes {
  double spatial;
  double temporal;

  double mean() const { return (spatial + temporal) / 2; }
};

struct CloverObservables {
  Plaquettes plaquettes;
  double energy;
  double charge;
};

template <class Real, int Rows>
Plaquettes plaquettes(const GaugeField<Real, Rows>& links);

template <class Real, int Rows>
CloverObservables clover(const GaugeField<Real, Rows>& links);

/// The mean of Re tr / 3 over the loops of a shape, such as "xxyXXY" for rectangles.
template <class Real, int Rows>
double mean_loop(const GaugeField<Real, Rows>& links, const std::string& shape);

/// The mean of Re tr U / 3.
template <class Real, int Rows>
double link_trace(const GaugeField<Real, Rows>& links);

/// The mean of tr / 3 of the product of the links once around t.
template <class Real, int Rows>
Complex<double> polyakov_loop(const GaugeField<Real, Rows>& links);

template <class Real, int Rows>
double gauge_action(const GaugeField<Real, Rows>& links, const Action& action, double beta);

/// The same, with no pass over the links if their plaquettes are all that the action needs.
template <class Real, int Rows>
double gauge_action(const GaugeField<Real, Rows>& links, const Action& action, double beta,
                    const Plaquettes& known) {
  const std::optional<UsualShapes>& shapes = action.table().usual_shapes();
  if (!shapes || shapes->rectangle != 0 || shapes->parallelogram != 0) {
    return gauge_action(links, action, beta);
  }
  const auto loops = static_cast<double>(6 * links.geometry().volume());
  return beta * shapes->plaquette * loops * (1 - known.mean());
}

/// The squared gradient of the action. It allocates a momentum field.
template <class Real, int Rows>
double force_norm2(const GaugeField<Real, Rows>& links, const Action& action, double beta);

/// -sum tr P².
template <class Real>
double kinetic_energy(const MomentumField<Real>& momenta);

}  // namespace latke

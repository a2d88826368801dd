// Products of the four general complex 3x3 matrices at each site. Both calls are collective, and
// the result may be one of the factors.
#pragma once

#include <latke/kernels/gauge/gauge_field.hpp>

namespace latke {

/// c_mu(x) = a_mu(x) b_mu, with the same b at all sites.
template <class Real>
void multiply(GaugeField<Real>& c, const GaugeField<Real>& a, const std::array<Matrix<Real>, 4>& b);

/// c_mu(x) = a_mu(x) b_mu(x), with the adjoint of one factor if asked.
template <class Real>
void multiply(GaugeField<Real>& c, const GaugeField<Real>& a, const GaugeField<Real>& b,
              Adjoint adjoint = Adjoint::none);

}  // namespace latke

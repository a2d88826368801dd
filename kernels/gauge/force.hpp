#pragma once

#include <latke/kernels/gauge/gauge_field.hpp>
#include <latke/kernels/gauge/path_table.hpp>

namespace latke {

/// Collective. P_mu(x) <- P_mu(x) - step TA[U_mu(x) sum_i c_i Path_i], where TA takes the
/// traceless anti-Hermitian part.
template <class Real, int Rows>
void gauge_force(MomentumField<Real>& momenta, const GaugeField<Real, Rows>& links,
                 const PathTable& table, double step);

namespace detail {

/// What the force kernel does with F = TA[U sum_i c_i Path_i].
struct ForceUse {
  /// X = keep P + factor F. If `keep` is zero, P is not read.
  double keep;
  double factor;
  /// Whether P <- X. If not, the new links have their rounding removed.
  bool store = true;
  /// If given, a field like the links that receives exp(X) U.
  AnyField* new_links = nullptr;
};

template <class Real, int Rows>
void apply_force(MomentumField<Real>& momenta, const GaugeField<Real, Rows>& links,
                 const PathTable& table, const ForceUse& use);

}  // namespace detail

template <class Real, int Rows>
void gauge_force(MomentumField<Real>& momenta, const GaugeField<Real, Rows>& links,
                 const PathTable& table, double step) {
  const Region region("latke::gauge_force");
  detail::apply_force(momenta, links, table, {1, -step});
}

}  // namespace latke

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
  /// Whether P <- X.
  bool store = true;
  /// If given, a field like the links that receives exp(drift X) U.
  AnyField* new_links = nullptr;
  bool remove_rounding = false;
  double drift = 1;
};

template <class Real, int Rows>
void apply_force(MomentumField<Real>& momenta, const GaugeField<Real, Rows>& links,
                 const PathTable& table, const ForceUse& use);

/// Growing a halo later would copy the field, when more memory is in use.
template <class Real, int Rows>
GaugeField<Real, Rows> links_with_halo(const Lattice<4>& lattice, const PathTable& table) {
  GaugeField<Real, Rows> links(lattice);
  links.reserve_halo(table.halo_depth());
  return links;
}

}  // namespace detail

template <class Real, int Rows>
void gauge_force(MomentumField<Real>& momenta, const GaugeField<Real, Rows>& links,
                 const PathTable& table, double step) {
  const Region region("latke::gauge_force");
  detail::apply_force(momenta, links, table, {1, -step});
}

}  // namespace latke

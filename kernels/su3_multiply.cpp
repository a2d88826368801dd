#include <latke/kernels/su3_multiply.hpp>

#include <latke/kernels/gauge/detail/link_loop.hpp>

namespace latke {
namespace {

template <class Real>
struct SharedFactor {
  std::array<Matrix<Real>, 4> matrices;

  LATKE_INLINE Matrix<Pack<Real>> operator()(Index /*pack*/, int mu) const {
    using T = Pack<Real>;
    return make_matrix<T, 3, 3>([&](int i, int j) {
      return Complex<T>{matrices[mu](i, j).re - T{}, matrices[mu](i, j).im - T{}};
    });
  }
};

template <class Real>
struct FieldFactor {
  FieldData<const Real> field;

  LATKE_INLINE Matrix<Pack<Real>> operator()(Index pack, int mu) const {
    const Real* site = field.at_pack(pack);
    detail::prefetch_link<Matrix<Pack<Real>>>(site, mu);
    return detail::load_link<Matrix<Pack<Real>>>(site, mu);
  }
};

template <Adjoint Which, class Real, class Right>
void multiply_links(GaugeField<Real>& c, const GaugeField<Real>& a, const Right& right,
                    bool in_place) {
  c.geometry().require_same(a.geometry(), "multiply");
  const FieldFactor<Real> left{a.template read<Real>()};
  const FieldData<Real> product = c.template write<Real>();
  const bool streaming = !in_place && outgrows_caches(c.layout(), 72 * sizeof(Real));
  detail::for_each_link(
      "latke::su3_multiply", c.layout(), KOKKOS_LAMBDA(Index pack, int mu) {
        const auto result = multiply<Which>(left(pack, mu), right(pack, mu));
        if (!on_gpu && streaming) {
          detail::store_link<true>(product.at_pack(pack), mu, result);
        } else {
          detail::store_link(product.at_pack(pack), mu, result);
        }
      });
}

/// With a shared factor the rows are independent. One for each of a GPU's threads, in storage
/// order, runs as fast as a copy.
template <class Real>
struct MultiplyRows {
  static constexpr int lanes = block_lanes<Real>;
  static constexpr int team_rows = 4;

  Real* product;
  const Real* left;
  std::array<Matrix<Real>, 4> right;

  LATKE_INLINE void operator()(const Team& team) const {
    const unsigned thread = team.team_rank();
    const unsigned row = team.league_rank() * team_rows + thread / lanes;
    const Index at = Index{row} * 6 * lanes + 2 * (thread % lanes);
    store_components<Real>(
        product + at, load_components<Matrix<Real, 1, 3>, Real>(left + at) * right[row / 3 % 4]);
  }
};

}  // namespace

template <class Real>
void multiply(GaugeField<Real>& c, const GaugeField<Real>& a,
              const std::array<Matrix<Real>, 4>& b) {
#if LATKE_GPU
  using Rows = MultiplyRows<Real>;
  c.geometry().require_same(a.geometry(), "multiply");
  if (c.layout().period == a.layout().period) {
    constexpr int threads = Rows::team_rows * Rows::lanes;
    return for_each_team<threads, 8>(
        "latke::su3_multiply", c.stored_reals() / (6 * threads),
        Rows{c.template write<Real>().data, a.template read<Real>().data, b});
  }
#endif
  multiply_links<Adjoint::none>(c, a, SharedFactor<Real>{b}, &c == &a);
}

template <class Real>
void multiply(GaugeField<Real>& c, const GaugeField<Real>& a, const GaugeField<Real>& b,
              Adjoint adjoint) {
  c.geometry().require_same(b.geometry(), "multiply");
  const FieldFactor<Real> right{b.template read<Real>()};
  const bool in_place = &c == &a || &c == &b;
  if (adjoint == Adjoint::none) multiply_links<Adjoint::none>(c, a, right, in_place);
  if (adjoint == Adjoint::left) multiply_links<Adjoint::left>(c, a, right, in_place);
  if (adjoint == Adjoint::right) multiply_links<Adjoint::right>(c, a, right, in_place);
}

#define LATKE_INSTANTIATE(Real)                                                               \
  template void multiply(GaugeField<Real>&, const GaugeField<Real>&,                          \
                         const std::array<Matrix<Real>, 4>&);                                 \
  template void multiply(GaugeField<Real>&, const GaugeField<Real>&, const GaugeField<Real>&, \
                         Adjoint);
LATKE_INSTANTIATE(float)
LATKE_INSTANTIATE(double)
#undef LATKE_INSTANTIATE

}  // namespace latke

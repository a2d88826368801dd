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
  const bool streaming = !in_place && detail::outgrows_caches(c.layout(), 72 * sizeof(Real));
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

}  // namespace

template <class Real>
void multiply(GaugeField<Real>& c, const GaugeField<Real>& a,
              const std::array<Matrix<Real>, 4>& b) {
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

}  // namespace latke

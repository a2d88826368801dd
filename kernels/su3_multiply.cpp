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

/// A field without gaps. On a GPU the general address costs 1% of the bandwidth.
template <class Real>
struct DenseLinks {
  Real* data;

  explicit DenseLinks(const FieldData<Real>& field) : data(field.data) {}
  LATKE_INLINE Real* at_pack(Index pack) const { return data + slot_offset<Real>(pack, 72); }
};

template <class Real, class Links = FieldData<const Real>>
struct FieldFactor {
  Links field;

  LATKE_INLINE Matrix<Pack<Real>> operator()(Index pack, int mu) const {
    const Real* site = field.at_pack(pack);
    detail::prefetch_link<Matrix<Pack<Real>>>(site, mu);
    return detail::load_link<Matrix<Pack<Real>>>(site, mu);
  }
};

template <Adjoint Which, class Product, class Left, class Right>
struct MultiplyLinks {
  Product product;
  Left left;
  Right right;
  bool streaming;

  LATKE_INLINE void operator()(Index pack, int mu) const {
    const auto result = multiply<Which>(left(pack, mu), right(pack, mu));
    if (!on_gpu && streaming) {
      detail::store_link<true>(product.at_pack(pack), mu, result);
    } else {
      detail::store_link(product.at_pack(pack), mu, result);
    }
  }
};

template <Adjoint Which, template <class> class Links = FieldData, class Real, class Right>
void multiply_links(GaugeField<Real>& c, const GaugeField<Real>& a, const Right& right,
                    bool in_place) {
  using Left = FieldFactor<Real, Links<const Real>>;
  c.geometry().require_same(a.geometry(), "multiply");
  const bool streaming = !in_place && detail::outgrows_caches(c.layout(), 72 * sizeof(Real));
  detail::for_each_link("latke::su3_multiply", c.layout(),
                        MultiplyLinks<Which, Links<Real>, Left, Right>{
                            Links<Real>(c.template write<Real>()),
                            Left{Links<const Real>(a.template read<Real>())}, right, streaming});
}

}  // namespace

template <class Real>
void multiply(GaugeField<Real>& c, const GaugeField<Real>& a,
              const std::array<Matrix<Real>, 4>& b) {
  if constexpr (on_gpu) {
    if (c.layout().dense && a.layout().dense) {
      return multiply_links<Adjoint::none, DenseLinks>(c, a, SharedFactor<Real>{b}, &c == &a);
    }
  }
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

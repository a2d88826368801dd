#include <latke/kernels/gauge/observables.hpp>

#include <latke/kernels/detail/reducer.hpp>
#include <latke/kernels/gauge/detail/link_loop.hpp>

namespace latke {
namespace {

template <class Real>
struct SumSquares {
  FieldData<const Real> momenta;

  LATKE_INLINE void operator()(int /*group*/, const detail::Items& packs,
                               std::array<detail::Accumulator, 1>& sum) const {
    for (Index pack = packs.first; pack < packs.end; pack += packs.step) {
      Pack<Real> site{};
      LATKE_UNROLL
      for (int mu = 0; mu < 4; ++mu) {
        const auto p = detail::load_link<Algebra<Pack<Real>>>(momenta.at_pack(pack), mu);
        site = site + inner_product(p, p);
      }
      detail::add_sites(sum[0], site, momenta.layout.pack_sites(pack));
    }
  }
};

}  // namespace

template <class Real>
double kinetic_energy(const MomentumField<Real>& momenta) {
  detail::Reducer reducer(momenta.geometry(), 1);
  reducer.launch<detail::Teams<256, 2, 1>>("latke::kinetic_energy", std::array{Operation::sum},
                                           momenta.layout().pack_box().volume(),
                                           SumSquares<Real>{momenta.template read<Real>()});
  return reducer.sums<1>()[0];
}

template double kinetic_energy(const MomentumField<float>&);
template double kinetic_energy(const MomentumField<double>&);

}  // namespace latke

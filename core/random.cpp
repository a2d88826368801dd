#include <latke/core/random.hpp>

namespace latke {
namespace {

template <bool Gaussian, class Real>
void fill_sites(const Geometry& geometry, const FieldData<Real>& field, RandomKey key) {
  const Box local{{}, field.layout.extent};
  const Box global = geometry.global_box();
  const Index origin = global.number(geometry.local_box().first);
  for_each_index(
      "latke::fill_random", local.volume(), KOKKOS_LAMBDA(Index site) {
        const Coordinates x = local.point(site);
        RandomStream stream(key, origin + global.number(field.layout.order.to_axes(x)));
        Real* to = field.at_stored(x);
        for (int c = 0; c < field.reals; c += 2) {
          std::array<double, 2> pair = Gaussian ? stream.gaussian_pair() : stream.uniform_pair();
          if (!Gaussian) pair = {2 * pair[0] - 1, 2 * pair[1] - 1};
          to[field.offset(c)] = static_cast<Real>(pair[0]);
          if (c + 1 < field.reals) to[field.offset(c + 1)] = static_cast<Real>(pair[1]);
        }
      });
}

template <bool Gaussian>
void fill(AnyField& field, RandomKey key) {
  with_real(field, [&]<class Real>(Real) {
    fill_sites<Gaussian>(field.geometry(), field.write<Real>(), key);
  });
}

}  // namespace

void fill_uniform(AnyField& field, RandomKey key) { fill<false>(field, key); }

void fill_gaussian(AnyField& field, RandomKey key) { fill<true>(field, key); }

}  // namespace latke

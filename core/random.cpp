#include <latke/core/random.hpp>

#include <latke/core/stream_loop.hpp>

namespace latke {
namespace {

template <bool Gaussian, class Real>
void fill_sites(const Geometry& geometry, const FieldData<Real>& field, RandomKey key) {
  detail::for_each_stream(
      "latke::fill_random", geometry, key,
      KOKKOS_LAMBDA(const Coordinates& x, detail::PackStreams& streams) {
        Real* to = field.at_stored(x);
        for (int c = 0; c < field.reals; c += 2) {
          auto pair = Gaussian ? streams.gaussian_pair() : streams.uniform_pair();
          if (!Gaussian) pair = {2 * pair[0] - 1, 2 * pair[1] - 1};
          store_narrowed(to + field.offset(c), pair[0]);
          if (c + 1 < field.reals) store_narrowed(to + field.offset(c + 1), pair[1]);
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

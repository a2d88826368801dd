// A CPU has several ways through a stencil, by the site's type and the lattice's extents.
#include "support/fields.hpp"

#include <latke/kernels/site_loop.hpp>

namespace latke::test {
namespace {

template <class Site>
void add_neighbours(Field<Site, 3>& to, const Field<Site, 3>& from) {
  for_each_site(
      "add", neighbours(from, 5), write(to), KOKKOS_LAMBDA(const Stencil<Site, 3>& in, Site& out) {
        if constexpr (std::is_same_v<typename Stencil<Site, 3>::Value, Site>) {
          out = in(-1, 1, 0) + in(5, 0, -1);
        } else {
          for (int c = 0; c < in().size(); ++c) out[c] = in(-1, 1, 0)[c] + in(5, 0, -1)[c];
        }
      });
}

template <class Site>
class Stencils : public testing::Test {};
using StencilSites = testing::Types<float, Complex<double>, std::array<float, 3>>;
TYPED_TEST_SUITE(Stencils, StencilSites);

TYPED_TEST(Stencils, FindTheirNeighboursInRowsOfAnyLength) {
  using Real = RealOf<TypeParam>;
  // The last has planes that are swept in bands.
  for (const Extents& extents :
       {Extents{16, 3, 4}, {8, 5, 5}, {38, 2, 3}, {3, 2, 5}, {21, 40, 3}, {2112, 19, 2}}) {
    const auto single = uniform_field<TypeParam, 3>(alone(extents), 1);
    const Numbers in = gather(single);
    Numbers expected;
    for (Index real = 0; real < std::ssize(in); ++real) {
      const auto at = [&](const Extents& offsets) {
        const Index site = neighbour(extents, real / single.reals(), offsets);
        return static_cast<Real>(in[site * single.reals() + real % single.reals()]);
      };
      expected.push_back(at({-1, 1, 0}) + at({5, 0, -1}));
    }
    on_every_grid(extents, [&](const Geometry& geometry) {
      Field<TypeParam, 3> to{Lattice<3>(geometry)};
      add_neighbours(to, uniform_field<TypeParam, 3>(geometry, 1));
      EXPECT_TRUE(gather(to) == expected) << join(extents);
    });
  }
}

}  // namespace
}  // namespace latke::test

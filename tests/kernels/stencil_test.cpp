// A CPU reads neighbours in place or from copies, by the extents and the offsets.
#include "support/fields.hpp"

#include <latke/kernels/reduce.hpp>
#include <latke/kernels/site_loop.hpp>

#include <random>

namespace latke::test {
namespace {

using Offsets = std::array<int, 3>;

template <class Site>
using Written = std::conditional_t<has_runtime_size<Site>, SiteComponents<RealOf<Site>>, Site&>;

/// Returns the sum of the first component, unless the site is complex.
template <class Site>
double add_neighbours(Field<Site, 3>& to, const Field<Site, 3>& from, int depth, Offsets far) {
  return reduce_sites(
      "add", {Reduce::sum}, neighbours(from, depth), write(to),
      KOKKOS_LAMBDA(const Stencil<Site, 3>& in, Written<Site> out, Outputs<1>& first) {
        const Offsets offsets = far;  // nvcc captures nothing within `if constexpr`
        if constexpr (std::is_same_v<typename Stencil<Site, 3>::Value, Site>) {
          out = in(-1, 1, 0) + in.at(offsets) + in(1, 0, 0) + in.along(1, -1) + in();
          if constexpr (std::is_arithmetic_v<Site>) first[0] = out;
        } else {
          for (int c = 0; c < in().size(); ++c) {
            out[c] +=
                in(-1, 1, 0)[c] + in.at(offsets)[c] + in(1, 0, 0)[c] + in.along(1, -1)[c] + in()[c];
          }
          first[0] = out[0];
        }
      })[0];
}

template <class Site>
Field<Site, 3> make_field(const Geometry& geometry, std::uint32_t use) {
  Field<Site, 3> field = [&] {
    if constexpr (has_runtime_size<Site>) {
      return Field<Site, 3>(Lattice<3>(geometry), 5);
    } else {
      return Field<Site, 3>(Lattice<3>(geometry));
    }
  }();
  fill_uniform(field, {1, use});
  return field;
}

template <class Site>
void check_neighbours(const Extents& extents, int depth, const Offsets& far) {
  const auto single = make_field<Site>(alone(extents), 0);
  const Numbers in = gather(single);
  Numbers expected;
  for (Index real = 0; real < std::ssize(in); ++real) {
    const auto at = [&](const Extents& offsets) {
      const Index site = neighbour(extents, real / single.reals(), offsets);
      return static_cast<RealOf<Site>>(in[site * single.reals() + real % single.reals()]);
    };
    expected.push_back(at({-1, 1, 0}) + at({far[0], far[1], far[2]}) + at({1, 0, 0}) +
                       at({0, -1, 0}) + at({0, 0, 0}));
  }
  on_every_grid(extents, [&](const Geometry& geometry) {
    auto to = make_field<Site>(geometry, 1);
    const double total = add_neighbours(to, make_field<Site>(geometry, 0), depth, far);
    EXPECT_TRUE(gather(to) == expected) << join(extents) << " at " << far[0] << ' ' << far[1];
    EXPECT_EQ(total, to.format().complex ? 0 : reduce_components(to, Operation::sum)[0]);
  });
}

template <class Site>
class Stencils : public testing::Test {};
using StencilSites =
    testing::Types<float, Complex<double>, std::array<float, 3>, Components<double>>;
TYPED_TEST_SUITE(Stencils, StencilSites);

TYPED_TEST(Stencils, FindTheirNeighboursInRowsOfAnyLength) {
  // The last has planes that are swept in bands.
  for (const Extents& extents : {Extents{16, 3, 4},
                                 {8, 5, 5},
                                 {38, 2, 3},
                                 {3, 2, 5},
                                 {1, 70, 2},
                                 {21, 70, 3},
                                 {511, 29, 2},
                                 {515, 3, 2},
                                 {2112, 19, 2}}) {
    check_neighbours<TypeParam>(extents, 5, {5, 0, -1});
  }
}

TYPED_TEST(Stencils, FindNeighboursAtRandomOffsets) {
  std::mt19937 random(7);
  const auto between = [&](int low, int high) {
    return low + static_cast<int>(random() % (high - low + 1));
  };
  for (int round = 0; round < 40; ++round) {
    const int depth = round < 36 ? between(1, 9) : between(16, 19);
    check_neighbours<TypeParam>({between(1, 50), between(1, 24), between(2, 3)}, depth,
                                {between(-depth, depth), between(-depth, depth), between(-1, 1)});
  }
}

TYPED_TEST(Stencils, ReadNanBeyondTheirDepth) {
  const Geometry geometry(Extents{21, 9, 4});
  auto to = make_field<TypeParam>(geometry, 1);
  for (const Offsets& far : {Offsets{3, 0, 0}, {1, -3, 0}, {0, 4096, -1}}) {
    add_neighbours(to, make_field<TypeParam>(geometry, 0), 2, far);
    const Numbers found = gather(to);
    EXPECT_TRUE(std::ranges::all_of(found, [](double x) { return std::isnan(x); }));
  }
}

double narrow_next(Field<float, 3>& to, const Field<double, 3>& from) {
  return reduce_sites(
      "narrow", {Reduce::sum}, neighbours(from), write(to),
      KOKKOS_LAMBDA(const Stencil<double, 3>& in, float& out, Outputs<1>& total) {
        out = static_cast<float>(in(1, 0, 0));
        total[0] = in();
      })[0];
}

TEST(MixedPrecisionStencils, WriteFloatsFromTheMiddleOfAPack) {
  // A split of x or y makes the interior start one pack of doubles into the line.
  for (const Extents& extents : {Extents{600, 3, 3}, Extents{4, 90, 3}, Extents{8, 60, 3}}) {
    const Numbers in = gather(make_field<double>(alone(extents), 0));
    Numbers expected;
    for (Index site = 0; site < std::ssize(in); ++site)
      expected.push_back(static_cast<float>(in[neighbour(extents, site, {1, 0, 0})]));
    on_every_grid(extents, [&](const Geometry& geometry) {
      const auto from = make_field<double>(geometry, 0);
      auto to = make_field<float>(geometry, 1);
      EXPECT_EQ(narrow_next(to, from), sum(from));
      EXPECT_EQ(gather(to), expected);
    });
  }
}

void sum_cube(Field<double, 3>& to, const Field<double, 3>& from, int depth) {
  for_each_site(
      "cube", neighbours(from, depth), write(to),
      KOKKOS_LAMBDA(const Stencil<double, 3>& in, double& out) {
        for (int z = -depth; z <= depth; ++z) {
          for (int y = -depth; y <= depth; ++y) {
            for (int x = -depth; x <= depth; ++x) out += in(x, y, z);
          }
        }
      });
}

TEST(LargeStencils, ReadAThousandOffsets) {
  // The cube is the whole lattice, from any site.
  on_every_grid({11, 11, 11}, [](const Geometry& geometry) {
    const auto from = make_field<double>(geometry, 0);
    auto to = make_field<double>(geometry, 1);
    sum_cube(to, from, 5);
    EXPECT_LE(largest_difference(gather(to), Numbers(geometry.volume(), sum(from))), 1e-12);
  });
}

TEST(LargeStencils, WriteFieldsThatOutgrowTheCaches) {
  if (world_size() > 1) GTEST_SKIP() << "each rank's part would fit";
  check_neighbours<Complex<double>>({101, 103, 105}, 1, {0, 0, 1});
}

}  // namespace
}  // namespace latke::test

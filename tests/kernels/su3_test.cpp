#include "support/gauge.hpp"

#include <latke/kernels/arithmetic.hpp>
#include <latke/kernels/gauge/observables.hpp>
#include <latke/kernels/su3_multiply.hpp>

#include <cstring>

namespace latke::test {
namespace {

const Extents odd{5, 7, 3, 9};

template <class Real>
class Su3 : public testing::Test {};
TYPED_TEST_SUITE(Su3, Reals);

TYPED_TEST(Su3, MultipliesBySharedMatrices) {
  using Full = Storage<TypeParam, 3>;
  const AnyField shared = Full::random(alone({1, 1, 1, 1}), 5);
  const Numbers wide = gather(shared);
  const std::vector<TypeParam> reals(wide.begin(), wide.end());
  std::array<Matrix<TypeParam>, 4> b{};
  std::memcpy(b.data(), reals.data(), sizeof(b));
  const naive::Links factors = to_naive(shared);
  // The last is large enough for the stores that bypass the caches.
  for (const Extents& extents :
       {odd, Extents{6, 6, 6, 6}, Extents{16, 16, 16, world_size() == 1 ? 15 : 1}}) {
    naive::Links expected = to_naive(Full::random(alone(extents)));
    for (std::size_t n = 0; n < expected.matrices.size(); ++n) {
      expected.matrices[n] = expected.matrices[n] * factors.matrices[n % 4];
    }
    on_every_grid(extents, [&](const Geometry& geometry) {
      GaugeField<TypeParam> c{Lattice<4>(geometry)};
      multiply(c, Full::random(geometry), b);
      EXPECT_LE(relative_difference(to_naive(c), expected), 4 * epsilon<TypeParam>);
    });
  }
}

TYPED_TEST(Su3, MultipliesFieldsWithEitherAdjoint) {
  using Full = Storage<TypeParam, 3>;
  const naive::Links a = to_naive(Full::random(alone(odd), 1));
  const naive::Links b = to_naive(Full::random(alone(odd), 2));
  for (const Adjoint adjoint : {Adjoint::none, Adjoint::left, Adjoint::right}) {
    naive::Links expected = a;
    for (std::size_t n = 0; n < a.matrices.size(); ++n) {
      expected.matrices[n] = (adjoint == Adjoint::left ? dagger(a.matrices[n]) : a.matrices[n]) *
                             (adjoint == Adjoint::right ? dagger(b.matrices[n]) : b.matrices[n]);
    }
    on_every_grid(odd, [&](const Geometry& geometry) {
      auto in_place = Full::random(geometry, 1);
      in_place.reserve_halo(1);
      multiply(in_place, in_place, Full::random(geometry, 2), adjoint);
      EXPECT_LE(relative_difference(to_naive(in_place), expected), 4 * epsilon<TypeParam>);
    });
  }
  auto c = Full::random(alone(odd));
  EXPECT_REFUSED(multiply(c, c, Full::random(alone({4, 4, 4, 4}))), "lattices differ");
}

TYPED_TEST(Su3, RandomLinksAndMomentaHaveTheirDistributions) {
  const Geometry geometry(Extents{8, 8, 8, 8});
  const auto links = Storage<TypeParam, 2>::random(geometry);
  EXPECT_LE(su3_defect(links), 8 * epsilon<TypeParam>);
  double second = 0;
  naive::Number third;
  const double count = 4 * 4096;
  for (const naive::Mat& u : to_naive(links).matrices) {
    second += std::norm(trace(u)) / count;
    third += std::pow(trace(u), 3) / count;
  }
  EXPECT_NEAR(second, 1, 0.04);
  EXPECT_NEAR(third.real(), 1, 0.1);
  const auto momenta = random_momenta<TypeParam>(geometry);
  double energy = 0;
  std::array<double, 3> diagonal{};
  for (const naive::Mat& p : to_naive(momenta).matrices) {
    energy -= trace(p * p).real();
    for (int i = 0; i < 3; ++i) diagonal[i] += std::norm(p.e[i][i]) / count;
  }
  EXPECT_NEAR(kinetic_energy(momenta) / energy, 1, 100 * epsilon<TypeParam>);
  EXPECT_NEAR(energy / count, 4, 0.06);
  for (const double square : diagonal) EXPECT_NEAR(square, 1.0 / 3, 0.015);
}

TYPED_TEST(Su3, ConversionToTwoRowsIsChecked) {
  const Geometry geometry(odd);
  const auto original = Storage<TypeParam, 2>::random(geometry);
  GaugeField<TypeParam> full(original.lattice());
  Su3Field<TypeParam> back(original.lattice());
  convert(full, original);
  EXPECT_EQ(convert(back, full), 0);
  EXPECT_EQ(gather(back), gather(original));

  multiply_by_constant(full, 1 + 1e-5);
  EXPECT_NEAR(convert(back, full), 3e-5, 1e-6);
  EXPECT_LE(largest_difference(gather(back), gather(original)), 8 * epsilon<TypeParam>);

  const Numbers good = gather(full);
  for (const double factor : {-1.0, 0.0, 1.001, std::nan("")}) {
    Numbers one_bad = good;
    for (std::size_t i = good.size() - 18; i < good.size(); ++i) one_bad[i] *= factor;
    scatter(full, one_bad);
    EXPECT_REFUSED(convert(back, full), "not in SU(3)");
  }
}

TYPED_TEST(Su3, LinksStayUnitaryOverManyUpdates) {
  const Geometry geometry(Extents{4, 2, 2, 2});
  auto links = Storage<TypeParam, 2>::random(geometry);
  const auto momenta = random_momenta<TypeParam>(geometry);
  for (int n = 0; n < 500; ++n) update_links(links, momenta, 0.5);
  EXPECT_LE(su3_defect(links), 10 * epsilon<TypeParam>);
}

template <class Storage>
class LinkUpdate : public testing::Test {};
TYPED_TEST_SUITE(LinkUpdate, Storages);

TYPED_TEST(LinkUpdate, IsTheExponentialAtAnyStep) {
  using Real = TypeParam::Real;
  for (const double step : {0.0, 1e-7, 0.125, -0.5, 20.0}) {
    auto single = TypeParam::random(alone(odd));
    const auto momenta = random_momenta<Real>(single.geometry());
    const naive::Links expected = rotated(to_naive(single), to_naive(momenta), step);
    update_links(single, momenta, step);
    EXPECT_LE(relative_difference(to_naive(single), expected),
              (10 + 30 * std::abs(step)) * epsilon<Real>)
        << step;
    on_every_grid(odd, [&](const Geometry& geometry) {
      auto links = TypeParam::random(geometry);
      update_links(links, random_momenta<Real>(geometry), step);
      EXPECT_EQ(gather(links), gather(single));
    });
  }
}

}  // namespace
}  // namespace latke::test

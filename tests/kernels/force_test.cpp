#include "support/gauge.hpp"

#include <latke/kernels/gauge/force.hpp>
#include <latke/kernels/gauge/observables.hpp>

#include <random>

namespace latke::test {
namespace {

std::vector<Action> actions() {
  return {Action::wilson(), Action::named("iwasaki"),
          Action({{"xyXY", 1.5}, {"xxyXXY", -0.25}, {"xyzXYZ", 0.5}}),
          Action({{"xyXzYZ", 0.25}, {"xxxyXXXY", -0.5}, {"xyXYxyXY", 0.125}})};
}

/// Random walks of mixed lengths that lead from x + mu to x.
PathTable random_table(int count, unsigned seed) {
  std::mt19937 random(seed);
  std::array<std::vector<Steps>, 4> paths;
  std::vector<double> coefficients;
  for (int i = 0; i < count; ++i) {
    coefficients.push_back(i == 5 ? 0 : 0.25 * (i + 1));
    for (int mu = 0; mu < 4; ++mu) {
      Steps path{reverse(mu)};
      for (int pair = 0; pair < (i + 1) % 4; ++pair) {
        const int axis = static_cast<int>(random() % 4);
        for (const int step : {axis, reverse(axis)}) path.push_back(step);
      }
      std::shuffle(path.begin(), path.end(), random);
      paths[mu].push_back(path);
    }
  }
  return {paths, coefficients};
}

template <class Storage>
void check_force(const Extents& extents, const PathTable& table) {
  using Real = Storage::Real;
  SCOPED_TRACE(text(table.coefficients().size(), " paths"));
  const auto links = Storage::random(alone(extents));
  auto single = random_momenta<Real>(links.geometry());
  naive::Links expected = to_naive(single);
  gauge_force(single, links, table, 0.5);
  if (world_size() == 1) {
    const naive::Links force = naive::force(to_naive(links), paths_of(table), table.coefficients());
    for (std::size_t n = 0; n < force.matrices.size(); ++n) {
      expected.matrices[n] = expected.matrices[n] + -0.5 * force.matrices[n];
    }
    EXPECT_LE(relative_difference(to_naive(single), expected), 40 * epsilon<Real>) << join(extents);
  }
  // The run on one rank compares these same bits with the naive force.
  const Numbers bits = gather(single);
  on_every_grid(extents, [&](const Geometry& geometry) {
    auto momenta = random_momenta<Real>(geometry);
    gauge_force(momenta, Storage::random(geometry), table, 0.5);
    EXPECT_EQ(gather(momenta), bits);
  });
}

template <class Storage>
class Force : public testing::Test {};
TYPED_TEST_SUITE(Force, Storages);

TYPED_TEST(Force, OfActionsMatchesTheNaiveOne) {
  for (const Action& action : actions()) {
    if (action.table().usual_shapes()) check_force<TypeParam>({6, 6, 6, 6}, action.table());
    check_force<TypeParam>({5, 7, 3, 9}, action.table());
  }
}

TYPED_TEST(Force, OfAnyTableMatchesTheNaiveOne) {
  for (const int count : {1, 3, 7})
    check_force<TypeParam>({9, 3, 2, 4}, random_table(count, count));
}

TYPED_TEST(Force, OnTinyLongAndWideLattices) {
  for (const Extents& extents :
       {Extents{1, 2, 1, 4}, Extents{33, 2, 2, 2}, Extents{2, 11, 19, 2}, Extents{515, 2, 1, 2},
        Extents{259, 3, 1, 2}, Extents{19, 21, 1, 2}}) {
    check_force<TypeParam>(extents, actions()[2].table());
  }
  check_force<TypeParam>({17, 1, 2, 2}, actions()[3].table());
}

TYPED_TEST(Force, OfLoopsThatReachFurtherThanRowsAreLong) {
  const Action action({{"xxxxxyXXXXXY", 1}});
  for (const Extents& extents : {Extents{3, 7, 1, 2}, Extents{8, 3, 2, 1}, Extents{11, 6, 1, 2}})
    check_force<TypeParam>(extents, action.table());
}

TEST(ForceIdentities, IsTheDerivativeOfTheAction) {
  const Geometry geometry(Extents{5, 4, 3, 6});
  const double beta = 2.5;
  const auto direction = random_momenta<double>(geometry);
  const naive::Links p = to_naive(direction);
  for (const Action& action : actions()) {
    MomentumField<double> force(direction.lattice());
    gauge_force(force, Storage<double, 2>::random(geometry), action.table(), beta / 3);
    const naive::Links f = to_naive(force);
    double derivative = 0;
    for (std::size_t n = 0; n < f.matrices.size(); ++n)
      derivative += trace(f.matrices[n] * p.matrices[n]).real();
    const auto error = [&](double step) {
      const auto moved = [&](double by) {
        auto links = Storage<double, 2>::random(geometry);
        update_links(links, direction, by);
        return gauge_action(links, action, beta);
      };
      return (moved(step) - moved(-step)) / (2 * step) - derivative;
    };
    EXPECT_NEAR(error(2e-3) / error(1e-3), 4, 0.01);
    EXPECT_NEAR((4 * error(1e-3) - error(2e-3)) / 3, 0, 1e-6);
    EXPECT_NEAR(
        force_norm2(Storage<double, 2>::random(geometry), action, beta) / kinetic_energy(force),
        0.5, 1e-14);
  }
}

TEST(ForceIdentities, IsGaugeCovariant) {
  const Geometry geometry(Extents{5, 4, 3, 6});
  const auto links = Storage<double, 2>::random(geometry);
  const naive::Links g = to_naive(Storage<double, 2>::random(geometry, 9));
  GaugeField<double> full(links.lattice());
  scatter(full, transformed(to_naive(links), g).reals());
  Su3Field<double> moved(links.lattice());
  convert(moved, full);
  for (const Action& action : actions()) {
    MomentumField<double> before(links.lattice());
    MomentumField<double> after(links.lattice());
    gauge_force(before, links, action.table(), 1);
    gauge_force(after, moved, action.table(), 1);
    naive::Links expected = to_naive(before);
    for (std::size_t n = 0; n < expected.matrices.size(); ++n) {
      expected.matrices[n] =
          g.matrices[n / 4 * 4] * expected.matrices[n] * dagger(g.matrices[n / 4 * 4]);
    }
    EXPECT_LE(relative_difference(to_naive(after), expected), 1e-14);
  }
}

TEST(ForceChecks, RefuseMismatchedLattices) {
  auto momenta = random_momenta<double>(Geometry(Extents{4, 4, 4, 8}));
  const auto links = Storage<double, 2>::random(Geometry(Extents{4, 4, 4, 4}));
  EXPECT_REFUSED(gauge_force(momenta, links, Action::wilson().table(), 1), "lattices differ");
}

}  // namespace
}  // namespace latke::test

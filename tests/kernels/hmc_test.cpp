#include "support/gauge.hpp"

#include <latke/kernels/gauge/autocorrelation.hpp>
#include <latke/kernels/gauge/hmc.hpp>
#include <latke/kernels/gauge/observables.hpp>

#include <cmath>
#include <random>

namespace latke::test {
namespace {

constexpr std::array integrators{Integrator::leapfrog, Integrator::omelyan2, Integrator::omelyan4};

Action chair_action() { return Action({{"xyXY", 1.2}, {"xyXzYZ", -0.03}}); }

Su3Field<double> hot_links(const Geometry& geometry) {
  return Storage<double, 2>::random(geometry);
}

TEST(Dynamics, RunsBackToItsStart) {
  const Lattice<4> lattice({5, 3, 2, 4});
  for (const Integrator integrator : integrators) {
    const auto start = hot_links(lattice);
    auto momenta = random_momenta<double>(lattice);
    const Numbers first_momenta = gather(momenta);
    Su3Field<double> links(lattice);
    Dynamics<double> dynamics(lattice, Action::named("symanzik"), 4, integrator);
    dynamics.evolve(links, start, momenta, 0.7, 3);
    EXPECT_GT(largest_difference(gather(links), gather(start)), 0.5);
    dynamics.evolve(links, links, momenta, -0.7, 3);
    EXPECT_LT(largest_difference(gather(links), gather(start)), 1e-12);
    EXPECT_LT(largest_difference(gather(momenta), first_momenta), 1e-12);
  }
}

TEST(Dynamics, EachIntegratorHasItsOrder) {
  const Lattice<4> lattice({4, 3, 3, 4});
  for (const Action& action : {Action::wilson(), Action::named("iwasaki"), chair_action()}) {
    for (const Integrator integrator : integrators) {
      const auto delta_h = [&](int steps) {
        const HmcParameters parameters{2.5, 1, action, integrator, 0.25, steps};
        return Hmc<double>(hot_links(lattice), parameters).run(1).delta_h;
      };
      EXPECT_NEAR(std::log2(delta_h(4) / delta_h(8)), integrator == Integrator::omelyan4 ? 4 : 2,
                  0.1);
    }
  }
}

TEST(Hmc, TheChainIsTheSameOnAnyRanksAndAcrossARestart) {
  const Extents extents{5, 3, 4, 3};
  const HmcParameters parameters{3, 7, Action::named("symanzik"), Integrator::leapfrog, 1, 6};
  const auto run = [](Hmc<double>& hmc, int first, int last, Numbers& seen) {
    for (int number = first; number <= last; ++number) {
      const Trajectory found = hmc.run(number, number < 7 ? Accept::always : Accept::metropolis);
      seen.insert(seen.end(), {found.delta_h, found.accepted ? 1.0 : 0.0, found.plaquette});
    }
  };
  Hmc<double> whole(hot_links(alone(extents)), parameters);
  Numbers expected;
  run(whole, 1, 10, expected);
  EXPECT_GT(std::ranges::count(expected, 0.0), 0) << "none was rejected";
  on_every_grid(extents, [&](const Geometry& geometry) {
    Numbers seen;
    Hmc<double> first(hot_links(geometry), parameters);
    run(first, 1, 5, seen);
    Su3Field<double> links{Lattice<4>(Geometry(extents))};
    scatter(links, gather(first.links()));
    Hmc<double> second(std::move(links), parameters);
    run(second, 6, 10, seen);
    EXPECT_EQ(seen, expected);
    EXPECT_EQ(gather(second.links()), gather(whole.links()));
  });
}

/// Chains do not depend on the ranks, so the long ones run on a single rank only.
class Ensemble : public testing::Test {
 protected:
  void SetUp() override {
    if (world_size() > 1) GTEST_SKIP();
  }

  template <class Real, class Measure>
  static ChainMean mean_of(const HmcParameters& parameters, int count, const Measure& measure) {
    constexpr int thermalizing = 20;
    Hmc<Real> hmc(Storage<Real, 2>::random(alone({4, 4, 4, 4})), parameters);
    Numbers values;
    for (int number = 1; number <= thermalizing + count; ++number) {
      const bool counts = number > thermalizing;
      const Trajectory found = hmc.run(number, counts ? Accept::metropolis : Accept::always);
      if (counts) values.push_back(measure(hmc.links(), found));
    }
    EXPECT_LT(su3_defect(hmc.links()), 16 * epsilon<Real>);
    return chain_mean(values);
  }

  static void expect_mean(const ChainMean& found, double expected, double largest_error) {
    EXPECT_LT(found.error.value_or(1), largest_error);
    EXPECT_NEAR(found.mean.value_or(0), expected, 3.5 * found.error.value_or(0));
  }
};

// The steps are so coarse that without the accept step the means would be far off.

TEST_F(Ensemble, TheMeanOfExpMinusDeltaHIsOne) {
  const auto weight = [](const auto&, const Trajectory& found) { return std::exp(-found.delta_h); };
  expect_mean(mean_of<double>({4, 1, Action::wilson(), Integrator::leapfrog, 1, 8}, 600, weight), 1,
              0.08);
}

TEST_F(Ensemble, ThePlaquetteFollowsTheStrongCouplingSeries) {
  const auto plaquette = [](const auto&, const Trajectory& found) { return found.plaquette; };
  expect_mean(
      mean_of<double>({2, 2, Action::wilson(), Integrator::leapfrog, 1, 4}, 1000, plaquette),
      0.12881, 8e-4);
  expect_mean(mean_of<float>({1, 3}, 400, plaquette), 0.060130, 7e-4);
}

TEST_F(Ensemble, TheSquaredForceFollowsFromTheLoops) {
  constexpr double beta = 1.5;
  constexpr double c1 = -0.331;
  const Action action = Action::improved(c1);
  const auto excess = [&](const Su3Field<double>& links, const Trajectory& found) {
    return force_norm2(links, action, beta) / (32 * beta * 256) -
           ((1 - 8 * c1) * found.plaquette + 3 * c1 * mean_loop(links, "xxyXXY"));
  };
  expect_mean(mean_of<double>({beta, 4, action, Integrator::omelyan2, 1, 4}, 300, excess), 0, 6e-3);
}

TEST_F(Ensemble, TheDefaultStepsAcceptMost) {
  const auto chance = [](const auto&, const Trajectory& found) {
    return std::min(1.0, std::exp(-found.delta_h));
  };
  for (const Integrator integrator : integrators) {
    EXPECT_GT(mean_of<double>({6, 5, Action::wilson(), integrator}, 40, chance).mean, 0.7);
  }
}

TEST(Hmc, RefusesWhatCannotRun) {
  const Lattice<4> lattice({4, 3, 2, 4});
  EXPECT_REFUSED(Hmc<double>(Su3Field<double>(lattice), {6}), "needs links in SU(3)");
  EXPECT_REFUSED(Hmc<double>(hot_links(lattice), {std::nan("")}), "finite beta");
  EXPECT_REFUSED(Hmc<double>(hot_links(lattice), {1e300}), "the limit is");
  EXPECT_REFUSED(Hmc<double>(hot_links(lattice), {6}).run(0), "count from 1");
  EXPECT_REFUSED(integrator_named("euler"), "choose leapfrog");
}

TEST(ChainMean, AllowsForAutocorrelation) {
  // x' = r x + noise has tau_int = (1 + r) / (2 (1 - r)) and the variance 1 / (1 - r²).
  for (const double r : {0.0, 0.9}) {
    std::mt19937_64 generator(1);
    std::normal_distribution<double> noise;
    Numbers values(100000);
    for (std::size_t n = 1; n < values.size(); ++n)
      values[n] = r * values[n - 1] + noise(generator);
    const ChainMean found = chain_mean(values);
    EXPECT_NEAR(found.tau_int.value_or(0) * 2 * (1 - r) / (1 + r), 1, 0.15);
    EXPECT_NEAR(found.error.value_or(0) * std::sqrt(1e5) * (1 - r), 1, 0.08);
    EXPECT_FALSE(starts_far_off(values));
    std::fill_n(values.begin(), 1000, 30);
    EXPECT_TRUE(starts_far_off(values));
  }
  EXPECT_FALSE(chain_mean({}).mean);
  EXPECT_FALSE(chain_mean(Numbers{3}).error);
  EXPECT_EQ(chain_mean(Numbers{3, 3, 3}).error, 0);
}

}  // namespace
}  // namespace latke::test

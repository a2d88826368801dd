#include "support/gauge.hpp"

#include <latke/kernels/gauge/flow.hpp>
#include <latke/kernels/gauge/flow_scales.hpp>

namespace latke::test {
namespace {

template <class Links>
Numbers observables_of(const Links& links) {
  const CloverObservables found = clover(links);
  const Complex<double> polyakov = polyakov_loop(links);
  const Plaquettes alone = plaquettes(links);
  return {found.plaquettes.spatial,
          found.plaquettes.temporal,
          alone.spatial,
          alone.temporal,
          mean_loop(links, "xxyXXY"),
          link_trace(links),
          polyakov.re,
          polyakov.im,
          found.energy,
          found.charge};
}

template <class Storage>
class Gauge : public testing::Test {};
TYPED_TEST_SUITE(Gauge, Storages);

TYPED_TEST(Gauge, ObservablesMatchTheNaiveOnes) {
  for (const Extents& extents : {Extents{5, 7, 3, 9}, Extents{6, 6, 6, 6}, Extents{10, 1, 2, 4}}) {
    const auto links = TypeParam::random(alone(extents));
    const naive::Observables o = measure(to_naive(links));
    const Numbers expected{o.plaquette_spatial,
                           o.plaquette_temporal,
                           o.plaquette_spatial,
                           o.plaquette_temporal,
                           o.rectangle,
                           o.link_trace,
                           o.polyakov.real(),
                           o.polyakov.imag(),
                           o.energy,
                           o.charge};
    const Numbers found = observables_of(links);
    for (std::size_t i = 0; i < found.size(); ++i) {
      EXPECT_NEAR(found[i], expected[i],
                  100 * epsilon<typename TypeParam::Real> * (1 + std::abs(expected[i])))
          << i;
    }
    on_every_grid(extents, [&](const Geometry& geometry) {
      EXPECT_EQ(observables_of(TypeParam::random(geometry)), found);
    });
  }
}

TYPED_TEST(Gauge, FlowStepMatchesTheNaiveOne) {
  using Real = TypeParam::Real;
  const Extents extents{5, 3, 2, 4};
  for (const Action& action :
       {Action::wilson(), Action::named("symanzik"), Action({{"xxyyXXYY", 0.1}})}) {
    const auto flowed = [&](const Geometry& geometry) {
      typename TypeParam::Links links{Lattice<4>(geometry)};
      fill_haar(links, {1});
      const naive::Links start = to_naive(links);
      GradientFlow<Real, TypeParam::rows>(links.lattice(), action).step(links, 0.05);
      return std::pair(start, to_naive(links));
    };
    const auto single = flowed(alone(extents));
    const PathTable& table = action.table();
    EXPECT_LE(relative_difference(single.second, naive::flowed(single.first, paths_of(table),
                                                               table.coefficients(), 0.05)),
              30 * epsilon<Real>);
    on_every_grid(extents, [&](const Geometry& geometry) {
      EXPECT_EQ(flowed(geometry).second.reals(), single.second.reals());
    });
  }
}

std::vector<FlowPoint> flow_of(const Action& action, double time, double step) {
  auto links = Storage<double, 2>::random(Geometry(Extents{4, 4, 4, 4}));
  std::vector<FlowPoint> points;
  GradientFlow<double>(links.lattice(), action).run(links, time, step, [&](const FlowPoint& point) {
    points.push_back(point);
  });
  return points;
}

TEST(Flow, IsOfThirdOrder) {
  const auto flowed = [](int steps) {
    auto links = Storage<double, 2>::random(Geometry(Extents{4, 4, 4, 4}));
    GradientFlow<double> flow(links.lattice(), Action::wilson());
    for (int n = 0; n < steps; ++n) flow.step(links, 0.1 / steps);
    return gather(links);
  };
  const Numbers middle = flowed(20);
  EXPECT_NEAR(largest_difference(flowed(10), middle) / largest_difference(middle, flowed(40)), 8,
              0.3);
}

TEST(Flow, EndsAtTheTimeAskedFor) {
  const auto times = [](double time, double step) {
    Numbers found;
    for (const FlowPoint& point : flow_of(Action::wilson(), time, step))
      found.push_back(point.time);
    return found;
  };
  EXPECT_EQ(times(0.3, 0.1), (Numbers{0, 0.1, 0.2, 0.3}));
  EXPECT_EQ(times(0.25, 0.1), (Numbers{0, 0.1, 0.2, 0.25}));
  EXPECT_EQ(times(0, 0.1), Numbers{0});
  EXPECT_NEAR(flow_of(Action::wilson(), 0.025, 0.01).back().observables.energy,
              flow_of(Action::wilson(), 0.025, 0.005).back().observables.energy, 1e-5);
  EXPECT_REFUSED(times(1, 0), "step must be positive");
}

TEST(Flow, DefaultStepIsStableAndALargeOneIsAnError) {
  for (const Action& action :
       {Action::wilson(), Action::named("dbw2"), Action({{"xyXY", 9}, {"xxyyXXYY", 2}})}) {
    const double step = default_flow_step(action);
    EXPECT_EQ(flow_of(action, 40 * step, step).size(), 41U);
    EXPECT_REFUSED(flow_of(action, 400 * action.flow_step_bound(), 2 * action.flow_step_bound()),
                   "use a smaller step");
  }
}

TEST(FlowScales, AreFoundWithTheirErrors) {
  // With t² E = a t², t0 is sqrt(0.3 / a) and w0² is sqrt(0.15 / a).
  Numbers times;
  for (int i = 0; i <= 30; ++i) times.push_back(0.1 * i);
  const auto constant = [&](double energy) { return Numbers(times.size(), energy); };
  const FlowScales one = flow_scales(times, {constant(0.07)});
  EXPECT_NEAR(one.t0.value.value_or(0), std::sqrt(0.3 / 0.07), 1e-12);
  EXPECT_NEAR(one.w0.value.value_or(0), std::pow(0.15 / 0.07, 0.25), 1e-12);
  EXPECT_FALSE(one.t0.error);
  const FlowScales two = flow_scales(times, {constant(0.06), constant(0.08)});
  EXPECT_NEAR(two.t0.value.value_or(0), std::sqrt(0.3 / 0.07), 1e-12);
  EXPECT_NEAR(two.t0.error.value_or(0), (std::sqrt(0.3 / 0.06) - std::sqrt(0.3 / 0.08)) / 2, 1e-12);
  EXPECT_FALSE(flow_scales(times, {constant(0.01)}).t0.value);
}

}  // namespace
}  // namespace latke::test

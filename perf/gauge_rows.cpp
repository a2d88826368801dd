#include "timing.hpp"

#include <latke/core/random.hpp>
#include <latke/kernels/gauge/flow.hpp>
#include <latke/kernels/gauge/force.hpp>
#include <latke/kernels/gauge/hmc.hpp>
#include <latke/kernels/reduce.hpp>
#include <latke/kernels/su3_multiply.hpp>

#include <cmath>

namespace latke::perf {
namespace {

Action one_loop_action() { return Action({{"xyXY", 1.6}, {"xxyXXY", -0.08}, {"xyzXYZ", -0.005}}); }

/// The 48 paths of the one-loop action, each with a coefficient of its own.
PathTable general_table() {
  const PathTable usual = one_loop_action().table();
  std::vector<double> coefficients = usual.coefficients();
  for (std::size_t i = 0; i < coefficients.size(); ++i)
    coefficients[i] = 1 + 0.01 * static_cast<double>(i);
  return {{usual.paths(0), usual.paths(1), usual.paths(2), usual.paths(3)}, coefficients};
}

template <class Real, int Rows>
GaugeField<Real, Rows> random_links(const Geometry& geometry, int seed) {
  GaugeField<Real, Rows> links{Lattice<4>(geometry)};
  fill_haar(links, {static_cast<std::uint64_t>(seed)});
  return links;
}

template <class Real, int Rows>
struct Chain {
  static constexpr double link_bytes = 4 * sizeof(Link<Real, Rows>);
  static constexpr double momentum_bytes = 4 * sizeof(Algebra<Real>);

  GaugeField<Real, Rows> links;
  MomentumField<Real> momenta;

  static std::vector<Chain> sets(const Geometry& geometry) {
    return rotating_sets(sites(geometry) * (link_bytes + momentum_bytes), [&](int n) {
      return Chain{random_links<Real, Rows>(geometry, n),
                   MomentumField<Real>(Lattice<4>(geometry))};
    });
  }
};

/// For means over a lattice of random links, whose loops are independent if none wraps around it.
double statistical_error(const Geometry& geometry) {
  const auto extents = geometry.extents();
  return std::ranges::min(extents) < 3 ? 10 : 6 / std::sqrt(sites(geometry));
}

template <class Real, int Rows>
Result force(const Geometry& geometry, const PathTable& table) {
  using Set = Chain<Real, Rows>;
  auto sets = Set::sets(geometry);
  gauge_force(sets[0].momenta, sets[0].links, table, 1);
  // The mean of -tr TA[W]² over SU(3) is 4/3.
  double expected = 0;
  for (const double c : table.coefficients()) expected += 4 * sites(geometry) * c * c * 4 / 3;
  expect_near("the force's norm", kinetic_energy(sets[0].momenta) / expected, 1,
              statistical_error(geometry));
  for (Set& set : sets) gauge_force(set.momenta, set.links, table, 0.01);
  const double seconds = median_seconds([&](int repeat) {
    Set& set = sets[repeat % sets.size()];
    mark_changed(set.links);
    gauge_force(set.momenta, set.links, table, 0.01);
  });
  return {seconds, sites(geometry) * (Set::link_bytes + 2 * Set::momentum_bytes),
          sites(geometry) * table.nominal_flops()};
}

template <class Real>
Result flow_step(const Geometry& geometry) {
  using Set = Chain<Real, 2>;
  Su3Field<Real> links = random_links<Real, 2>(geometry, 0);
  const Action action = Action::wilson();
  GradientFlow<Real> flow(links.lattice(), action);
  // On random links the plaquette starts to rise at 16/9.
  const double before = plaquettes(links).mean();
  flow.step(links, 1e-3);
  expect_near("the plaquette's rate", (plaquettes(links).mean() - before) / 1e-3, 16.0 / 9,
              0.02 + statistical_error(geometry));
  const double seconds = median_seconds([&](int) { flow.step(links, 1e-3); });
  return {seconds, sites(geometry) * (6 * Set::link_bytes + 4 * Set::momentum_bytes),
          3 * sites(geometry) * action.table().nominal_flops()};
}

template <class Real>
Result link_update(const Geometry& geometry) {
  using Set = Chain<Real, 2>;
  auto sets = Set::sets(geometry);
  for (Set& set : sets) fill_momenta(set.momenta, {1, 1});
  const double before = link_trace(sets[0].links);
  for (const double step : {0.1, -0.1}) update_links(sets[0].links, sets[0].momenta, step);
  expect_near("the trace after a step and back", link_trace(sets[0].links), before,
              10 * std::numeric_limits<Real>::epsilon());
  const double seconds = median_seconds([&](int repeat) {
    Set& set = sets[repeat % sets.size()];
    update_links(set.links, set.momenta, 0.1);
  });
  return {seconds, sites(geometry) * (2 * Set::link_bytes + Set::momentum_bytes), 0};
}

/// `kernels_ms` is its forces and link updates as calls of their own, which it fuses.
template <class Real>
Result trajectory(const Geometry& geometry, const Action& action, double beta) {
  using Set = Chain<Real, 2>;
  Hmc<Real> hmc(random_links<Real, 2>(geometry, 0), {beta, 1, action});
  int number = 1;
  expect_near("delta H for a site", hmc.run(number, Accept::always).delta_h / sites(geometry), 0,
              0.02);
  const double seconds = median_seconds([&](int) { hmc.run(++number, Accept::always); });
  const auto forces =
      static_cast<double>(force_count(hmc.parameters().integrator, hmc.parameters().steps));
  Set set{random_links<Real, 2>(geometry, 0), MomentumField<Real>(Lattice<4>(geometry))};
  const double kernels = median_seconds([&](int) {
    for (int force = 1; force <= forces; ++force) {
      gauge_force(set.momenta, set.links, action.table(), 0.01);
      if (force < forces) update_links(set.links, set.momenta, 0.01);
    }
  });
  return {seconds,
          2 * forces * sites(geometry) * (Set::link_bytes + Set::momentum_bytes),
          forces * sites(geometry) * action.table().nominal_flops(),
          {{"forces", forces}, {"kernels_ms", 1e3 * kernels}}};
}

Case trajectory_case(const std::string& action, double beta) {
  return {"hmc/" + action, 4,
          [=](const Geometry& on) { return trajectory<float>(on, Action::named(action), beta); },
          [=](const Geometry& on) { return trajectory<double>(on, Action::named(action), beta); }};
}

template <class Real, class Measure>
Result observable(const Geometry& geometry, const Measure& mean_plaquette, double products) {
  const double bytes = sites(geometry) * Chain<Real, 2>::link_bytes;
  auto fields = rotating_sets(bytes, [&](int n) { return random_links<Real, 2>(geometry, n); });
  for (const auto& links : fields) {
    expect_near("the plaquette", mean_plaquette(links), 0, statistical_error(geometry));
  }
  const double seconds = median_seconds([&](int repeat) {
    mark_changed(fields[repeat % fields.size()]);
    mean_plaquette(fields[repeat % fields.size()]);
  });
  return {seconds, bytes, 198 * products * sites(geometry)};
}

template <class Real>
Result polyakov(const Geometry& geometry) {
  Result result = observable<Real>(
      geometry, [&](const auto& links) { return polyakov_loop(links).re / geometry.extents()[3]; },
      1);
  result.bytes /= 4;
  return result;
}

template <class Real>
Result plaquette(const Geometry& geometry) {
  return observable<Real>(geometry, [](const auto& links) { return plaquettes(links).mean(); }, 12);
}

template <class Real>
Result clover_observables(const Geometry& geometry) {
  return observable<Real>(
      geometry, [](const auto& links) { return clover(links).plaquettes.mean(); }, 72);
}

template <class Real>
Result su3_multiply(const Geometry& geometry) {
  const double bytes = 2 * sites(geometry) * Chain<Real, 3>::link_bytes;
  auto sets = rotating_sets(bytes, [&](int n) {
    std::array<GaugeField<Real>, 2> pair{GaugeField<Real>(Lattice<4>(geometry)),
                                         GaugeField<Real>(Lattice<4>(geometry))};
    fill_uniform(pair[0], {static_cast<std::uint64_t>(n)});
    return pair;
  });
  // A Fourier matrix, which triples the squared norm.
  const auto fourier = make_matrix<Real, 3, 3>([](int i, int j) {
    const double angle = 2 * std::numbers::pi * i * j / 3;
    return Complex<Real>{static_cast<Real>(std::cos(angle)), static_cast<Real>(std::sin(angle))};
  });
  const std::array<Matrix<Real>, 4> b{fourier, fourier, fourier, fourier};
  const double seconds = median_seconds([&](int repeat) {
    auto& [a, c] = sets[repeat % sets.size()];
    multiply(c, a, b);
  });
  expect_near("the norms' ratio", norm2(sets[0][1]) / norm2(sets[0][0]), 3, 1e-5);
  return {seconds, bytes, 864 * sites(geometry)};
}

template <int Rows = 2>
Case force_case(const std::string& name, const std::function<PathTable()>& table) {
  return {"force/" + name, 4, [=](const Geometry& on) { return force<float, Rows>(on, table()); },
          [=](const Geometry& on) { return force<double, Rows>(on, table()); }};
}

}  // namespace

std::vector<Case> gauge_cases() {
  const auto wilson = [] { return Action::wilson().table(); };
  return {{"su3_multiply/shared", 4, su3_multiply<float>, su3_multiply<double>},
          force_case("wilson", wilson),
          force_case("rectangle", [] { return Action::named("iwasaki").table(); }),
          force_case("oneloop", [] { return one_loop_action().table(); }),
          force_case("general48", general_table),
          force_case<3>("wilson3x3", wilson),
          {"flow_step/wilson", 4, flow_step<float>, flow_step<double>},
          trajectory_case("wilson", 6),
          trajectory_case("iwasaki", 2.6),
          {"link_update/exact", 4, link_update<float>, link_update<double>},
          {"plaquette/su3", 4, plaquette<float>, plaquette<double>},
          {"polyakov/su3", 4, polyakov<float>, polyakov<double>},
          {"clover/su3", 4, clover_observables<float>, clover_observables<double>}};
}

}  // namespace latke::perf

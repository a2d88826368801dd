#include "timing.hpp"

#include <latke/core/random.hpp>
#include <latke/kernels/meson_fields.hpp>
#include <latke/kernels/reduce.hpp>
#include <latke/kernels/site_loop.hpp>

namespace latke::perf {
namespace {

template <class Real>
using Fermion = Field<Spinor<Real>, 4>;

template <class Real>
Fermion<Real> random_vector(const Geometry& geometry, int side, int index) {
  Fermion<Real> field{Lattice<4>(geometry)};
  fill_uniform(field, {static_cast<std::uint64_t>(index), static_cast<std::uint32_t>(side)});
  return field;
}

template <class Real>
VectorSet<Spinor<Real>> random_set(const Geometry& geometry, int side, int size) {
  VectorSet<Spinor<Real>> set(Lattice<4>(geometry), size);
  for (int index = 0; index < size; ++index) {
    const Fermion<Real> field = random_vector<Real>(geometry, side, index);
    for_each_site(
        "fill", read(field), write(set[index]),
        KOKKOS_LAMBDA(const Spinor<Real>& in, Spinor<Real>& out) { out = in; });
    fence();
  }
  return set;
}

template <class Real>
std::vector<Fermion<Real>> random_fields(const Geometry& geometry, int side, int size) {
  std::vector<Fermion<Real>> fields;
  fields.reserve(size);
  for (int index = 0; index < size; ++index)
    fields.push_back(random_vector<Real>(geometry, side, index));
  return fields;
}

/// `part(t)` is the imaginary part of the first left vector's product with the last right one.
template <class Real, class Part>
void check_corner(const Geometry& geometry, int size, const Part& part) {
  double corner = 0;
  for (int t = 0; t < geometry.extents()[3]; ++t) corner += part(t);
  const double expected =
      inner_product(random_vector<Real>(geometry, 0, 0), random_vector<Real>(geometry, 1, size - 1))
          .im;
  expect_near("one pair's product", corner, expected,
              100 * sites(geometry) * std::numeric_limits<Real>::epsilon());
}

template <class Real, class Make>
Result contract(const Geometry& geometry, int size, const Make& make) {
  const auto left = make(geometry, 0, size);
  const auto right = make(geometry, 1, size);
  SliceMatrices result;
  const double seconds =
      median_seconds([&](int) { spatial_sum(result, left, right, Conjugate::left); });
  check_corner<Real>(geometry, size, [&](int t) { return result(t, 0, size - 1).im; });
  return {seconds, 2.0 * size * sites(geometry) * sizeof(Spinor<Real>),
          96.0 * size * size * sites(geometry)};
}

template <class Real>
Result mesons(const Geometry& geometry, int size, const MesonKinds& kinds) {
  const auto left = random_set<Real>(geometry, 0, size);
  const auto right = random_set<Real>(geometry, 1, size);
  MesonFields result;
  const double seconds = median_seconds([&](int) { meson_fields(result, left, right, kinds); });
  const int identity = kinds.gammas.size() > 1 ? 1 : 0;
  check_corner<Real>(geometry, size, [&](int t) { return result(0, identity, t, 0, size - 1).im; });
  const double products = std::min<double>(4, kinds.gammas.size()) * kinds.momenta.size();
  return {seconds, 2.0 * size * sites(geometry) * sizeof(Spinor<Real>),
          96.0 * products * size * size * sites(geometry)};
}

Case meson_case(const std::string& name, int size, const MesonKinds& kinds) {
  return {text("meson/n", size, '_', name), 4,
          [=](const Geometry& on) { return mesons<float>(on, size, kinds); },
          [=](const Geometry& on) { return mesons<double>(on, size, kinds); }};
}

}  // namespace

std::vector<Case> contraction_cases() {
  std::vector<Case> cases;
  for (const int n : {16, 64, 128, 256}) {
    cases.push_back(
        {text("contract/n", n), 4,
         [n](const Geometry& on) { return contract<float>(on, n, random_set<float>); },
         [n](const Geometry& on) { return contract<double>(on, n, random_set<double>); }});
  }
  cases.push_back(
      {"contract/n64_from_fields", 4,
       [](const Geometry& on) { return contract<float>(on, 64, random_fields<float>); },
       [](const Geometry& on) { return contract<double>(on, 64, random_fields<double>); }});
  const std::vector<Momentum> seven{{0, 0, 0},  {1, 0, 0},  {0, 1, 0}, {0, 0, 1},
                                    {-1, 0, 0}, {0, -1, 0}, {0, 0, -1}};
  for (const int n : {16, 64, 256}) {
    cases.push_back(meson_case("one_gamma", n, {{Gamma("Identity")}}));
    cases.push_back(meson_case("all_gammas", n, {Gamma::all()}));
  }
  cases.push_back(meson_case("seven_momenta", 64, {{Gamma("Identity")}, seven}));
  std::vector<Momentum> cube;
  for (const double z : {0, 1, -1}) {
    for (const double y : {0, 1, -1}) cube.insert(cube.end(), {{0, y, z}, {1, y, z}, {-1, y, z}});
  }
  cases.push_back(meson_case("27_momenta", 64, {{Gamma("Identity")}, cube}));
  return cases;
}

}  // namespace latke::perf

#include "timing.hpp"

#include <latke/core/random.hpp>
#include <latke/kernels/reduce.hpp>
#include <latke/kernels/site_loop.hpp>
#include <latke/kernels/spatial_sum.hpp>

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

template <class Real, class Make>
Result contract(const Geometry& geometry, int size, const Make& make) {
  const auto left = make(geometry, 0, size);
  const auto right = make(geometry, 1, size);
  SliceMatrices result;
  const double seconds =
      median_seconds([&](int) { spatial_sum(result, left, right, Conjugate::left); });
  double corner = 0;
  for (int t = 0; t < result.slices(); ++t) corner += result(t, 0, size - 1).im;
  const double expected =
      inner_product(random_vector<Real>(geometry, 0, 0), random_vector<Real>(geometry, 1, size - 1))
          .im;
  expect_near("one pair's product", corner, expected,
              100 * sites(geometry) * std::numeric_limits<Real>::epsilon());
  return {seconds, 2.0 * size * sites(geometry) * sizeof(Spinor<Real>),
          96.0 * size * size * sites(geometry)};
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
  return cases;
}

}  // namespace latke::perf

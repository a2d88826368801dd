// Each row is a user's lambda through the public site loop.
#include "timing.hpp"

#include <latke/core/random.hpp>
#include <latke/kernels/reduce.hpp>
#include <latke/kernels/site_loop.hpp>

#include <cmath>

namespace latke::perf {
namespace {

template <class Site, int D>
std::vector<Field<Site, D>> random_fields(const Geometry& geometry) {
  return rotating_sets(sites(geometry) * sizeof(Site), [&](int n) {
    Field<Site, D> field{Lattice<D>(geometry)};
    fill_uniform(field, {static_cast<std::uint64_t>(n)});
    return field;
  });
}

template <class Real, int D, std::size_t N>
struct Add {
  using Site = std::array<Real, N>;

  static void add(Field<Site, D>& field) {
    for_each_site(
        "add", update(field), KOKKOS_LAMBDA(Site & site) {
          for (Real& component : site) component += Real{0.5};
        });
  }

  static Result run(const Geometry& geometry) {
    auto fields = random_fields<Site, D>(geometry);
    const double before = sum(fields[0]).back();
    add(fields[0]);
    expect_near("the mean's rise", (sum(fields[0]).back() - before) / sites(geometry), 0.5, 1e-6);
    return {median_seconds([&](int repeat) { add(fields[repeat % fields.size()]); }),
            2 * sites(geometry) * sizeof(Site), 0};
  }
};

template <class Real, int D>
using Add1 = Add<Real, D, 1>;
template <class Real, int D>
using Add6 = Add<Real, D, 6>;

template <class Real, int D>
struct SumMinMax {
  static std::array<double, 3> reduce(const Field<Real, D>& field) {
    return reduce_sites(
        "sum_min_max", {Reduce::sum, Reduce::min, Reduce::max}, read(field),
        KOKKOS_LAMBDA(Real value, Outputs<3> & out) { out = {value, value, value}; });
  }

  static Result run(const Geometry& geometry) {
    const auto fields = random_fields<Real, D>(geometry);
    const std::array<double, 3> found = reduce(fields[0]);
    for (int k = 0; k < 3; ++k) {
      expect_near("an output", found[k], reduce_components(fields[0], static_cast<Operation>(k))[0],
                  0);
    }
    return {median_seconds([&](int repeat) { reduce(fields[repeat % fields.size()]); }),
            sites(geometry) * sizeof(Real), 0};
  }
};

template <class Real, int D>
struct Laplacian {
  static void apply(Field<Real, D>& to, const Field<Real, D>& from) {
    for_each_site(
        "laplacian", neighbours(from), write(to), KOKKOS_LAMBDA(Stencil<Real, D> in, Real & out) {
          out = -2 * D * in();
          for (int axis = 0; axis < D; ++axis) out += in.along(axis, 1) + in.along(axis, -1);
        });
  }

  static Result run(const Geometry& geometry) {
    auto fields = random_fields<Real, D>(geometry);
    auto results = random_fields<Real, D>(geometry);
    for (std::size_t n = 0; n < fields.size(); ++n) apply(results[n], fields[n]);
    expect_near("the mean Laplacian", sum(results[0]) / sites(geometry), 0,
                100 * std::numeric_limits<Real>::epsilon() / std::sqrt(sites(geometry)));
    const double seconds = median_seconds([&](int repeat) {
      mark_changed(fields[repeat % fields.size()]);
      apply(results[repeat % fields.size()], fields[repeat % fields.size()]);
    });
    return {seconds, 2 * sites(geometry) * sizeof(Real), 0};
  }
};

template <template <class, int> class Row, int... D>
void add_cases(std::vector<Case>& cases, const char* name) {
  (cases.push_back({name, D, Row<float, D>::run, Row<double, D>::run}), ...);
}

}  // namespace

std::vector<Case> site_loop_cases() {
  std::vector<Case> cases;
  add_cases<Add1, 2, 3, 4>(cases, "site_loop/add1");
  add_cases<Add6, 2, 3, 4>(cases, "site_loop/add6");
  add_cases<SumMinMax, 2, 3, 4>(cases, "site_loop/sum_min_max");
  add_cases<Laplacian, 2, 3, 4>(cases, "site_loop/laplacian");
  return cases;
}

}  // namespace latke::perf

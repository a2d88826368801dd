#include "timing.hpp"

#include <latke/core/random.hpp>
#include <latke/kernels/reduce.hpp>

#include <cmath>

namespace latke::perf {
namespace {

/// Times `reduce` on sets of `count` fields of uniform numbers.
template <class Site, class Reduce>
Result time_reduction(const Geometry& geometry, int count, const Reduce& reduce) {
  const double bytes = sites(geometry) * count * sizeof(Site);
  const auto sets = rotating_sets(bytes, [&](int n) {
    std::vector<AnyField> fields;
    for (int i = 0; i < count; ++i) {
      fill_uniform(fields.emplace_back(geometry, SiteTraits<Site>::format()),
                   {static_cast<std::uint64_t>(n)});
    }
    return fields;
  });
  reduce(sets[0], true);
  return {median_seconds([&](int repeat) { reduce(sets[repeat % sets.size()], false); }), bytes, 0};
}

template <class Site>
Result sum(const Geometry& geometry) {
  return time_reduction<Site>(geometry, 1, [&](const std::vector<AnyField>& fields, bool check) {
    const std::vector<double> total = reduce_components(fields[0], Operation::sum);
    if (!check) return;
    const std::vector<double> slices =
        reduce_slices(fields[0], geometry.dimensions() - 1, Operation::sum);
    double last = 0;
    for (std::size_t i = total.size() - 1; i < slices.size(); i += total.size()) last += slices[i];
    expect_near("the sum over slices", last, total.back(), 1e-14 * sites(geometry));
    expect_near("the sum", total.back(), 0, 6 * std::sqrt(sites(geometry)));
  });
}

template <class Site>
Result slice_sum(const Geometry& geometry) {
  return time_reduction<Site>(geometry, 1, [&](const std::vector<AnyField>& fields, bool check) {
    const double first = reduce_slices(fields[0], geometry.dimensions() - 1, Operation::sum)[0];
    if (check) expect_near("a slice's sum", first, 0, 6 * std::sqrt(sites(geometry)));
  });
}

/// With two fields, they hold the same numbers.
template <class Site, int Fields>
Result square(const Geometry& geometry) {
  return time_reduction<Site>(
      geometry, Fields, [&](const std::vector<AnyField>& fields, bool check) {
        const double norm = Fields == 1 ? norm2(fields[0]) : inner_product(fields[0], fields[1]).re;
        const double terms = sites(geometry) * fields[0].reals();
        if (check) expect_near("the mean square", norm / terms, 1.0 / 3, 2 / std::sqrt(terms));
      });
}

}  // namespace

std::vector<Case> reduction_cases() {
  return {{"sum/complex", 0, sum<Complex<float>>, sum<Complex<double>>},
          {"sum/matrix", 0, sum<Matrix<float>>, sum<Matrix<double>>},
          {"sum/fermion", 0, sum<Spinor<float>>, sum<Spinor<double>>},
          {"sum/propagator", 0, sum<Propagator<float>>, sum<Propagator<double>>},
          {"norm2/fermion", 0, square<Spinor<float>, 1>, square<Spinor<double>, 1>},
          {"inner_product/fermion", 0, square<Spinor<float>, 2>, square<Spinor<double>, 2>},
          {"slice_sum/complex", 0, slice_sum<Complex<float>>, slice_sum<Complex<double>>}};
}

}  // namespace latke::perf

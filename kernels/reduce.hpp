// Reductions of whole fields. All are collective, widen each number to double before they add it,
// and give every rank the same bits on any number of ranks and threads. A NaN at any site makes
// the result NaN.
#pragma once

#include <latke/comms/tally.hpp>
#include <latke/core/field.hpp>

#include <cstring>
#include <span>
#include <vector>

namespace latke {

/// One number for each real component of a site.
std::vector<double> reduce_components(const AnyField& field, Operation operation);

/// Indexed [global coordinate along `axis`][real component].
std::vector<double> reduce_slices(const AnyField& field, int axis, Operation operation);

/// The sum of the squares of all reals.
double norm2(const AnyField& field);

/// The sum of conj(left) right over all sites and components. Real fields give a zero imaginary
/// part.
Complex<double> inner_product(const AnyField& left, const AnyField& right);

namespace detail {

/// What `reduce_slices` copies. It lasts until the lattice's next reduction.
std::span<const double> slice_values(const AnyField& field, int axis, Operation operation);

template <class Site>
Widened<Site> as_site(const double* reals, int count) {
  if constexpr (has_runtime_size<Site>) {
    return {reals, reals + count};
  } else {
    Widened<Site> site;
    std::memcpy(&site, reals, sizeof(site));
    return site;
  }
}

}  // namespace detail

/// The sum over sites, as the site type in double precision.
template <class Site, int D>
Widened<Site> sum(const Field<Site, D>& field) {
  return detail::as_site<Site>(reduce_components(field, Operation::sum).data(), field.reals());
}

/// The same sum, rounded to the field's own site type.
template <class Site, int D>
Site sum_as_site(const Field<Site, D>& field)
  requires(!has_runtime_size<Site>)
{
  const std::vector<double> wide = reduce_components(field, Operation::sum);
  const std::vector<RealOf<Site>> narrow(wide.begin(), wide.end());
  Site site;
  std::memcpy(&site, narrow.data(), sizeof(site));
  return site;
}

/// The sum over each slice across `axis`, by global coordinate.
template <class Site, int D>
std::vector<Widened<Site>> slice_sums(const Field<Site, D>& field, int axis = D - 1) {
  const std::span<const double> reals = detail::slice_values(field, axis, Operation::sum);
  std::vector<Widened<Site>> sums;
  sums.reserve(reals.size() / field.reals());
  for (std::size_t first = 0; first < reals.size(); first += field.reals()) {
    sums.push_back(detail::as_site<Site>(&reals[first], field.reals()));
  }
  return sums;
}

}  // namespace latke

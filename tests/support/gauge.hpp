#pragma once

#include "support/fields.hpp"
#include "support/naive_gauge.hpp"

#include <latke/kernels/gauge/action.hpp>
#include <latke/kernels/gauge/gauge_field.hpp>

namespace latke::test {

template <class RealType, int RowCount>
struct Storage {
  using Real = RealType;
  static constexpr int rows = RowCount;
  using Links = GaugeField<Real, rows>;

  /// With three rows the matrices are not even unitary.
  static Links random(const Geometry& geometry, std::uint64_t seed = 1) {
    Links links{Lattice<4>(geometry)};
    if (rows == 2) {
      fill_haar(links, {seed});
    } else {
      fill_uniform(links, {seed});
    }
    return links;
  }
};

using Storages =
    testing::Types<Storage<float, 2>, Storage<float, 3>, Storage<double, 2>, Storage<double, 3>>;

template <class Real>
MomentumField<Real> random_momenta(const Geometry& geometry, std::uint64_t seed = 2) {
  MomentumField<Real> momenta{Lattice<4>(geometry)};
  fill_momenta(momenta, {seed});
  return momenta;
}

inline naive::Links to_naive(const AnyField& field) {
  const auto extents = field.geometry().extents();
  return {{extents.begin(), extents.end()}, gather(field)};
}

inline std::array<std::vector<Steps>, 4> paths_of(const PathTable& table) {
  return {table.paths(0), table.paths(1), table.paths(2), table.paths(3)};
}

/// The largest difference of any real, over the largest expected one or 1.
inline double relative_difference(const naive::Links& found, const naive::Links& expected) {
  const Numbers reals = expected.reals();
  return largest_difference(found.reals(), reals) /
         std::max(1.0, largest_difference(reals, Numbers(reals.size())));
}

}  // namespace latke::test

#include "support/gauge.hpp"

#include <latke/io/arrays.hpp>

namespace latke::test {
namespace {

/// The global numbers of this rank's sites, in the array's order.
std::vector<Index> array_order(const Geometry& geometry, SiteOrder order) {
  std::vector<Index> sites;
  for (const int parity : {0, 1}) {
    for (Index number = 0; number < geometry.local_box().volume(); ++number) {
      const Coordinates x = geometry.local_box().point(number);
      const int own = order == SiteOrder::even_odd ? (x[0] + x[1] + x[2] + x[3]) % 2 : 0;
      if (own == parity) sites.push_back(geometry.global_box().number(x));
    }
  }
  return sites;
}

/// Copies `field` to an array with three more reals at each site, and that into `back`.
/// `site(numbers)` is what the array must hold for a site's numbers.
template <class Real, class FieldType, class Site>
void check_copies(const FieldType& field, FieldType& back, int reals, const Site& site) {
  const Numbers whole = gather(field);
  for (const SiteOrder order : {SiteOrder::lexicographic, SiteOrder::even_odd}) {
    std::vector<Real> expected;
    for (const Index number : array_order(field.geometry(), order)) {
      const std::vector<Real> own = site(&whole[number * field.reals()]);
      expected.insert(expected.end(), own.begin(), own.end());
      expected.insert(expected.end(), 3, Real{7});
    }
    for (const Memory memory : {Memory::host, Memory::device}) {
      const ArrayLayout layout{order, memory, (reals + 3) * sizeof(Real)};
      std::vector<Real> found(expected.size(), 7);
      const Buffer<Real, Kokkos::HostSpace> on_host(found.data(), found.size());
      const Buffer<Real> on_device("array", found.size());
      Kokkos::deep_copy(on_device, on_host);
      Real* array = memory == Memory::host ? found.data() : on_device.data();
      copy_to_array(array, field, layout);
      if (memory == Memory::device) Kokkos::deep_copy(on_host, on_device);
      EXPECT_EQ(found, expected);
      fill_uniform(back, {9});
      copy_from_array(back, array, layout);
      EXPECT_EQ(gather(back), whole);
    }
  }
}

TEST(Arrays, LinksGoBothWaysInBothOrders) {
  on_every_grid({5, 3, 3, 4}, [](const Geometry& geometry) {
    const auto links = Storage<float, 3>::random(geometry);
    GaugeField<float> back(links.lattice());
    check_copies<double>(links, back, 72,
                         [](const double* site) { return Numbers(site, site + 72); });
  });
}

TEST(Arrays, ManyPiecesGoBothWays) {
  const auto links = Storage<double, 3>::random(Geometry(Extents{16, 15, 14, 16}));
  GaugeField<double> back(links.lattice());
  check_copies<double>(links, back, 72,
                       [](const double* site) { return Numbers(site, site + 72); });
}

TEST(Arrays, ScalarsGoBothWaysInRowsOfAnyLength) {
  for (const Extents& extents : {Extents{2051, 3, 2}, {3, 1031, 2}, {1, 1, 7}, {7, 9, 11}}) {
    on_every_grid(extents, [](const Geometry& geometry) {
      const auto field = uniform_field<float, 3>(geometry, 1);
      Field<float, 3> back(field.lattice());
      back.reserve_halo(1);
      check_copies<double>(field, back, 1, [](const double* site) { return Numbers{*site}; });
    });
  }
}

TEST(Arrays, MomentaAreTenReals) {
  on_every_grid({4, 4, 3, 2}, [](const Geometry& geometry) {
    const auto momenta = random_momenta<float>(geometry);
    MomentumField<float> back(momenta.lattice());
    check_copies<float>(momenta, back, 40, [](const double* site) {
      std::vector<float> reals;
      for (const double* p = site; p < site + 32; p += 8) {
        reals.insert(reals.end(), p, p + 8);
        reals.insert(reals.end(), {-(static_cast<float>(p[6]) + static_cast<float>(p[7])), 0});
      }
      return reals;
    });
  });
}

TEST(Arrays, AMomentumsTraceIsDroppedAndBadArraysAreRefused) {
  MomentumField<double> momenta(Lattice<4>({1, 1, 1, 1}, MPI_COMM_SELF));
  Numbers array(40);
  std::copy_n(Numbers{1, 2, 6}.begin(), 3, &array[36]);
  copy_from_array(momenta, array.data());
  copy_to_array(array.data(), momenta);
  EXPECT_EQ(Numbers(array.begin() + 36, array.end()), (Numbers{-2, -1, 3, 0}));
  EXPECT_REFUSED(copy_from_array(momenta, array.data(), {.site_bytes = 256}), "256 bytes apart");
  EXPECT_REFUSED(copy_to_array(static_cast<float*>(nullptr), momenta), "null");
}

}  // namespace
}  // namespace latke::test

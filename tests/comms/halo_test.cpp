#include "support/fields.hpp"

#include <latke/kernels/arithmetic.hpp>
#include <latke/kernels/site_loop.hpp>

#include <random>

namespace latke::test {
namespace {

template <class Site, int D>
Numbers shifted(const Field<Site, D>& field, const Extents& offsets, int depth) {
  std::array<int, D> by{};
  std::copy_n(offsets.begin(), D, by.begin());
  Field<Site, D> moved(field.lattice());
  for_each_site(
      "shift", neighbours(field, depth), write(moved),
      KOKKOS_LAMBDA(const Stencil<Site, D>& in, Site& out) { out = in.at(by); });
  return gather(moved);
}

Numbers naive_shift(const AnyField& field, const Extents& offsets) {
  const Extents extents(field.geometry().extents().begin(), field.geometry().extents().end());
  const Numbers from = gather(field);
  Numbers to;
  for (Index site = 0; site < field.geometry().volume(); ++site) {
    const auto first = from.begin() + neighbour(extents, site, offsets) * field.reals();
    to.insert(to.end(), first, first + field.reals());
  }
  return to;
}

/// The two far corners and random offsets, at each depth in turn.
template <class Site, int D>
void check_shifts(const Extents& extents, const std::vector<int>& depths) {
  std::mt19937 random(5);
  on_every_grid(extents, [&](const Geometry& geometry) {
    const auto field = uniform_field<Site, D>(geometry, 1);
    for (const int depth : depths) {
      std::vector<Extents> cases{Extents(D, depth), Extents(D, -depth), Extents(D), Extents(D)};
      for (int n = 0; n < 2 * D; ++n)
        cases[2 + n / D][n % D] = static_cast<int>(random() % (2 * depth + 1)) - depth;
      for (const Extents& offsets : cases) {
        EXPECT_EQ(shifted(field, offsets, depth), naive_shift(field, offsets))
            << join(offsets, ", ");
      }
    }
  });
}

TEST(Halo, ReachesCornersInOneToFiveDimensions) {
  check_shifts<double, 1>({4201}, {1, 9});
  check_shifts<std::array<float, 3>, 2>({77, 5}, {1, 2, 11});
  check_shifts<Complex<double>, 3>({41, 3, 4}, {2, 1, 5});
  check_shifts<float, 4>({5, 7, 3, 9}, {1, 2});
  check_shifts<double, 5>({3, 2, 4, 1, 3}, {1});
}

TEST(Halo, MayBeDeeperThanARankOrTheWholeLattice) {
  check_shifts<double, 1>({4}, {2, 9});
  check_shifts<float, 4>({2, 1, 4, 3}, {2, 3});
}

TEST(Halo, IsNeverStale) {
  on_every_grid({6, 5, 4}, [](const Geometry& geometry) {
    auto field = uniform_field<Complex<double>, 3>(geometry, 1);
    const auto other = uniform_field<Complex<double>, 3>(geometry, 2);
    const auto check = [&] {
      EXPECT_EQ(shifted(field, {1, -1, 1}, 1), naive_shift(field, {1, -1, 1}));
    };
    check();
    add_constant(field, 1);
    check();
    copy(field, other);
    check();
    fill_gaussian(field, {3});
    check();
    const auto view = field.view();
    check();
    // Behind the field's back. Only a fresh exchange can undo the damage to the ghosts.
    const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
    for (std::size_t i = 0; i < host.size(); ++i)
      host.data()[i] = static_cast<double>(i) + world_rank();
    Kokkos::deep_copy(view, host);
    check();
  });
}

TEST(Halo, InteriorAndBoundaryPatchesCoverEachSiteOnce) {
  on_every_grid({27, 9, 10}, [](const Geometry& geometry) {
    const auto field = uniform_field<double, 3>(geometry, 1);
    const HaloNeed need{&field, 2};
    const Box local{{}, field.layout().extent};
    std::vector<int> visits(local.volume());
    int patches = 0;
    const Layout steps = steps_of(geometry, 4);
    sweep_with_halos(geometry, {&need, 1}, steps, [&](const Patch& patch) {
      ++patches;
      for (Index site = 0; site < patch.box.volume(); ++site) {
        Coordinates x = patch.box.point(site);
        for (int axis = 0; axis < 3; ++axis) x[axis] = patch.wrapped(axis, x[axis]);
        const int end = std::min(4 * x[0] + 4, steps.line_sites);
        for (x[0] *= 4; x[0] < end; ++x[0]) ++visits[local.number(x)];
      }
    });
    EXPECT_EQ(visits, std::vector<int>(visits.size(), 1));
    if (world_size() == 2 && local.extent[2] == 5) {
      EXPECT_GT(patches, 1);
    }
  });
}

}  // namespace
}  // namespace latke::test

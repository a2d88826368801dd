#include "support/fields.hpp"

#include <latke/core/rank_grid.hpp>

namespace latke::test {
namespace {

TEST(RankGrid, SplitsTimeFirstAndXLast) {
  EXPECT_EQ(choose_rank_grid(Extents{8, 8, 8, 8}, 2), (Extents{1, 1, 1, 2}));
  EXPECT_EQ(choose_rank_grid(Extents{32, 32, 32, 32}, 64)[0], 1);
  EXPECT_EQ(choose_rank_grid(Extents{512, 512, 512}, 2), (Extents{1, 1, 2}));
  EXPECT_EQ(choose_rank_grid(Extents{8, 2, 2, 2}, 7), (Extents{7, 1, 1, 1}));
}

TEST(RankGrid, FitsOrNamesACountThatDoes) {
  for (const Extents& extents :
       {Extents{5, 7, 3, 9}, Extents{6, 6, 6, 6}, Extents{18, 18, 18, 36}}) {
    for (const int ranks : {1, 2, 3, 4, 5, 6, 30, 90}) {
      EXPECT_NO_THROW(check_rank_grid(extents, choose_rank_grid(extents, ranks), ranks));
    }
  }
  EXPECT_REFUSED(choose_rank_grid(Extents{4, 4, 4, 4}, 5), "4 would work");
  EXPECT_REFUSED(choose_rank_grid(Extents{2, 2}, 100), "too many ranks");
  EXPECT_REFUSED(check_rank_grid(Extents{4, 4}, Extents{1, 2}, 4), "this run has 4");
  EXPECT_REFUSED(check_rank_grid(Extents{8, 2}, Extents{1, 4}, 4), "without a site");
  EXPECT_REFUSED(check_rank_grid(Extents{8, 2}, Extents{4}, 4), "axes");
}

TEST(AxisOrder, KeepsGhostsOutOfShortRowsOnACpu) {
  const auto check = [](int dimensions, Coordinates local, Coordinates grid, Coordinates on_cpu) {
    constexpr Coordinates axes{0, 1, 2, 3, 4};
    const AxisOrder order(dimensions, local, grid);
    EXPECT_EQ(order.to_places(axes), on_gpu ? axes : on_cpu) << "on ranks " << join(grid);
    EXPECT_EQ(order.to_axes(order.to_places(axes)), axes);
  };
  check(4, {32, 32, 32, 16, 1}, {1, 1, 1, 2, 1}, {0, 1, 2, 3, 4});
  check(4, {32, 16, 32, 32, 1}, {1, 2, 1, 1, 1}, {0, 2, 1, 3, 4});
  check(4, {16, 32, 32, 32, 1}, {2, 1, 1, 1, 1}, {1, 2, 0, 3, 4});
  check(4, {16, 16, 16, 32, 1}, {2, 2, 2, 1, 1}, {0, 1, 2, 3, 4});
  check(3, {512, 512, 512, 1, 1}, {2, 1, 1, 1, 1}, {0, 1, 2, 3, 4});
  check(2, {50, 100, 1, 1, 1}, {2, 1, 1, 1, 1}, {1, 0, 2, 3, 4});
}

TEST(Lattice, RanksOwnEachSiteOnce) {
  on_every_grid({5, 7, 3, 9}, [](const Geometry& geometry) {
    std::vector<int> owners(geometry.volume());
    const Box& local = geometry.local_box();
    for (Index site = 0; site < local.volume(); ++site)
      ++owners[geometry.global_box().number(local.point(site))];
    MPI_Allreduce(MPI_IN_PLACE, owners.data(), static_cast<int>(owners.size()), MPI_INT, MPI_SUM,
                  MPI_COMM_WORLD);
    EXPECT_EQ(owners, std::vector<int>(owners.size(), 1));
  });
}

TEST(Lattice, RefusesImpossibleExtents) {
  EXPECT_REFUSED(Lattice<2>({8, 0}), "outside the limits");
  EXPECT_REFUSED(Lattice<3>({1 << 20, 1 << 20, 1 << 20}), "outside the limits");
  EXPECT_REFUSED(Geometry(Extents(6, 2)), "1 to 5 dimensions");
  if (world_size() > 1) {
    EXPECT_REFUSED(Lattice<1>({8 + world_rank()}), "different lattices");
  }
}

TEST(Collectively, AFailureOnOneRankReachesAll) {
  const auto fail_on_last = [] {
    if (world_rank() == world_size() - 1) throw std::runtime_error("the last rank's own trouble");
  };
  EXPECT_REFUSED(collectively(MPI_COMM_WORLD, fail_on_last), "the last rank's own trouble");
}

}  // namespace
}  // namespace latke::test

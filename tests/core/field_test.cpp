#include "support/fields.hpp"

#include <latke/kernels/reduce.hpp>

#include <sys/resource.h>
#include <unistd.h>

#include <cmath>
#include <fstream>
#include <numeric>
#include <set>

namespace latke::test {
namespace {

TEST(Field, StartsAsZerosAndKeepsItsSitesWhenItsHaloGrows) {
  on_every_grid({9, 2, 5}, [](const Geometry& geometry) {
    Field<Components<float>, 3> field(Lattice<3>(geometry), 3);
    Numbers numbers(geometry.volume() * 3);
    EXPECT_EQ(gather(field), numbers);
    std::iota(numbers.begin(), numbers.end(), 1);
    scatter(field, numbers);
    for (const int depth : {1, 3}) {
      field.reserve_halo(depth);
      EXPECT_EQ(gather(field), numbers);
    }
  });
}

TEST(Field, CopiesBetweenPrecisions) {
  const auto check = [](const Geometry& geometry) {
    const auto narrow = uniform_field<Complex<float>, 2>(geometry, 1);
    Field<Complex<double>, 2> wide(narrow.lattice());
    copy(wide, narrow);
    EXPECT_EQ(gather(wide), gather(narrow));
    Field<double, 2> other(narrow.lattice());
    EXPECT_REFUSED(copy(other, narrow), "1 and 2 reals");
  };
  for (const Extents& extents : {Extents{11, 4}, {41, 53}, {2051, 3}})
    on_every_grid(extents, check);
}

TEST(Field, CopiesWhateverHalosTheTwoHave) {
  on_every_grid({7, 3, 5}, [](const Geometry& geometry) {
    for (const int depth : {0, 1, 4}) {
      auto from = uniform_field<Complex<float>, 3>(geometry, 1);
      const Numbers expected = gather(from);
      from.reserve_halo(1);
      Field<Complex<float>, 3> to(from.lattice());
      to.reserve_halo(depth);
      copy(to, from);
      EXPECT_EQ(gather(to), expected);
      copy(from, from);
      EXPECT_EQ(gather(from), expected);
    }
  });
}

TEST(Field, TooLargeForMemoryIsRefused) {
  using Scalars = Field<double, 3>;
  EXPECT_REFUSED(Scalars(Lattice<3>({8192, 8192, 8192})), "memory");
  using Propagators = Field<Propagator<double>, 4>;
  EXPECT_REFUSED(Propagators(Lattice<4>({4096, 4096, 4096, 4096})), "memory");
}

TEST(Field, AnAllocationThatFailsOnOneRankIsRefusedOnAll) {
#if LATKE_GPU || defined(__SANITIZE_ADDRESS__)
  GTEST_SKIP() << "a limit on the address space would stop the driver or the sanitizer";
#endif
  const Lattice<2> lattice({1 << 14, 1 << 14});
  rlimit before{};
  getrlimit(RLIMIT_AS, &before);
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlimit tight{pages * getpagesize() + (64 << 20), before.rlim_max};
  if (world_rank() == world_size() - 1) setrlimit(RLIMIT_AS, &tight);
  using Scalars = Field<float, 2>;
  EXPECT_REFUSED(Scalars{lattice}, "a rank could not allocate");
  setrlimit(RLIMIT_AS, &before);
}

TEST(Random, EachSiteHasTheStreamOfItsGlobalNumber) {
  const RandomKey key{7, 1};
  for (const Extents& extents : {Extents{5, 3, 2, 3, 4}, Extents{2, 37, 31}, Extents{2051, 3}}) {
    Numbers normal;
    Numbers uniform;
    const Index volume = alone(extents).volume();
    for (Index site = 0; site < volume; ++site) {
      RandomStream stream(key, site);
      const std::array<double, 2> first = stream.gaussian_pair();
      normal.insert(normal.end(), {first[0], first[1], stream.gaussian_pair()[0]});
      uniform.push_back(static_cast<float>(2 * RandomStream(key, site).uniform_pair()[0] - 1));
    }
    on_every_grid(extents, [&](const Geometry& geometry) {
      AnyField wide(geometry, {sizeof(double), false, {3}});
      fill_gaussian(wide, key);
      EXPECT_EQ(gather(wide), normal);
      AnyField narrow(geometry, SiteTraits<float>::format());
      narrow.reserve_halo(1);
      fill_uniform(narrow, key);
      EXPECT_EQ(gather(narrow), uniform);
    });
  }
}

TEST(Random, HasTheRightMoments) {
  Field<Components<double>, 2> field(Lattice<2>({200, 200}), 3);
  const double count = 200 * 200;
  fill_gaussian(field, {3});
  for (const double total : sum(field)) EXPECT_NEAR(total / count, 0, 4 / std::sqrt(count));
  EXPECT_NEAR(norm2(field) / (3 * count), 1, 4 * std::sqrt(2 / (3 * count)));
  fill_uniform(field, {3});
  EXPECT_NEAR(norm2(field) / (3 * count), 1.0 / 3, 2 / std::sqrt(3 * count));
}

TEST(Random, IsPhiloxWithTenRounds) {
  // Random123's known answer for a zero key and counter is 6627e8d5 e169c58d bc57ac4c 9b00dbd8.
  const std::array<double, 2> first = RandomStream({}, 0).uniform_pair();
  EXPECT_EQ(first[0], 0x0.6627e8d5e169c8p0);
  EXPECT_EQ(first[1], 0x0.bc57ac4c9b00d8p0);
}

TEST(Random, FarSitesSeedsAndUsesHaveTheirOwnStreams) {
  std::set<double> firsts;
  for (const Index site : {Index{5}, 5 + (Index{1} << 31), 5 + (Index{1} << 32)}) {
    for (const RandomKey key : {RandomKey{1, 0}, RandomKey{1, 1}, RandomKey{1 + (1ULL << 32), 0}}) {
      firsts.insert(RandomStream(key, site).uniform_pair()[0]);
    }
  }
  EXPECT_EQ(firsts.size(), 9U);
}

TEST(Random, ItsOwnFunctionsAgreeWithTheLibrarys) {
  RandomStream stream({1}, 0);
  for (int n = 0; n < 20000; ++n) {
    const std::array<double, 2> u = stream.uniform_pair();
    const double x = n % 2 == 0 ? std::ldexp(u[0], -n % 40) : 1 - std::ldexp(u[0], -n % 30);
    EXPECT_NEAR(detail::logarithm(x) / std::log(x), 1, 4 * epsilon<double>) << x;
    const double turns = n < 9 ? n / 8.0 : u[1];
    const double angle = 2 * std::numbers::pi * (turns - std::round(turns));
    EXPECT_NEAR(detail::phase_of_turns(turns).re, std::cos(angle), 3 * epsilon<double>);
    EXPECT_NEAR(detail::phase_of_turns(turns).im, std::sin(angle), 3 * epsilon<double>);
  }
}

}  // namespace
}  // namespace latke::test

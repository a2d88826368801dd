#include "support/fields.hpp"

#include <latke/comms/rounding.hpp>
#include <latke/kernels/reduce.hpp>

#include <cmath>
#include <random>

namespace latke::test {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr std::array operations{Operation::sum, Operation::min, Operation::max};

/// Uniform fields hold multiples of 2^-52, or in single precision of 2^-76, so this is exact.
__extension__ using Fixed = __int128;

Numbers naive_slices(const Numbers& numbers, const Extents& extents, int axis,
                     Operation operation) {
  Index volume = 1;
  Index stride = 1;
  for (int other = 0; other < std::ssize(extents); ++other) {
    volume *= extents[other];
    if (other < axis) stride *= extents[other];
  }
  const Index reals = std::ssize(numbers) / volume;
  const int slices = axis < 0 ? 1 : extents[axis];
  std::vector<Fixed> sums(slices * reals);
  Numbers results(sums.size(), operation == Operation::min ? infinity : -infinity);
  for (Index i = 0; i < std::ssize(numbers); ++i) {
    const Index at = i / reals / stride % slices * reals + i % reals;
    sums[at] += static_cast<Fixed>(numbers[i] * 0x1p80);
    results[at] = operation == Operation::sum   ? static_cast<double>(sums[at]) * 0x1p-80
                  : operation == Operation::min ? std::min(results[at], numbers[i])
                                                : std::max(results[at], numbers[i]);
  }
  return results;
}

template <class Real>
class Reduction : public testing::Test {};
TYPED_TEST_SUITE(Reduction, Reals);

TYPED_TEST(Reduction, WholeFieldsAndSlicesAreExactlyRounded) {
  for (const Extents& extents : {Extents{5, 7, 3, 9}, Extents{16, 6, 32}, Extents{9001},
                                 Extents{17, 19, 21}, Extents{515, 9, 2}, Extents{133, 4, 67},
                                 Extents{100, 300}, Extents{48, 50, 33}, Extents{21, 101, 35}}) {
    on_every_grid(extents, [&](const Geometry& geometry) {
      for (const int reals : {1, 6}) {
        AnyField field(geometry, {sizeof(TypeParam), false, {reals}});
        fill_uniform(field, {1});
        field.reserve_halo(reals == 1 ? 0 : 1);
        const Numbers numbers = gather(field);
        for (const Operation operation : operations) {
          EXPECT_EQ(reduce_components(field, operation),
                    naive_slices(numbers, extents, -1, operation));
        }
        for (int axis = 0; axis < geometry.dimensions(); ++axis) {
          EXPECT_EQ(reduce_slices(field, axis, Operation::sum),
                    naive_slices(numbers, extents, axis, Operation::sum));
        }
        EXPECT_EQ(reduce_slices(field, 0, Operation::min),
                  naive_slices(numbers, extents, 0, Operation::min));
      }
    });
  }
}

TYPED_TEST(Reduction, SitesOfAnySize) {
  const Extents extents{3, 13};
  for (const int reals : {124, 125, 180, 181, 288, 2374, 41472}) {
    AnyField field(Geometry(extents), {sizeof(TypeParam), false, {reals}});
    fill_uniform(field, {2});
    const Numbers numbers = gather(field);
    for (const Operation operation : operations) {
      EXPECT_EQ(reduce_components(field, operation), naive_slices(numbers, extents, -1, operation))
          << reals;
    }
    for (const int axis : {0, 1}) {
      EXPECT_EQ(reduce_slices(field, axis, Operation::sum),
                naive_slices(numbers, extents, axis, Operation::sum))
          << reals;
    }
  }
}

TYPED_TEST(Reduction, ReturnsSiteTypes) {
  const Extents extents{6, 6, 6, 6};
  const auto field = uniform_field<Propagator<TypeParam>, 4>(Geometry(extents), 3);
  const Numbers numbers = gather(field);
  constexpr int element = ((2 * 4 + 1) * 9 + 3 * 1 + 2) * 2 + 1;
  const double expected = naive_slices(numbers, extents, -1, Operation::sum)[element];
  EXPECT_EQ(sum(field)[2][1](1, 2).im, expected);
  EXPECT_EQ(sum_as_site(field)[2][1](1, 2).im, static_cast<TypeParam>(expected));
  EXPECT_EQ(slice_sums(field)[4][2][1](1, 2).im,
            naive_slices(numbers, extents, 3, Operation::sum)[4 * 288 + element]);
  EXPECT_REFUSED(slice_sums(field, 4), "no axis 4");
}

template <class Site>
void check_products(const Extents& extents = {5, 7, 3, 9}) {
  const auto a = uniform_field<Site, 4>(alone(extents), 1);
  const auto b = uniform_field<Site, 4>(alone(extents), 2);
  const Numbers x = gather(a);
  const Numbers y = gather(b);
  long double norm = 0;
  long double re = 0;
  long double im = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    norm += static_cast<long double>(x[i]) * x[i];
    re += static_cast<long double>(x[i]) * y[i];
    if (a.format().complex) im += static_cast<long double>(i % 2 == 0 ? x[i] : -x[i]) * y[i ^ 1];
  }
  EXPECT_NEAR(norm2(a), static_cast<double>(norm), 2e-12);
  EXPECT_NEAR(inner_product(a, b).re, static_cast<double>(re), 1e-13);
  EXPECT_NEAR(inner_product(a, b).im, static_cast<double>(im), 1e-13);
  on_every_grid(extents, [&](const Geometry& geometry) {
    const auto left = uniform_field<Site, 4>(geometry, 1);
    left.reserve_halo(1);
    EXPECT_EQ(norm2(left), norm2(a));
    EXPECT_EQ(inner_product(left, uniform_field<Site, 4>(geometry, 2)), inner_product(a, b));
  });
}

TYPED_TEST(Reduction, NormsAndInnerProducts) {
  check_products<Spinor<TypeParam>>();
  check_products<std::array<TypeParam, 7>>();
  check_products<std::array<TypeParam, 2>>();
  check_products<TypeParam>({16, 7, 9, 9});
  check_products<TypeParam>({3, 7, 9, 9});
  check_products<TypeParam>({23, 19, 3, 5});
  check_products<TypeParam>({515, 1, 1, 3});
  check_products<Complex<TypeParam>>({16, 7, 9, 5});
}

double reduced(const Numbers& values, Operation operation, MPI_Comm comm = MPI_COMM_WORLD) {
  Field<double, 1> field(Lattice<1>({static_cast<int>(values.size())}, comm));
  scatter(field, values);
  return reduce_components(field, operation)[0];
}

TEST(Sum, SurvivesCancellationOverTheWholeRangeOfDoubles) {
  for (const double unit : {0x1p-1074, 0x1p-1000, 0x1p-40, 1.0, 0x1p100, 0x1p945}) {
    const double large = 0x1.234p78 * unit;
    EXPECT_EQ(reduced({large, 3 * unit, large, -large, 4 * unit, -large}, Operation::sum),
              7 * unit);
  }
  // Halfway between two doubles, and just above.
  EXPECT_EQ(reduced({1, 0x1p-53, 0, 0}, Operation::sum), 1);
  EXPECT_EQ(reduced({1, 0x1p-53, 0x1p-79, 0}, Operation::sum), 1 + 0x1p-52);
  EXPECT_EQ(reduced({0x1p38, 0x1p38, 0x1p38, 0x1p38 + 0x1p-13, 0x1p-80}, Operation::sum),
            0x1p40 + 0x1p-12);
}

TEST(Sum, RoundsLikeTheCompilersWideIntegers) {
  std::mt19937_64 random(5);
  for (int round = 0; round < 20000; ++round) {
    // Few bits are set, so that ties and long carries are common.
    const auto part = [&](int bits) {
      const auto value = static_cast<std::int64_t>(random() % 4 << random() % bits);
      return random() % 2 == 0 ? value : -value;
    };
    Total total{random() % 51,
                {{{part(11), part(43)}, {part(51), part(60)}, {part(60), part(60)}}}};
    Fixed exact = 0;
    for (const WideDigit& digit : total.digits)
      exact = exact * (Fixed{1} << 40) + digit.high * (Fixed{1} << 32) + digit.low;
    const int exponent = bins::lowest_exponent + bins::bits * (static_cast<int>(total.key) - 2);
    ASSERT_EQ(value_of(total, Operation::sum), std::ldexp(static_cast<double>(exact), exponent));
  }
}

TEST(Sum, DoesNotDependOnOrderOrRanks) {
  std::mt19937_64 random(11);
  for (const int decades : {1, 30, 300}) {
    Numbers values(1500);
    for (double& value : values) {
      value = std::ldexp(static_cast<double>(static_cast<std::int64_t>(random())),
                         static_cast<int>(random() % (3 * decades)) - 500);
    }
    // The largest terms cancel, so the result shows what was dropped.
    for (std::size_t i = 0; i < 1400; ++i) values.push_back(-values[i]);
    const double first = reduced(values, Operation::sum, MPI_COMM_SELF);
    for (int round = 0; round < 4; ++round) {
      std::shuffle(values.begin(), values.end(), random);
      EXPECT_EQ(reduced(values, Operation::sum), first);
    }
  }
}

/// Long rows are added in batches, which are first judged by their squares.
TEST(Reduction, FindsOneSpecialTermAmongMany) {
  for (const double usual : {0.0, 0x1p-1060, 0x1p-600, 0x1p-3, 0x1p600}) {
    for (const int place : {0, 777, 2501}) {
      Numbers values(4000, usual);
      for (const double factor : {4.0, -0x1p39, 0x1p60}) {
        values[place] = factor * usual + (usual == 0 ? 0x1p-700 : 0);
        EXPECT_EQ(reduced(values, Operation::sum), 3999 * usual + values[place]) << usual;
      }
      values[place] = -infinity;
      EXPECT_EQ(reduced(values, Operation::sum), -infinity);
      EXPECT_EQ(reduced(values, Operation::max), usual);
      values[place] = std::nan("");
      for (const Operation operation : operations)
        EXPECT_TRUE(std::isnan(reduced(values, operation)));
    }
  }
}

TEST(Sum, KeepsItsDigitsOverManyLargeTerms) {
  const int count = 1 << 25;
  Field<float, 1> field(Lattice<1>({count}));
  Kokkos::deep_copy(field.view(), 0x1.fffffep38F);
  EXPECT_EQ(sum(field), 0x1.fffffep38 * count);
}

TEST(Reduction, InfinitiesAndLargeValuesAreOrdinaryAndNanSticks) {
  for (const Operation operation : operations) {
    for (int place = 0; place < 37; place += 9) {
      Numbers values(37, 1e200);
      values[place] = std::nan("");
      EXPECT_TRUE(std::isnan(reduced(values, operation)));
    }
    EXPECT_EQ(reduced(Numbers(9, infinity), operation), infinity);
    EXPECT_EQ(reduced(Numbers(9, -infinity), operation), -infinity);
  }
  EXPECT_EQ(reduced({1e40, 2e40, 3e40, 4e40, 5e40}, Operation::min), 1e40);
  EXPECT_EQ(reduced({-1e40, -2e40, -3e40, -4e40, -5e40}, Operation::max), -1e40);
  EXPECT_EQ(reduced({1, 2, -infinity, 4, 5}, Operation::sum), -infinity);
  EXPECT_TRUE(std::isnan(reduced({infinity, 2, 3, 4, -infinity}, Operation::sum)));
  EXPECT_EQ(reduced({1e308, 1e308, 0, 0}, Operation::sum), infinity);
  EXPECT_FALSE(std::signbit(reduced({-0.0, 0.0, -0.0, -0.0}, Operation::min)));
}

}  // namespace
}  // namespace latke::test

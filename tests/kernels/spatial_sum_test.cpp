#include "support/fields.hpp"

#include <latke/kernels/arithmetic.hpp>
#include <latke/kernels/site_loop.hpp>
#include <latke/kernels/spatial_sum.hpp>

#include <complex>

namespace latke::test {
namespace {

template <class Site, int D>
std::vector<Field<Site, D>> random_fields(const Geometry& geometry, int count, int first_seed) {
  std::vector<Field<Site, D>> fields;
  fields.reserve(count);
  for (int n = 0; n < count; ++n)
    fields.push_back(uniform_field<Site, D>(geometry, first_seed + n));
  return fields;
}

template <class Site, int D>
VectorSet<Site, D> as_set(const std::vector<Field<Site, D>>& fields) {
  VectorSet<Site, D> set(fields[0].lattice(), static_cast<int>(fields.size()));
  for (int n = 0; n < set.size(); ++n) {
    for_each_site(
        "fill", read(fields[n]), write(set[n]),
        KOKKOS_LAMBDA(const Site& in, Site& out) { out = in; });
  }
  return set;
}

template <class Site, int D>
Numbers member_of(const VectorSet<Site, D>& set, int index) {
  Field<Site, D> field{Lattice<D>(set.geometry())};
  for_each_site(
      "fetch", read(set[index]), write(field),
      KOKKOS_LAMBDA(const Site& in, Site& out) { out = in; });
  return gather(field);
}

template <class Fields>
Numbers naive_sum(const Fields& left, const Fields& right, Conjugate conjugate) {
  std::vector<Numbers> a;
  std::vector<Numbers> b;
  std::ranges::transform(left, std::back_inserter(a), gather);
  std::ranges::transform(right, std::back_inserter(b), gather);
  const bool complex = left[0].format().complex;
  const std::size_t slice = a[0].size() / left[0].geometry().extents().back();
  Numbers result;
  for (std::size_t first = 0; first < a[0].size(); first += slice) {
    for (const Numbers& x : a) {
      for (const Numbers& y : b) {
        std::complex<double> sum;
        for (std::size_t k = first; k < first + slice; k += complex ? 2 : 1) {
          const std::complex<double> own(x[k], complex ? x[k + 1] : 0);
          sum += (conjugate == Conjugate::left ? std::conj(own) : own) *
                 std::complex(y[k], complex ? y[k + 1] : 0);
        }
        result.insert(result.end(), {sum.real(), sum.imag()});
      }
    }
  }
  return result;
}

Numbers numbers_of(const SliceMatrices& result) {
  Numbers numbers;
  for (int t = 0; t < result.slices(); ++t) {
    for (int i = 0; i < result.rows(); ++i) {
      for (int j = 0; j < result.columns(); ++j)
        numbers.insert(numbers.end(), {result(t, i, j).re, result(t, i, j).im});
    }
  }
  return numbers;
}

template <class Site, int D>
void check_sums(const Extents& extents, int rows, int columns, Conjugate conjugate) {
  const Numbers expected =
      naive_sum(random_fields<Site, D>(alone(extents), rows, 0),
                random_fields<Site, D>(alone(extents), columns, 1000), conjugate);
  const double tolerance =
      200 * epsilon<RealOf<Site>> * largest_difference(expected, Numbers(expected.size()));
  on_every_grid(extents, [&](const Geometry& geometry) {
    const auto left = random_fields<Site, D>(geometry, rows, 0);
    const auto right = random_fields<Site, D>(geometry, columns, 1000);
    left[0].reserve_halo(1);
    SliceMatrices result;
    spatial_sum(result, left, right, conjugate);
    EXPECT_LE(largest_difference(numbers_of(result), expected), tolerance);
    const auto left_set = as_set(left);
    EXPECT_EQ(member_of(left_set, rows - 1), gather(left.back()));
    spatial_sum(result, left_set, as_set(right), conjugate);
    EXPECT_LE(largest_difference(numbers_of(result), expected), tolerance);
  });
}

template <class Real>
class SpatialSum : public testing::Test {};
TYPED_TEST_SUITE(SpatialSum, Reals);

TYPED_TEST(SpatialSum, MatchesAPlainSum) {
  check_sums<Spinor<TypeParam>, 4>({5, 7, 3, 9}, 3, 5, Conjugate::left);
  check_sums<Spinor<TypeParam>, 4>({6, 6, 6, 6}, 2, 1, Conjugate::none);
  check_sums<TypeParam, 2>({301, 4}, 1, 7, Conjugate::left);
}

TYPED_TEST(SpatialSum, BothGemmsTakeRaggedTilesAndLengths) {
  with_each_gemm([] {
    check_sums<Complex<TypeParam>, 2>({531, 2}, 70, 8, Conjugate::left);
    check_sums<Complex<TypeParam>, 2>({35, 3}, 5, 67, Conjugate::none);
    check_sums<Complex<TypeParam>, 2>({37, 3}, 100, 40, Conjugate::left);
    check_sums<Complex<TypeParam>, 2>({19, 3}, 131, 150, Conjugate::left);
    check_sums<Complex<TypeParam>, 2>({17, 2}, 70, 100, Conjugate::left);
    check_sums<Complex<TypeParam>, 2>({33, 3}, 90, 83, Conjugate::none);
    check_sums<Complex<TypeParam>, 2>({47, 2}, 23, 61, Conjugate::left);
    check_sums<Complex<TypeParam>, 2>({16, 2}, 120, 31, Conjugate::none);
  });
}

TYPED_TEST(SpatialSum, LongSlicesGoInPiecesAndChunks) {
  check_sums<ColourVector<TypeParam>, 2>({60013, 1}, 5, 2, Conjugate::none);
}

TEST(SpatialSumInFloat, KeepsItsAccuracyForTermsOfOneSignAndAnySize) {
  using Site = Complex<float>;
  const Geometry geometry = alone({4096, 1});
  auto fields = random_fields<Site, 2>(geometry, 40, 0);
  for (int n = 0; n < 40; ++n) {
    add_constant(fields[n], 1);
    multiply_by_constant(fields[n], std::pow(10, 0.8 * n - 16));
  }
  const Numbers expected = naive_sum(fields, fields, Conjugate::left);
  with_each_gemm([&] {
    SliceMatrices result;
    spatial_sum(result, fields, fields, Conjugate::left);
    const Numbers found = numbers_of(result);
    for (std::size_t n = 0; n < found.size(); n += 2) {
      const double error = std::hypot(found[n] - expected[n], found[n + 1] - expected[n + 1]);
      ASSERT_LE(error, 20 * epsilon<float> * expected[n]) << "result " << n / 2;
    }
  });
}

TEST(SpatialSumChecks, RefuseVectorsThatDoNotMatch) {
  const Lattice<4> lattice({4, 4, 4, 4});
  const VectorSet<Spinor<double>> set(lattice, 2);
  SliceMatrices result;
  EXPECT_REFUSED(spatial_sum(result, set, VectorSet<Spinor<float>>(lattice, 2), Conjugate::left),
                 "precision");
  EXPECT_REFUSED(spatial_sum(result, set, VectorSet<Spinor<double>>(Lattice<4>({4, 4, 4, 8}), 2),
                             Conjugate::left),
                 "lattices differ");
  EXPECT_REFUSED(member_of(set, 2), "no vector 2");
  EXPECT_REFUSED(VectorSet<Spinor<double>>(lattice, 0), "limit");
  const std::vector<Field<double, 4>> none;
  EXPECT_REFUSED(spatial_sum(result, none, none, Conjugate::left), "limit");
}

}  // namespace
}  // namespace latke::test

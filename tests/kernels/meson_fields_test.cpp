#include "support/fields.hpp"

#include <latke/kernels/meson_fields.hpp>

#include <complex>
#include <map>
#include <numbers>

namespace latke::test {
namespace {

using Number = std::complex<double>;
using SpinMatrix = std::array<std::array<Number, 4>, 4>;

SpinMatrix times(const SpinMatrix& a, const SpinMatrix& b) {
  SpinMatrix c{};
  for (int n = 0; n < 64; ++n) c[n / 16][n % 4] += a[n / 16][n / 4 % 4] * b[n / 4 % 4][n % 4];
  return c;
}

/// From the written-out matrices and the letters of the name.
SpinMatrix naive_gamma(const std::string& name) {
  const Number i(0, 1);
  const std::map<char, SpinMatrix> letters{
      {'X', {{{0, 0, 0, i}, {0, 0, i, 0}, {0, -i, 0, 0}, {-i, 0, 0, 0}}}},
      {'Y', {{{0, 0, 0, -1}, {0, 0, 1, 0}, {0, 1, 0, 0}, {-1, 0, 0, 0}}}},
      {'Z', {{{0, 0, i, 0}, {0, 0, 0, -i}, {-i, 0, 0, 0}, {0, i, 0, 0}}}},
      {'T', {{{0, 0, 1, 0}, {0, 0, 0, 1}, {1, 0, 0, 0}, {0, 1, 0, 0}}}},
      {'5', {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, -1, 0}, {0, 0, 0, -1}}}}};
  SpinMatrix product{};
  for (int a = 0; a < 4; ++a) product[a][a] = name.starts_with("Minus") ? -1 : 1;
  for (const char letter : name) {
    if (letters.contains(letter)) product = times(product, letters.at(letter));
  }
  return product;
}

Number naive_element(const Extents& extents, const Numbers& left, const Numbers& right, int spins,
                     const SpinMatrix& gamma, const Momentum& momentum, int t) {
  const int sites = extents[0] * extents[1] * extents[2];
  const auto at = [&](const Numbers& vector, int site, int spin, int colour) {
    const std::size_t first =
        2 * (((std::size_t{1} * t * sites + site) * spins + spin) * 3 + colour);
    return Number(vector[first], vector[first + 1]);
  };
  Number sum;
  for (int site = 0; site < sites; ++site) {
    const std::array x{site % extents[0], site / extents[0] % extents[1],
                       site / extents[0] / extents[1]};
    double turns = 0;
    for (int k = 0; k < 3; ++k) turns += momentum[k] * x[k] / extents[k];
    Number here;
    for (int n = 0; n < spins * spins * 3; ++n) {
      const auto [a, b, colour] = std::array{n / 3 / spins, n / 3 % spins, n % 3};
      if (gamma[a][b] == 0.0) continue;
      here += std::conj(at(left, site, a, colour)) * gamma[a][b] * at(right, site, b, colour);
    }
    sum += std::polar(1.0, 2 * std::numbers::pi * turns) * here;
  }
  return sum;
}

/// The largest difference from the naive sum.
double meson_error(const Geometry& geometry, const SiteFormat& site, int rows, int columns,
                   const MesonKinds& kinds, Index work_bytes = default_meson_work_bytes) {
  const Extents extents(geometry.extents().begin(), geometry.extents().end());
  const RandomSet left(geometry, site, rows, 1);
  const RandomSet right(geometry, site, columns, 2);
  MesonFields found;
  meson_fields(found, left.set, right.set, kinds, work_bytes);
  double largest = 0;
  for (int p = 0; p < std::ssize(kinds.momenta); ++p) {
    for (int g = 0; g < std::ssize(kinds.gammas); ++g) {
      const SpinMatrix gamma = naive_gamma(kinds.gammas[g].name());
      for (int n = 0; n < extents[3] * rows * columns; ++n) {
        const auto [t, i, j] = std::array{n / columns / rows, n / columns % rows, n % columns};
        const Complex<double> own = found(p, g, t, i, j);
        const double error = std::abs(Number(own.re, own.im) -
                                      naive_element(extents, left.vectors[i], right.vectors[j],
                                                    site.reals() / 6, gamma, kinds.momenta[p], t));
        if (!(error <= largest) && !std::isnan(largest)) largest = error;
      }
    }
  }
  return largest;
}

template <class Real>
class Mesons : public testing::Test {
 protected:
  const SiteFormat wilson = SiteTraits<Spinor<Real>>::format();
  const std::vector<Momentum> momenta{{0, 0, 0}, {1, 0, -2}, {0.5, -1, 7}};
  const double tolerance = 500 * epsilon<Real>;
};
TYPED_TEST_SUITE(Mesons, Reals, );

TYPED_TEST(Mesons, AllSixteenMatchThePlainSum) {
  on_every_grid({5, 3, 3, 4}, [&](const Geometry& geometry) {
    EXPECT_LT(meson_error(geometry, this->wilson, 2, 3, {Gamma::all(), this->momenta}),
              this->tolerance);
  });
  const Geometry geometry(Extents{3, 5, 2, 4});
  EXPECT_LT(meson_error(geometry, this->wilson, 5, 2, {Gamma::all(), this->momenta}),
            this->tolerance);
  EXPECT_LT(meson_error(geometry, this->wilson, 3, 2, {Gamma::all()}), this->tolerance);
}

TYPED_TEST(Mesons, FewMatchThePlainSum) {
  const Geometry geometry(Extents{3, 5, 2, 4});
  for (const Gamma& gamma : Gamma::all()) {
    EXPECT_LT(meson_error(geometry, this->wilson, 1, 2, {{gamma}}), this->tolerance)
        << gamma.name();
  }
  const MesonKinds kinds{{Gamma("MinusSigmaYT"), Gamma("GammaXGamma5")}, this->momenta};
  EXPECT_LT(meson_error(geometry, this->wilson, 7, 3, kinds), this->tolerance);
  EXPECT_LT(meson_error(geometry, this->wilson, 3, 7, kinds), this->tolerance);
  EXPECT_LT(meson_error(geometry, SiteTraits<ColourVector<TypeParam>>::format(), 5, 3,
                        {{Gamma("Identity")}, this->momenta}),
            this->tolerance);
}

TYPED_TEST(Mesons, TheWorkSpaceChangesRoundingOnly) {
  const Geometry geometry(Extents{7, 5, 3, 4});
  for (const Index bytes : {1, 60000, 400000}) {
    EXPECT_LT(meson_error(geometry, this->wilson, 2, 3, {Gamma::all(), this->momenta}, bytes),
              this->tolerance);
  }
}

TYPED_TEST(Mesons, MomentaThatDifferInZShareTheirPlanes) {
  const std::vector<Momentum> shared{{1, 0, 2}, {0, 0, 0},  {1, 0, -1}, {-2, 0.5, 1}, {0, 0, 0.25},
                                     {1, 0, 2}, {0, 0, -3}, {1, 0, 0},  {-2, 0.5, 0}};
  on_every_grid({12, 11, 3, 3}, [&](const Geometry& geometry) {
    EXPECT_LT(
        meson_error(geometry, this->wilson, 1, 2, {{Gamma("GammaX"), Gamma("SigmaYT")}, shared}),
        3 * this->tolerance);
  });
  const Geometry geometry(Extents{8, 9, 5, 7});
  const std::vector gammas{Gamma("Gamma5"), Gamma("GammaY"), Gamma("GammaT"), Gamma("SigmaXZ")};
  // The smaller work spaces hold only some of the planes, slices and momenta.
  for (const Index bytes : {Index{1}, Index{400000}, default_meson_work_bytes}) {
    EXPECT_LT(meson_error(geometry, this->wilson, 2, 1, {gammas, shared}, bytes),
              3 * this->tolerance);
  }
}

TYPED_TEST(Mesons, SharedPlanesOfAGpusSizeMatchSingleMomenta) {
  const Geometry geometry(Extents{17, 18, 7, 4});
  const RandomSet left(geometry, this->wilson, 31, 1);
  const RandomSet right(geometry, this->wilson, 33, 2);
  const MesonKinds kinds{{Gamma("GammaZ")}, {{1, 0, 1}, {0, 2, 0}, {1, 0, -1}, {0, 2, 3}}};
  MesonFields all;
  MesonFields one;
  meson_fields(all, left.set, right.set, kinds);
  for (int p = 0; p < 4; ++p) {
    meson_fields(one, left.set, right.set, {kinds.gammas, {kinds.momenta[p]}});
    for (int n = 0; n < 4 * 31 * 33; ++n) {
      const auto [t, i, j] = std::array{n / 33 / 31, n / 33 % 31, n % 33};
      const Complex<double> error = all(p, 0, t, i, j) - one(0, 0, t, i, j);
      ASSERT_LT(std::hypot(error.re, error.im), 30 * this->tolerance) << p << ' ' << n;
    }
  }
}

TYPED_TEST(Mesons, ResultsMayLeaveInStages) {
  // The work space holds the results of two slices.
  EXPECT_LT(meson_error(Geometry(Extents{3, 2, 2, 11}), this->wilson, 2, 3, {Gamma::all()}, 7000),
            this->tolerance);
}

TYPED_TEST(Mesons, BothGemmsMatchThePlainSum) {
  with_each_gemm([&] {
    const Geometry geometry(Extents{7, 5, 3, 2});
    for (const auto& [rows, columns] : {std::pair(1, 1), {3, 19}, {31, 17}, {67, 35}}) {
      EXPECT_LT(meson_error(geometry, this->wilson, rows, columns, {{Gamma("GammaX")}}),
                this->tolerance);
    }
    EXPECT_LT(
        meson_error(Geometry(Extents{23, 13, 11, 1}), this->wilson, 2, 3, {{Gamma("Gamma5")}}),
        20 * this->tolerance);
  });
}

TEST(MesonAccuracy, SinglePrecisionIsNoWorseOnALargeLattice) {
  // A vector's product with itself has terms of one sign, whose rounding errors pile up most.
  for (const int extent : {8, 48}) {
    const Geometry geometry(Extents{extent, extent, extent, 1});
    const RandomSet own(geometry, SiteTraits<Spinor<float>>::format(), 1, 1);
    MesonFields found;
    meson_fields(found, own.set, own.set, {{Gamma("Identity")}});
    double exact = 0;
    for (const double real : own.vectors[0]) exact += real * real;
    EXPECT_NEAR(found(0, 0, 0, 0, 0).re / exact, 1, 2e-6);
  }
}

TEST(MesonArguments, AreChecked) {
  const Lattice<4> lattice({4, 3, 2, 4});
  const VectorSet<ColourVector<double>> staggered(lattice, 2);
  const VectorSet<Spinor<double>> wilson(lattice, 2);
  MesonFields result;
  EXPECT_REFUSED(Gamma("Gamma6"), "no gamma matrix");
  EXPECT_REFUSED(meson_fields(result, staggered, staggered, {{Gamma("Gamma5")}}), "Identity alone");
  EXPECT_REFUSED(meson_fields(result, staggered, wilson, {{Gamma("Identity")}}), "differ");
  EXPECT_REFUSED(meson_fields(result, wilson, wilson, {}), "outside the limit");
  EXPECT_REFUSED(meson_fields(result, wilson, wilson, {Gamma::all(), {{std::nan(""), 0, 0}}}),
                 "beyond");
}

}  // namespace
}  // namespace latke::test

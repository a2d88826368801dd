#include "support/fields.hpp"

#include <latke/kernels/arithmetic.hpp>
#include <latke/kernels/field_list.hpp>
#include <latke/kernels/reduce.hpp>
#include <latke/kernels/site_loop.hpp>

#include <cmath>
#include <numeric>

namespace latke::test {
namespace {

template <class Real>
class SiteLoop : public testing::Test {};
TYPED_TEST_SUITE(SiteLoop, Reals);

/// A vector field's backward divergence, in double whatever the field's precision.
template <class Real>
std::array<double, 3> divergence(Field<double, 3>& to, const Field<std::array<Real, 3>, 3>& from) {
  using Vector = std::array<Real, 3>;
  return reduce_sites(
      "divergence", {Reduce::sum, Reduce::min, Reduce::max}, neighbours(from), write(to),
      KOKKOS_LAMBDA(const Stencil<Vector, 3>& b, double& out, Outputs<3>& outputs) {
        out = (b()[0] - b(-1, 0, 0)[0]) * 0.3 + (b()[1] - b(0, -1, 0)[1]) * 0.7 +
              (b()[2] - b.along(2, -1)[2]);
        outputs = {out * out, out, out};
      });
}

TYPED_TEST(SiteLoop, StencilWithReductionsMatchesANaiveOneOnAllRanks) {
  using Vector = std::array<TypeParam, 3>;
  for (const Extents& extents :
       {Extents{45, 7, 3}, Extents{32, 8, 6}, Extents{24, 5, 3}, Extents{525, 3, 4}}) {
    const auto single = uniform_field<Vector, 3>(alone(extents), 1);
    Field<double, 3> single_result(single.lattice());
    const std::array<double, 3> outputs = divergence(single_result, single);
    const Numbers b = gather(single);
    Numbers expected;
    for (Index site = 0; site < single.geometry().volume(); ++site) {
      const auto difference = [&](int axis) {
        Extents back(3);
        back[axis] = -1;
        return b[3 * site + axis] - b[3 * neighbour(extents, site, back) + axis];
      };
      expected.push_back(0.3 * difference(0) + 0.7 * difference(1) + difference(2));
    }
    const Numbers found = gather(single_result);
    EXPECT_LE(largest_difference(found, expected), 4 * epsilon<TypeParam>);
    EXPECT_NEAR(outputs[0], std::inner_product(found.begin(), found.end(), found.begin(), 0.0),
                1e-10);
    EXPECT_EQ(outputs[1], std::ranges::min(found));
    EXPECT_EQ(outputs[2], std::ranges::max(found));
    on_every_grid(extents, [&](const Geometry& geometry) {
      Field<double, 3> result{Lattice<3>(geometry)};
      EXPECT_EQ(divergence(result, uniform_field<Vector, 3>(geometry, 1)), outputs);
      EXPECT_EQ(gather(result), found);
    });
  }
}

std::array<double, 6> reduce_site_numbers(const Lattice<2>& lattice,
                                          const std::array<Reduce, 6>& kinds) {
  return reduce_sites(
      "numbers", kinds, position(lattice), KOKKOS_LAMBDA(const Position<2>& at, Outputs<6>& out) {
        for (double& output : out) output = static_cast<double>(at.number);
        if (at.number != at.x[0] + 13 * at.x[1]) out[0] = -1e9;
      });
}

TEST(SiteLoopOutputs, AreGlobalOrLocalAsChosenAtRunTime) {
  on_every_grid({13, 5}, [](const Geometry& geometry) {
    const Box& local = geometry.local_box();
    std::vector<double> own(local.volume());
    for (Index site = 0; site < local.volume(); ++site) {
      own[site] = static_cast<double>(geometry.global_box().number(local.point(site)));
    }
    const std::array kinds{Reduce::sum,       Reduce::local_max, Reduce::min,
                           Reduce::local_sum, Reduce::max,       Reduce::local_min};
    const std::array<double, 6> expected{
        65 * 32, own.back(), 0, std::accumulate(own.begin(), own.end(), 0.0), 64, own.front()};
    EXPECT_EQ(reduce_site_numbers(Lattice<2>(geometry), kinds), expected);
  });
}

std::array<double, 2> misplaced_sites(const Field<double, 2>& numbers) {
  const int length = numbers.geometry().extents()[0];
  return reduce_sites(
      "misplaced", {Reduce::sum, Reduce::sum}, read(numbers), position(numbers.lattice()),
      KOKKOS_LAMBDA(double number, const Position<2>& at, Outputs<2>& out) {
        out[0] = at.x[0] >= 0 && at.x[0] < length ? 0 : 1;
        out[1] = at.x[0] + length * at.x[1] == number ? 0 : 1;
      });
}

TEST(SiteLoopPositions, AreRightInRowsOfAnyLength) {
  for (int length = 1; length < 530; length += world_size()) {
    Field<double, 2> field(Lattice<2>({length, 24}));
    Numbers numbers(field.geometry().volume());
    std::iota(numbers.begin(), numbers.end(), 0.0);
    scatter(field, numbers);
    ASSERT_EQ(misplaced_sites(field), (std::array<double, 2>{})) << length;
  }
}

/// Output k gets the site's value where the site number is k modulo 20.
std::array<double, 20> histogram(const Field<double, 1>& field) {
  std::array<Reduce, 20> kinds{};
  for (std::size_t k = 0; k < kinds.size(); ++k) kinds[k] = static_cast<Reduce>(k % 3);
  return reduce_sites(
      "histogram", kinds, read(field), position(field.lattice()),
      KOKKOS_LAMBDA(double value, const Position<1>& at, Outputs<20>& out) {
        out[at.number % 20] = value;
      });
}

TEST(SiteLoopOutputs, StartNeutralKeepHugeValuesAndSpreadNan) {
  Field<double, 1> field(Lattice<1>({60}));
  Numbers values(60, 0x1p200);
  values[21] = 0x1p150;
  values[2] = values[22] = values[42] = -0x1p200;
  values[23] = values[44] = values[5] = std::nan("");
  scatter(field, values);
  const std::array<double, 20> found = histogram(field);
  EXPECT_EQ(found[0], 3 * 0x1p200);
  EXPECT_EQ(found[1], 0x1p150);
  EXPECT_EQ(found[2], -0x1p200);
  EXPECT_TRUE(std::isnan(found[3]) && std::isnan(found[4]) && std::isnan(found[5]));
  EXPECT_EQ(found[19], 0x1p200);
}

template <class Real>
double double_and_count(Field<Components<Real>, 4>& field, Field<Real, 4>& last) {
  return reduce_sites(
      "double", {Reduce::sum}, update(field), write(last),
      KOKKOS_LAMBDA(SiteComponents<Real> site, Real & out, Outputs<1> & count) {
        for (int c = 0; c < site.size(); ++c) site[c] *= 2;
        out = site[site.size() - 1];
        count[0] = site.size();
      })[0];
}

template <class Real>
void negate(Field<Real, 4>& field) {
  for_each_site("negate", update(field), KOKKOS_LAMBDA(Real & value) { value = -value; });
}

TYPED_TEST(SiteLoop, UpdatesEachSiteOnce) {
  on_every_grid({5, 7, 3, 9}, [](const Geometry& geometry) {
    for (const int components : {5, 6}) {
      Field<Components<TypeParam>, 4> field(Lattice<4>(geometry), components);
      Field<TypeParam, 4> last(field.lattice());
      fill_uniform(field, {1});
      last.reserve_halo(components - 5);
      Numbers expected = gather(field);
      Numbers expected_last;
      for (double& value : expected) value *= 2;
      for (std::size_t i = components - 1; i < expected.size(); i += components)
        expected_last.push_back(-expected[i]);
      EXPECT_EQ(double_and_count(field, last), 945 * components);
      negate(last);
      EXPECT_EQ(gather(field), expected);
      EXPECT_EQ(gather(last), expected_last);
    }
  });
}

void add_shifted(FieldList<double, 2>& to, const FieldList<double, 2>& from) {
  for_each_site(
      "lists", neighbours(from, 2), update(to),
      KOKKOS_LAMBDA(const ListOfStencils<double, 2>& in, const ListToUpdate<double, 2>& out) {
        for (int f = 0; f < in.size(); ++f) {
          for (int c = 0; c < out[f].size(); ++c) out[f][c] += in[f](-2, 1)[c];
        }
      });
}

TEST(SiteLoopLists, TakeFieldsAndComponentsCountedAtRunTime) {
  const Extents extents{19, 6};
  on_every_grid(extents, [&](const Geometry& geometry) {
    std::vector<Field<Components<double>, 2>> fields;
    for (int n = 0; n < 6; ++n)
      fill_uniform(fields.emplace_back(Lattice<2>(geometry), 1 + n % 3),
                   {1, static_cast<std::uint32_t>(n)});
    std::vector<Numbers> before;
    std::ranges::transform(fields, std::back_inserter(before), gather);
    FieldList<double, 2> to({fields.data(), &fields[1], &fields[2]});
    add_shifted(to, FieldList<double, 2>({&fields[3], &fields[4], &fields[5]}));
    for (int f = 0; f < 3; ++f) {
      for (Index i = 0; i < std::ssize(before[f]); ++i) {
        before[f][i] +=
            before[f + 3][neighbour(extents, i / (f + 1), {-2, 1}) * (f + 1) + i % (f + 1)];
      }
      EXPECT_EQ(gather(fields[f]), before[f]);
    }
    EXPECT_REFUSED(add_shifted(to, to), "both written and read at neighbours");
  });
}

void copy_from(Field<double, 2>& to, const Field<double, 2>& from, int depth, int offset) {
  for_each_site(
      "copy_from", neighbours(from, depth), write(to),
      KOKKOS_LAMBDA(const Stencil<double, 2>& in, double& out) { out = in(0, offset); });
}

TEST(SiteLoopChecks, RefuseWhatWouldGiveWrongNumbers) {
  const Lattice<2> lattice({8, 8});
  Field<double, 2> a(lattice);
  const Field<double, 2> b(lattice);
  const Field<double, 2> other(Lattice<2>({8, 9}));
  EXPECT_REFUSED(copy_from(a, a, 1, 1),
                 "copy_from: a field is both written and read at neighbours");
  EXPECT_REFUSED(copy_from(a, other, 1, 1), "the lattices differ, 8x9 and 8x8");
  EXPECT_REFUSED(copy_from(a, b, 0, 0), "depth");
  EXPECT_REFUSED(copy_from(a, b, 1 << 20, 0), "limit");
  copy_from(a, b, 1, 2);
  EXPECT_TRUE(std::isnan(sum(a)));
}

TYPED_TEST(SiteLoop, AddsAndMultipliesByConstants) {
  on_every_grid({5, 7, 3}, [](const Geometry& geometry) {
    for (const SiteFormat& format :
         {SiteFormat{sizeof(TypeParam), false, {3}}, SiteFormat{sizeof(TypeParam), true, {}}}) {
      AnyField field(geometry, format);
      fill_uniform(field, {1});
      Numbers expected = gather(field);
      for (std::size_t i = 0; i < expected.size(); ++i) {
        const TypeParam shift = format.complex && i % 2 == 1 ? 0 : 1.5;
        expected[i] = (static_cast<TypeParam>(expected[i]) + shift) * TypeParam{-3};
      }
      add_constant(field, 1.5);
      multiply_by_constant(field, -3);
      EXPECT_EQ(gather(field), expected);
    }
  });
}

double copy_middle(Field<float, 3>& to, const Field<std::array<double, 3>, 3>& from) {
  return reduce_sites(
      "middle", {Reduce::sum}, read(from), write(to),
      KOKKOS_LAMBDA(const std::array<double, 3>& in, float& middle, Outputs<1>& out) {
        middle = static_cast<float>(in[1]);
        out[0] = in[1];
      })[0];
}

TEST(GaplessRows, AreVisitedAsOne) {
  on_every_grid({32, 9, 11}, [](const Geometry& geometry) {
    const auto from = uniform_field<std::array<double, 3>, 3>(geometry, 1);
    Field<float, 3> to(from.lattice());
    EXPECT_EQ(copy_middle(to, from), sum(from)[1]);
    const Numbers all = gather(from);
    Numbers expected;
    for (std::size_t n = 1; n < all.size(); n += 3) expected.push_back(static_cast<float>(all[n]));
    EXPECT_EQ(gather(to), expected);
  });
}

template <class Site>
void pick_elements(Field<Site, 2>& to, const Field<Site, 2>& from) {
  for_each_site(
      "pick", neighbours(from), write(to), KOKKOS_LAMBDA(const Stencil<Site, 2>& in, Site& out) {
        for (int n = 0; n < in().size(); ++n) out[n] = in.along(n % 2, n % 3 - 1)[n];
      });
}

template <class Site>
void check_picked_elements() {
  const Extents extents{37, 5};
  const auto from = uniform_field<Site, 2>(Geometry(extents), 1);
  Field<Site, 2> to(from.lattice());
  pick_elements(to, from);
  const Numbers in = gather(from);
  Numbers expected;
  for (Index real = 0; real < std::ssize(in); ++real) {
    const auto c = static_cast<int>(real % from.reals());
    const int n = c / count_of<typename Site::value_type, RealOf<Site>>;
    Extents offsets(2);
    offsets[n % 2] = n % 3 - 1;
    expected.push_back(in[neighbour(extents, real / from.reals(), offsets) * from.reals() + c]);
  }
  EXPECT_EQ(gather(to), expected);
}

TEST(ArrayAtSite, ReadsSingleElementsOfNeighbours) {
  check_picked_elements<std::array<float, 6>>();
  check_picked_elements<std::array<std::array<double, 3>, 4>>();
  check_picked_elements<std::array<Complex<double>, 3>>();
}

}  // namespace
}  // namespace latke::test

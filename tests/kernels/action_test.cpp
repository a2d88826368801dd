#include "support/gauge.hpp"

#include <latke/kernels/gauge/flow.hpp>

#include <random>

namespace latke::test {
namespace {

TEST(Shapes, StandForAllTheirImages) {
  EXPECT_EQ(loops_of_shape("xyXY").size(), 6U);
  EXPECT_EQ(loops_of_shape("xxyXXY").size(), 12U);
  EXPECT_EQ(loops_of_shape("xyzXYZ").size(), 16U);
  EXPECT_EQ(loops_of_shape("xyXzYZ").size(), 48U);
  EXPECT_EQ(loops_of_shape("TzzTZZtt"), loops_of_shape("xyyxYYXX"));
}

TEST(Shapes, AreChecked) {
  EXPECT_REFUSED(loops_of_shape("xyX"), "is open");
  EXPECT_REFUSED(loops_of_shape("xwXW"), "only x, y, z, t");
  EXPECT_REFUSED(loops_of_shape(""), "1 to 64 steps");
  EXPECT_REFUSED(Action({{"xyXY", 1}, {"ztZT", 2}}), "are the same");
  EXPECT_REFUSED(Action({{"xyXY", std::nan("")}}), "finite");
  EXPECT_REFUSED(Action::named("luscher"), "choose wilson");
}

TEST(PathTables, HaveTheCustomaryCounts) {
  const Action one_loop({{"xyXY", 1}, {"xxyXXY", 2}, {"xyzXYZ", 3}});
  EXPECT_EQ(one_loop.table().coefficients().size(), 48U);
  EXPECT_EQ(Action::wilson().table().nominal_flops(), 10296);
  EXPECT_EQ(Action::named("iwasaki").table().nominal_flops(), 67320);
  EXPECT_EQ(one_loop.table().nominal_flops(), 143352);
  EXPECT_EQ(Action({{"xxxyXXXY", 1}}).table().halo_depth(), 3);
}

TEST(PathTables, UsualShapesAreRecognisedHoweverTheyAreSpelled) {
  const PathTable model = Action({{"xyXY", 1}, {"xxyXXY", 2}, {"xyzXYZ", 3}}).table();
  auto paths = paths_of(model);
  std::vector<double> coefficients = model.coefficients();
  std::mt19937 random(1);
  for (std::vector<Steps>& own : paths) {
    std::shuffle(own.begin() + 6, own.begin() + 24, random);
    own.push_back({9, 9});
  }
  coefficients.push_back(0);
  const auto shapes = PathTable(paths, coefficients).usual_shapes().value_or(UsualShapes{});
  EXPECT_EQ((std::array{shapes.plaquette, shapes.rectangle, shapes.parallelogram}),
            (std::array{1.0, 2.0, 3.0}));
  coefficients[30] = 3.5;
  EXPECT_FALSE(PathTable(paths, coefficients).usual_shapes());
  EXPECT_FALSE(Action({{"xyXY", 1}, {"xyXzYZ", 1}}).table().usual_shapes());
}

TEST(PathTables, TakeQudasArrays) {
  auto paths = paths_of(Action::wilson().table());
  std::array<std::array<int*, 6>, 4> rows{};
  std::array<int**, 4> table{};
  for (int mu = 0; mu < 4; ++mu) {
    for (int i = 0; i < 6; ++i) rows[mu][i] = paths[mu][i].data();
    table[mu] = rows[mu].data();
  }
  std::vector<int> lengths(6, 3);
  const std::vector<double> coefficients(6, 0.5);
  const PathTable made(table.data(), lengths.data(), coefficients.data(), 6);
  EXPECT_EQ(made.usual_shapes().value_or(UsualShapes{}).plaquette, 0.5);
  lengths[2] = -1;
  EXPECT_REFUSED(PathTable(table.data(), lengths.data(), coefficients.data(), 6),
                 "path 2 has -1 steps");
}

TEST(PathTables, AreChecked) {
  const auto with_first = [](const Steps& path, std::vector<double> coefficients = {1}) {
    return PathTable({{{path}, {{0, 6, 7}}, {{0, 5, 7}}, {{0, 4, 7}}}}, std::move(coefficients));
  };
  EXPECT_NO_THROW(with_first({1, 7, 6}));
  EXPECT_REFUSED(with_first({1, 7, 1}), "path 0 for direction 0, {1, 7, 1}, is open");
  EXPECT_REFUSED(with_first({}), "0 steps");
  EXPECT_REFUSED(with_first({1, 8, 6}), "outside 0 to 7");
  EXPECT_REFUSED(with_first({7}), "lacks the 1 steps");
  EXPECT_REFUSED(with_first({1, 7, 6}, {1, 2}), "2 coefficients but 1 paths");
}

TEST(FlowStep, BoundMatchesTheFormulaForRectangles) {
  for (const double c1 : {0.0, -1.0 / 12, -0.331, -1.4067}) {
    EXPECT_NEAR(Action::improved(c1).flow_step_bound() * 16 * (1 - 8 * c1), 2.51, 1e-9);
  }
  EXPECT_EQ(default_flow_step(Action::wilson()), 0.02);
  EXPECT_NEAR(default_flow_step(Action::named("dbw2")), 0.0128 / 4, 1e-5);
  // A 2x2 loop is a plaquette of doubled links, which are at most twice as large.
  EXPECT_GT(Action({{"xxyyXXYY", 1}}).flow_step_bound(), Action::wilson().flow_step_bound() / 4);
}

}  // namespace
}  // namespace latke::test

// Tests are collective, so they use EXPECT: an ASSERT on one rank would leave the others waiting.
#pragma once

#include <latke/core/field.hpp>
#include <latke/core/random.hpp>
#include <latke/kernels/vector_set.hpp>

#include <gtest/gtest.h>

#include <functional>
#include <limits>
#include <vector>

namespace latke::test {

using Extents = std::vector<int>;
/// A whole field: x fastest, and a site's reals together.
using Numbers = std::vector<double>;

using Reals = testing::Types<float, double>;

template <class Real>
inline constexpr double epsilon = std::numeric_limits<Real>::epsilon();

int world_size();
int world_rank();

/// The lattice on this rank alone.
Geometry alone(const Extents& extents);

/// Runs `check` on every grid of all the ranks that fits, so each axis is split in turn.
void on_every_grid(const Extents& extents, const std::function<void(const Geometry&)>& check);

/// Runs `check` with Latke's own GEMM, and with the vendor's if the build has one.
void with_each_gemm(const std::function<void()>& check);

/// All ranks get all sites.
Numbers gather(const AnyField& field);
void scatter(AnyField& field, const Numbers& numbers);

/// Uniform numbers, in a set and as each vector's whole field.
struct RandomSet {
  RandomSet(const Geometry& geometry, const SiteFormat& site, int size, std::uint64_t seed);

  AnyVectorSet set;
  std::vector<Numbers> vectors;
};

/// NaN if any difference is, or if the sizes differ.
double largest_difference(const Numbers& a, const Numbers& b);

/// The site at these offsets from another, on a periodic lattice.
Index neighbour(const Extents& extents, Index site, const Extents& offsets);

/// The message of the Error that `work` throws, or "nothing was thrown".
std::string error_of(const std::function<void()>& work);

template <class Site, int D>
Field<Site, D> uniform_field(const Geometry& geometry, std::uint64_t seed) {
  Field<Site, D> field{Lattice<D>(geometry)};
  fill_uniform(field, {seed});
  return field;
}

testing::AssertionResult contains(const std::string& whole, const std::string& part);

}  // namespace latke::test

#define EXPECT_REFUSED(statement, words) \
  EXPECT_TRUE(latke::test::contains(latke::test::error_of([&] { statement; }), words))

// Large lattices, and the limits of 32 bits. These need 14 GiB of memory and 5 GiB of disk, so they
// run only when asked for; docs/building.md says how.
#include "support/folder.hpp"

#include <latke/io/files.hpp>
#include <latke/kernels/gauge/observables.hpp>
#include <latke/kernels/reduce.hpp>
#include <latke/kernels/site_loop.hpp>

namespace latke::test {
namespace {

/// Each site holds its own number, modulo a prime that a float holds.
constexpr Index prime = 1'000'003;

template <int D>
void fill_with_numbers(Field<float, D>& field) {
  for_each_site(
      "numbers", position(field.lattice()), write(field),
      KOKKOS_LAMBDA(const Position<D>& at, float& site) {
        site = static_cast<float>(at.number % prime);
      });
}

/// How many sites do not find the number of their neighbour above along the last axis.
template <int D>
double wrong_neighbours(const Field<float, D>& field) {
  const Index volume = field.geometry().volume();
  const Index step = volume / field.geometry().extents().back();
  return reduce_sites(
      "check", {Reduce::sum}, position(field.lattice()), neighbours(field),
      KOKKOS_LAMBDA(const Position<D>& at, const Stencil<float, D>& in, Outputs<1>& wrong) {
        const Index above = at.number + step - (at.number + step >= volume ? volume : 0);
        wrong[0] = in.along(D - 1, 1) == static_cast<float>(above % prime) ? 0 : 1;
      })[0];
}

using Large = InFolder;

TEST_F(Large, DISABLED_AFieldOfMoreThan2To31Reals) {
  if (world_rank() > 0) return;
  Field<float, 3> field(Lattice<3>({1301, 1290, 1290}, MPI_COMM_SELF));
  fill_with_numbers(field);
  const Index volume = field.geometry().volume();
  const Index rest = volume % prime;
  const Index expected = volume / prime * (prime * (prime - 1) / 2) + rest * (rest - 1) / 2;
  EXPECT_EQ(sum(field), static_cast<double>(expected));
  EXPECT_EQ(wrong_neighbours(field), 0);
}

TEST_F(Large, DISABLED_FilesBeyond4GiB) {
  GaugeField<double> links(Lattice<4>({48, 48, 48, 70}));
  for (const char* format : {"hdf5", "nersc", "ildg", "openqcd"}) {
    fill_uniform(links, {1});
    const std::vector<double> expected = reduce_slices(links, 3, Operation::sum);
    save(links, path, {.format = format});
    EXPECT_GT(std::filesystem::file_size(path), std::uintmax_t{1} << 32);
    fill_unit(links);
    load(links, path);
    EXPECT_TRUE(reduce_slices(links, 3, Operation::sum) == expected) << format;
    between_barriers([&] { std::filesystem::remove(path); });
  }
}

/// A GPU sums such a lattice in several launches of several waves.
TEST_F(Large, DISABLED_ObservablesCountEverySiteOnce) {
  Su3Field<double> links(Lattice<4>({54, 49, 53, 59}));
  fill_unit(links);
  EXPECT_EQ(plaquettes(links).mean(), 1);
  EXPECT_EQ(link_trace(links), 1);
  fill_haar(links, {1});
  EXPECT_NEAR(plaquettes(links).mean(), clover(links).plaquettes.mean(), 1e-16);
  EXPECT_NEAR(plaquettes(links).mean(), mean_loop(links, "xyXY"), 1e-15);
}

TEST_F(Large, DISABLED_AFullDeviceRefusesFieldsAndGoesOn) {
  if (!on_gpu) GTEST_SKIP() << "this back end has no device";
  const Lattice<3> lattice({1024, 1024, 1024});
  std::vector<Field<float, 3>> fields;
  EXPECT_REFUSED(while (true) fields.emplace_back(lattice), "not enough device memory");
  fields.pop_back();
  fill_with_numbers(fields.back());
  EXPECT_EQ(wrong_neighbours(fields.back()), 0);
}

double far_neighbours(const Field<Components<double>, 1>& field, int depth) {
  return reduce_sites(
      "far", {Reduce::sum}, neighbours(field, depth),
      KOKKOS_LAMBDA(const Stencil<Components<double>, 1>& in, Outputs<1>& out) {
        out[0] = in(-1)[in().size() - 1] + in(depth)[in().size() - 1];
      })[0];
}

/// All 1,024 ghosts of a lattice of one site come as one message, from the rank itself.
TEST_F(Large, DISABLED_AMessageBeyond4GiB) {
  if (world_rank() > 0) return;
  Field<Components<double>, 1> field(Lattice<1>({1}, MPI_COMM_SELF), (1 << 19) + 64);
  fill_uniform(field, {1});
  EXPECT_EQ(far_neighbours(field, 512), 2 * sum(field).back());
}

}  // namespace
}  // namespace latke::test

#include "support/gauge.hpp"

#include <latke/io/arrays.hpp>
#include <latke/kernels/gauge/flow.hpp>
#include <latke/kernels/gauge/force.hpp>
#include <latke/kernels/gauge/hmc.hpp>
#include <latke/kernels/meson_fields.hpp>
#include <latke/kernels/reduce.hpp>
#include <latke/kernels/spatial_sum.hpp>
#include <latke/kernels/su3_multiply.hpp>

namespace latke::test {
namespace {

/// What Kokkos allocates during `work`, as its tools see it.
std::vector<std::pair<std::string, std::uint64_t>> allocations(const std::function<void()>& work) {
  static std::vector<std::pair<std::string, std::uint64_t>> seen;
  seen.clear();
  Kokkos::Tools::Experimental::set_allocate_data_callback(
      [](Kokkos::Tools::SpaceHandle /*space*/, const char* label, const void* /*start*/,
         std::uint64_t bytes) { seen.emplace_back(label, bytes); });
  work();
  Kokkos::Tools::Experimental::set_allocate_data_callback(nullptr);
  return seen;
}

TEST(Memory, NoCallAllocatesAfterItsFirst) {
  const Geometry geometry(Extents{6, 4, 4, 8});
  auto links = Storage<double, 2>::random(geometry);
  auto full = Storage<double, 3>::random(geometry);
  auto momenta = random_momenta<double>(geometry);
  const Action action({{"xyXY", 1}, {"xyXzYZ", 0.1}});
  GradientFlow<double> flow(links.lattice(), action);
  const VectorSet<Spinor<double>> vectors(links.lattice(), 3);
  const std::array<const AnyField*, 1> fields{&full};
  SliceMatrices result;
  MesonFields mesons;
  Hmc<double> hmc(Storage<double, 2>::random(geometry), {2, 1, action, Integrator::leapfrog, 1, 3});
  Numbers array(72 * geometry.local_box().volume());
  const auto everything = [&] {
    multiply(full, full, full);
    gauge_force(momenta, links, action.table(), 0.1);
    update_links(links, momenta, 0.01);
    flow.run(links, 0.01, 0.01, [](const FlowPoint&) {});
    polyakov_loop(links);
    slice_sums(full, 0);
    norm2(full);
    spatial_sum(result, vectors, vectors, Conjugate::left);
    spatial_sum(result, fields, fields, Conjugate::left);
    meson_fields(mesons, vectors, vectors, {Gamma::all(), {{0, 0, 1}}});
    for (const int number : {1, 2, 3}) hmc.run(number, Accept::always);
    copy_to_array(array.data(), full);
  };
  EXPECT_FALSE(allocations(everything).empty());
  EXPECT_EQ(allocations(everything), (decltype(allocations(everything)){}));
}

TEST(Memory, FlowHoldsOneGaugeFieldAndOneMomentumField) {
  const Lattice<4> lattice({16, 16, 8, 8}, MPI_COMM_SELF);
  auto links = Storage<double, 2>::random(lattice);
  double bytes = 0;
  for (const auto& [label, size] :
       allocations([&] { GradientFlow<double>(lattice, Action::wilson()).step(links, 0.01); })) {
    if (label.starts_with("latke::")) bytes += static_cast<double>(size);
  }
  EXPECT_NEAR(bytes / static_cast<double>(lattice.volume()), 384 + 256, 1);
}

}  // namespace
}  // namespace latke::test

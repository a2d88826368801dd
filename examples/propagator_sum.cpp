// Sums over a propagator: of the whole, of each time slice, and the pion's correlator.
#include <latke/latke.hpp>

#include <iostream>

using Propagator = latke::Propagator<float>;

void run() {
  const latke::Lattice<4> lattice({8, 8, 8, 16});

  // Stands for a solver's result: the unit matrix, halved with each step in time.
  latke::Field<Propagator, 4> propagator(lattice);
  latke::for_each_site(
      "decay", latke::position(lattice), latke::write(propagator),
      KOKKOS_LAMBDA(const latke::Position<4>& at, Propagator& s) {
        const float size = 1 / static_cast<float>(1 << at.x[3]);
        for (int spin = 0; spin < 4; ++spin) s[spin][spin] = size * latke::identity<float>();
      });

  // These come in double precision, with the same bits on any number of ranks.
  const latke::Propagator<double> total = latke::sum(propagator);
  const std::vector<latke::Propagator<double>> walls = latke::slice_sums(propagator);

  latke::Field<double, 4> density(lattice);
  latke::for_each_site(
      "pion", latke::read(propagator), latke::write(density),
      KOKKOS_LAMBDA(const Propagator& s, double& square) {
        for (const auto& row : s) {
          for (const auto& colours : row) square += latke::real_inner_product(colours, colours);
        }
      });
  const std::vector<double> pion = latke::slice_sums(density);

  if (lattice.comm().rank() > 0) return;
  std::cout << "sum " << total[0][0](0, 0).re << ", wall " << walls[1][0][0](0, 0).re << ", pion "
            << pion[0] << ' ' << pion[1] << '\n';
}

int main(int argc, char** argv) {
  const latke::Runtime runtime(argc, argv);
  run();
}

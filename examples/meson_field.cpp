// A meson field from vectors that are computed in place.
#include <latke/latke.hpp>

#include <iostream>

using Spinor = latke::Spinor<double>;

/// Vector n is a wave of momentum n along z, in spin n modulo 4 and the first colour.
latke::VectorSet<Spinor> plane_waves(const latke::Lattice<4>& lattice, int count) {
  latke::VectorSet<Spinor> waves(lattice, count);
  const double unit = 2 * std::numbers::pi / lattice.extents()[2];
  for (int n = 0; n < count; ++n) {
    latke::for_each_site(
        "wave", latke::position(lattice), latke::write(waves[n]),
        KOKKOS_LAMBDA(const latke::Position<4>& at, Spinor& site) {
          site[n % 4][0] = {std::cos(unit * n * at.x[2]), std::sin(unit * n * at.x[2])};
        });
  }
  return waves;
}

void run() {
  const latke::Lattice<4> lattice({8, 8, 8, 16});
  const latke::VectorSet<Spinor> left = plane_waves(lattice, 3);
  const latke::VectorSet<Spinor> right = plane_waves(lattice, 7);

  latke::MesonFields mesons;
  latke::meson_fields(mesons, left, right,
                      {.gammas = {latke::Gamma("Gamma5"), latke::Gamma("GammaT")},
                       .momenta = {{0, 0, 0}, {0, 0, -2}}});

  // GammaT joins spins 0 and 2, and the momentum makes up for that of the right vector.
  const latke::Complex<double> element = mesons(/*momentum=*/1, /*gamma=*/1, /*t=*/5, 0, 2);
  if (lattice.comm().rank() == 0) std::cout << "meson field: " << element.re << '\n';
}

int main(int argc, char** argv) {
  const latke::Runtime runtime(argc, argv);
  run();
}

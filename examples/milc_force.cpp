// An application that starts MPI and Kokkos itself and keeps its sites as MILC does. Each half of
// its ranks has a lattice of its own, and calls Latke for the force from a MILC path table.
#include <latke/latke.hpp>

#include <iostream>

struct Site {
  short x, y, z, t;
  std::array<std::array<float, 18>, 4> link;
  std::array<std::array<float, 10>, 4> mom;
};

/// The staples above and below a link. Step 7 - d goes backwards along d.
latke::PathTable staples() {
  std::array<std::vector<latke::Steps>, 4> paths;
  for (int mu = 0; mu < 4; ++mu) {
    for (int nu = 0; nu < 4; ++nu) {
      if (nu == mu) continue;
      paths[mu].push_back({nu, 7 - mu, 7 - nu});
      paths[mu].push_back({7 - nu, 7 - mu, nu});
    }
  }
  return {paths, std::vector<double>(6, 1.0)};
}

void run(MPI_Comm comm) {
  const latke::Lattice<4> lattice({8, 8, 8, 8}, comm);
  latke::GaugeField<double> links(lattice);
  latke::MomentumField<double> momenta(lattice);
  const latke::PathTable table = staples();
  const latke::ArrayLayout milc{.order = latke::SiteOrder::even_odd, .site_bytes = sizeof(Site)};

  // Stands for the application's own links.
  std::vector<Site> sites(lattice.local_box().volume());
  latke::fill_haar(links, {.seed = 1});
  latke::copy_to_array(sites[0].link[0].data(), links, milc);

  latke::copy_from_array(links, sites[0].link[0].data(), milc);
  latke::copy_from_array(momenta, sites[0].mom[0].data(), milc);
  latke::gauge_force(momenta, links, table, 0.5);
  latke::copy_to_array(sites[0].mom[0].data(), momenta, milc);

  // On random links, each of the 24 staples adds 4/3 of the step's square.
  const double energy = latke::kinetic_energy(momenta) / static_cast<double>(lattice.volume());
  if (lattice.comm().rank() == 0) std::cout << "kinetic energy a site: " << energy << '\n';
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm own = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &own);
  run(own);
  MPI_Comm_free(&own);
  Kokkos::finalize();
  MPI_Finalize();
}

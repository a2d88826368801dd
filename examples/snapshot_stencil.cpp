// The divergence of a vector field in a LATfield2 snapshot, such as gevolution's B, with its sum,
// minimum and maximum. Without a file it makes a snapshot of a plane wave first.
#include <latke/latke.hpp>

#include <iostream>

using Vector = std::array<double, 3>;

void write_wave(const std::string& path) {
  const latke::Lattice<3> box({32, 24, 16});
  latke::Field<Vector, 3> wave(box);
  latke::for_each_site(
      "wave", latke::position(box), latke::write(wave),
      KOKKOS_LAMBDA(const latke::Position<3>& at, Vector& b) {
        b[0] = std::sin(2 * std::numbers::pi * at.x[0] / 32);
      });
  latke::save(wave, path, {.overwrite = true, .format = "latfield2"});
}

void print_divergence(const std::string& path) {
  const auto field = latke::load<latke::Field<Vector, 3>>(path);
  using latke::Reduce;
  const auto [sum, least, most] = latke::reduce_sites(
      "divergence", {Reduce::sum, Reduce::min, Reduce::max}, latke::neighbours(field),
      KOKKOS_LAMBDA(const latke::Stencil<Vector, 3>& b, latke::Outputs<3>& out) {
        double divergence = 0;
        for (int axis = 0; axis < 3; ++axis) divergence += b()[axis] - b.along(axis, -1)[axis];
        out = {divergence, divergence, divergence};
      });
  if (field.geometry().comm().rank() > 0) return;
  std::cout << "divergence: sum " << sum << ", from " << least << " to " << most << '\n';
}

int main(int argc, char** argv) {
  const latke::Runtime runtime(argc, argv);
  const std::string path = argc > 1 ? argv[1] : "wave.h5";
  if (argc == 1) write_wave(path);
  print_divergence(path);
}

#include "rows.hpp"

namespace latke::perf {
namespace {

std::vector<Case> all_cases() {
  std::vector<Case> cases;
  for (const auto group :
       {gauge_cases, reduction_cases, site_loop_cases, contraction_cases, system_cases}) {
    const std::vector<Case> own = group();
    cases.insert(cases.end(), own.begin(), own.end());
  }
  return cases;
}

struct Standard {
  std::string name;
  std::vector<int> lattice;
  bool on_cpus = false;
  bool single = false;
};

std::vector<Standard> standard_list() {
  const auto hypercube = [](int extent) { return std::vector<int>(4, extent); };
  const std::vector<int> usual = hypercube(32);
  const std::vector<int> vectors{16, 16, 16, 32};
  const std::vector<int> box(3, 512);
  constexpr bool all = true;
  constexpr bool gpus = false;
  constexpr bool f32 = true;
  return {{"force/wilson", usual, all},
          {"force/rectangle", usual, all},
          {"force/oneloop", usual},
          {"force/wilson", usual, gpus, f32},
          {"force/rectangle", usual, gpus, f32},
          {"force/oneloop", usual, gpus, f32},
          {"force/general48", usual},
          {"force/wilson3x3", usual},
          {"force/wilson", hypercube(16), all},
          {"force/wilson", hypercube(24)},
          {"force/wilson", hypercube(48)},
          {"flow_step/wilson", usual},
          {"hmc/wilson", usual},
          {"hmc/wilson", hypercube(16), all},
          {"hmc/iwasaki", usual},
          {"link_update/exact", usual},
          {"plaquette/su3", usual},
          {"clover/su3", usual},
          {"su3_multiply/shared", usual, all, f32},
          {"su3_multiply/shared", usual, all},
          {"contract/n16", vectors},
          {"contract/n64", vectors, all},
          {"contract/n256", vectors},
          {"contract/n128", {24, 24, 24, 16}},
          {"contract/n64_from_fields", vectors},
          {"meson/n64_one_gamma", vectors, all},
          {"meson/n64_all_gammas", vectors, all},
          {"meson/n64_seven_momenta", vectors},
          {"meson/n64_27_momenta", vectors},
          {"sum/complex", usual},
          {"sum/matrix", usual, all},
          {"sum/fermion", usual, gpus, f32},
          {"sum/propagator", usual, all},
          {"norm2/fermion", usual, all},
          {"inner_product/fermion", usual, all},
          {"slice_sum/complex", usual},
          {"site_loop/add1", box, all},
          {"site_loop/add6", box},
          {"site_loop/sum_min_max", box, all},
          {"site_loop/sum_min_max", {256, 256, 256}},
          {"site_loop/laplacian", box, all},
          {"halo/links", usual, all},
          {"latency/global_sum", usual, all},
          {"file/save_hdf5", hypercube(24), all},
          {"file/load_hdf5", hypercube(24), all},
          {"file/load_nersc", hypercube(24), all},
          {"file/load_nersc_two_rows", hypercube(24), all, f32},
          {"file/load_ildg", hypercube(24), all},
          {"file/load_ildg", hypercube(24), all, f32},
          {"file/load_milc", hypercube(24), all, f32},
          {"file/load_openqcd", hypercube(24), all}};
}

}  // namespace

std::vector<Row> rows_at(const std::vector<int>& lattice, bool single) {
  std::vector<Row> rows;
  for (const Case& kernel : all_cases()) {
    if (kernel.dimensions != 0 && kernel.dimensions != std::ssize(lattice)) continue;
    const Run& run = single ? kernel.f32 : kernel.f64;
    if (!run || (kernel.suits && !kernel.suits(lattice))) continue;
    rows.push_back({text(kernel.name, single ? "/f32/" : "/f64/", join(lattice)), lattice, run,
                    single, kernel.has_ceiling});
  }
  return rows;
}

std::vector<Row> standard_rows() {
  std::vector<Row> rows;
  for (const Standard& wanted : standard_list()) {
    if (!on_gpu && !wanted.on_cpus) continue;
    for (const Row& row : rows_at(wanted.lattice, wanted.single)) {
      if (row.name.starts_with(wanted.name + "/")) rows.push_back(row);
    }
  }
  return rows;
}

}  // namespace latke::perf

// Messages and files.
#include "timing.hpp"

#include <latke/comms/halo.hpp>
#include <latke/comms/halo_plan.hpp>
#include <latke/core/random.hpp>
#include <latke/io/files.hpp>
#include <latke/kernels/gauge/action.hpp>
#include <latke/kernels/gauge/force.hpp>
#include <latke/kernels/reduce.hpp>

#include <unistd.h>

#include <filesystem>

namespace latke::perf {
namespace {

/// The exchange of the links' halo for a Wilson force. `hidden` is the share of its time that the
/// force does not grow by when it has to make the exchange.
template <class Real>
Result halo(const Geometry& geometry) {
  const Lattice<4> lattice(geometry);
  Su3Field<Real> links(lattice);
  MomentumField<Real> momenta(lattice);
  fill_haar(links, {});
  const PathTable table = Action::wilson().table();
  const auto time = [&](bool stale, bool force) {
    return median_seconds([&](int) {
      if (stale) mark_changed(links);
      force ? gauge_force(momenta, links, table, 0.01) : exchange_halo(links, 1);
    });
  };
  const double exchange = time(true, false);
  const double fresh = time(false, true);
  const double stale = time(true, true);
  const Layout& layout = links.layout();
  auto ghosts =
      static_cast<double>(Box{{}, layout.period}.volume() - Box{{}, layout.extent}.volume());
  MPI_Allreduce(MPI_IN_PLACE, &ghosts, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  Result result{exchange, ghosts * 4 * sizeof(Link<Real, 2>), 0};
  result.counters = {{"force_ms", 1e3 * fresh}, {"force_with_exchange_ms", 1e3 * stale}};
  mark_changed(links);
  HaloPlan* plan = HaloPlan::if_stale(links, 1);
  if (plan == nullptr) return result;
  result.counters["hidden"] = std::clamp(1 - (stale - fresh) / exchange, 0.0, 1.0);
  result.counters["pack_ms"] = 1e3 * median_seconds([&](int) { plan->pack(links, Exec()); });
  result.counters["messages_ms"] = 1e3 * median_seconds([&](int) {
                                     plan->send(links);
                                     plan->wait();
                                   });
  result.counters["unpack_ms"] = 1e3 * median_seconds([&](int) { plan->unpack(links, Exec()); });
  return result;
}

/// A sum over one site for each rank, whatever the lattice.
template <class Real>
Result global_sum(const Geometry& geometry) {
  Field<Real, 1> field(Lattice<1>({geometry.comm().size()}));
  fill_uniform(field, {});
  expect_near("the sum", sum(field), 0, geometry.comm().size());
  return {median_seconds([&](int) { sum(field); })};
}

/// A file in the current folder, which on a cluster is the file system of interest.
class TemporaryFile {
 public:
  explicit TemporaryFile(const Communicator& comm) : comm_(comm) {
    int process = getpid();
    MPI_Bcast(&process, 1, MPI_INT, 0, comm.get());
    path = text("latke-perf.", process);
  }
  ~TemporaryFile() {
    std::error_code ignored;
    if (comm_.rank() == 0) std::filesystem::remove(path, ignored);
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;

  std::string path;

 private:
  const Communicator& comm_;
};

/// Loading makes all of the format's checks, into a field of the file's precision.
template <class Real>
Result file(const Geometry& geometry, const SaveOptions& options, bool writing) {
  GaugeField<Real> links{Lattice<4>(geometry)};
  fill_haar(links, {});
  const double trace = link_trace(links);
  const TemporaryFile file(geometry.comm());
  save(links, file.path, options);
  const double seconds = median_seconds(
      [&](int) { writing ? save(links, file.path, options) : load(links, file.path); });
  fill_unit(links);
  load(links, file.path);
  expect_near("the trace after loading", link_trace(links), trace,
              options.two_rows ? std::numeric_limits<Real>::epsilon() : 0);
  return {seconds, sites(geometry) * (options.two_rows ? 48 : 72) * sizeof(Real), 0};
}

Case file_case(bool writing, const std::string& format, bool two_rows = false) {
  const SaveOptions options{.overwrite = true, .format = format, .two_rows = two_rows};
  Case made{text("file/", writing ? "save_" : "load_", format, two_rows ? "_two_rows" : ""), 4,
            [=](const Geometry& on) { return file<float>(on, options, writing); },
            [=](const Geometry& on) { return file<double>(on, options, writing); }, false};
  if (format == "milc") made.f64 = {};
  if (format != "openqcd") return made;
  made.f32 = {};
  made.suits = [](const std::vector<int>& lattice) {
    return std::ranges::all_of(lattice, [](int extent) { return extent % 2 == 0; });
  };
  return made;
}

}  // namespace

std::vector<Case> system_cases() {
  std::vector<Case> cases{{"halo/links", 4, halo<float>, halo<double>, false},
                          {"latency/global_sum", 0, global_sum<float>, global_sum<double>, false}};
  for (const char* format : {"hdf5", "nersc", "ildg", "milc", "openqcd"}) {
    for (const bool writing : {true, false}) cases.push_back(file_case(writing, format));
  }
  cases.push_back(file_case(false, "nersc", true));
  return cases;
}

}  // namespace latke::perf

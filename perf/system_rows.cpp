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
    path = text("latke-perf.", process, ".h5");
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

template <class Real, bool Writing>
Result file(const Geometry& geometry) {
  GaugeField<Real> links{Lattice<4>(geometry)};
  fill_uniform(links, {});
  const double norm = norm2(links);
  const TemporaryFile file(geometry.comm());
  save(links, file.path);
  const double seconds = median_seconds([&](int) {
    Writing ? save(links, file.path, {true, {}}) : load(links, file.path);
  });
  fill_unit(links);
  load(links, file.path);
  expect_near("the norm after loading", norm2(links), norm, 0);
  return {seconds, sites(geometry) * 4 * sizeof(Matrix<Real>), 0};
}

}  // namespace

std::vector<Case> system_cases() {
  return {{"halo/links", 4, halo<float>, halo<double>},
          {"latency/global_sum", 0, global_sum<float>, global_sum<double>},
          {"file/save", 4, file<float, true>, file<double, true>},
          {"file/load", 4, file<float, false>, file<double, false>}};
}

}  // namespace latke::perf

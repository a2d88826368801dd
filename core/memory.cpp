#include <latke/core/memory.hpp>

#include <latke/core/device.hpp>
#include <latke/core/error.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <format>
#include <fstream>
#include <limits>

namespace latke {
namespace {

namespace fs = std::filesystem;

constexpr double beyond_any_machine = 0x1p50;
constexpr double unlimited = std::numeric_limits<double>::infinity();

/// The number after the word `key`, or the file's first word if `key` is empty.
double number_in(const fs::path& path, const std::string& key, double otherwise) {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) {
  }
  double value = 0;
  return file >> value ? value : otherwise;
}

/// Cached files do not count as used, because the kernel drops them before it kills.
double control_group_headroom() {
  double headroom = unlimited;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    fs::path group = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (const fs::path& part : fs::path(text('.', line.substr(line.find('/'))))) {
      group /= part;
      const double limit =
          number_in(group / (unified ? "memory.max" : "memory.limit_in_bytes"), "", unlimited);
      const double used = number_in(group / "memory.stat", unified ? "anon" : "total_rss", 0);
      headroom = std::min(headroom, limit - used);
    }
  }
  return headroom;
}

}  // namespace

std::string spell_bytes(double bytes) {
  constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB"};
  std::size_t unit = 0;
  for (; bytes >= 1000 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return std::format("{:.3} {}", bytes, units.at(unit));
}

double available_host_bytes() {
  return std::min(1024 * number_in("/proc/meminfo", "MemAvailable:", unlimited),
                  control_group_headroom());
}

double available_bytes(const Geometry& geometry) {
  // Ranks that share a GPU see the same free memory. Kokkos deals the GPUs out in turn.
  const int ranks = geometry.node_comm().size();
  double bytes = available_host_bytes() / ranks;
  if (on_gpu) bytes = std::min(bytes, free_device_bytes() / ceil_divide(ranks, device().on_node));
  MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_DOUBLE, MPI_MIN, geometry.comm().get());
  return bytes;
}

Index most_on_any_rank(const Geometry& geometry, Index count) {
  MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT64_T, MPI_MAX, geometry.comm().get());
  return count;
}

namespace detail {

void allocate_collectively(const Geometry& geometry, const std::string& label, double bytes,
                           bool on_host, const std::function<void()>& allocate) {
  constexpr double worth_checking = 1 << 25;
  double node_bytes = bytes;
  MPI_Allreduce(MPI_IN_PLACE, &node_bytes, 1, MPI_DOUBLE, MPI_SUM, geometry.node_comm().get());
  const auto refuse = [&](const std::string& cause) {
    throw Error("not enough ", on_host ? "" : "device ", "memory for ", label, " on the ",
                join(geometry.extents()), " lattice: ", cause);
  };
  collectively(geometry.comm().get(), [&] {
    if (bytes > (on_host ? beyond_any_machine : device().bytes))
      refuse(text("a rank needs ", spell_bytes(bytes)));
    if (!on_host || node_bytes < worth_checking) return;
    const double available = available_host_bytes();
    if (node_bytes > available) {
      refuse(text("a node needs ", spell_bytes(node_bytes), " and has ", spell_bytes(available)));
    }
  });
  collectively(geometry.comm().get(), [&] {
    try {
      allocate();
    } catch (const std::exception&) {
      refuse(text("a rank could not allocate ", spell_bytes(bytes)));
    }
  });
}

void prefer_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] std::size_t bytes) {
#if !LATKE_GPU && defined(MADV_HUGEPAGE)
  constexpr std::size_t huge_page = 1 << 21;
  if (std::align(huge_page, huge_page, start, bytes) != nullptr) {
    madvise(start, bytes / huge_page * huge_page, MADV_HUGEPAGE);
  }
#endif
}

void fill_with_zeros(void* start, std::size_t bytes) {
  // In parallel, so that each page lies near the thread that will use it.
  auto* words = static_cast<std::uint32_t*>(start);
  for_each_index(
      "latke::zero", static_cast<Index>(bytes / sizeof(*words)),
      KOKKOS_LAMBDA(Index i) { words[i] = 0; });
}

}  // namespace detail
}  // namespace latke

// The first rank lays the file out under another name, all ranks write their sites into it, and
// the first adds the checksum and renames it.
#include <latke/io/detail/hdf5.hpp>

#include <unistd.h>

#include <filesystem>

namespace latke::detail {
namespace {

constexpr const char* writing = "write it";

void write_attribute(hid_t dataset, const char* name, hid_t type, hid_t space, const void* values) {
  const Handle attribute(H5Acreate2(dataset, name, type, space, H5P_DEFAULT, H5P_DEFAULT), writing);
  checked(H5Awrite(attribute, type, values), writing);
}

void write_scalar(hid_t dataset, const char* name, hid_t type, const void* value) {
  write_attribute(dataset, name, type, Handle(H5Screate(H5S_SCALAR), writing), value);
}

void write_text(hid_t dataset, const char* name, const std::string& value) {
  const Handle type(H5Tcopy(H5T_C_S1), writing);
  checked(H5Tset_size(type, H5T_VARIABLE), writing);
  checked(H5Tset_cset(type, H5T_CSET_UTF8), writing);
  const char* characters = value.c_str();
  write_scalar(dataset, name, type, &characters);
}

Handle element_type(const SiteFormat& format) {
  using Names = std::vector<std::string>;
  return number_type(format.real_bytes, format.complex ? Names{"r", "i"} : Names{});
}

void lay_out(const std::string& path, const Geometry& geometry, const SiteFormat& format,
             const std::string& history) {
  const auto lattice = geometry.extents();
  constexpr std::int64_t metadata_bytes = 1 << 14;
  const std::int64_t bytes =
      geometry.volume() * format.reals() * format.real_bytes + std::ssize(history) + metadata_bytes;
  // HDF5 cannot close a file after a failed write. Creating the file gives the space back, so it
  // is taken once to see that it is there and once to keep.
  reserve_disk_space(path, bytes);
  Handle file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT), writing);
  std::vector<hsize_t> shape(lattice.rbegin(), lattice.rend());
  shape.insert(shape.end(), format.shape.begin(), format.shape.end());
  const Handle space(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr),
                     writing);
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE), writing);
  checked(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY), writing);
  checked(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER), writing);
  checked(H5Pset_obj_track_times(creation, false), writing);
  Handle dataset(
      H5Dcreate2(file, "data", element_type(format), space, H5P_DEFAULT, creation, H5P_DEFAULT),
      writing);
  const hsize_t dimensions = lattice.size();
  const bool gauge = dimensions == 4 && FileInfo{{}, {}, format}.holds_gauge_field();
  write_scalar(dataset, "latke_format_version", H5T_NATIVE_INT, &hdf5_format_version);
  write_text(dataset, "kind", gauge ? "gauge" : "field");
  write_attribute(dataset, "lattice", H5T_NATIVE_INT,
                  Handle(H5Screate_simple(1, &dimensions, nullptr), writing), lattice.data());
  write_text(dataset, "creator", text("Latke ", version));
  write_text(dataset, "history", history);
  dataset.close(writing);
  file.close(writing);
  reserve_disk_space(path, bytes);
}

/// The dataset of a file that is laid out, open for writing.
struct OpenData {
  OpenData(const std::string& path, hid_t access)
      : file(H5Fopen(path.c_str(), H5F_ACC_RDWR, access), writing),
        dataset(H5Dopen2(file, "data", H5P_DEFAULT), writing) {}

  void close() {
    dataset.close(writing);
    file.close(writing);
  }

  Handle file;
  Handle dataset;
};

/// Collective. Calls `write` once on each rank: on all at once if HDF5 is parallel, else in turn.
void write_on_all_ranks(const std::string& path, const Communicator& comm,
                        const std::function<void(hid_t dataset)>& write) {
#ifdef H5_HAVE_PARALLEL
  if (comm.size() > 1) {
    // Opening and closing are collective, so a failed write must not skip them.
    collectively(comm.get(), [&] { const RawFile visible(path); });
    std::optional<OpenData> open;
    collectively(comm.get(), [&] {
      const Handle access(H5Pcreate(H5P_FILE_ACCESS), writing);
      checked(H5Pset_fapl_mpio(access, comm.get(), MPI_INFO_NULL), writing);
      open.emplace(path, access);
    });
    collectively(comm.get(), [&] { write(open->dataset); });
    collectively(comm.get(), [&] { checked(H5Fflush(open->file, H5F_SCOPE_LOCAL), writing); });
    collectively(comm.get(), [&] { open->close(); });
    return;
  }
#endif
  for (int turn = 0; turn < comm.size(); ++turn) {
    collectively(comm.get(), [&] {
      if (comm.rank() != turn) return;
      OpenData open(path, H5P_DEFAULT);
      write(open.dataset);
      open.close();
      if (turn > 0) sync_to_disk(path);
    });
  }
}

}  // namespace

void write_hdf5(const std::string& path, const Geometry& geometry, const SiteFormat& format,
                const std::string& history, const PieceSource& pieces) {
  const QuietErrors quiet;
  const Communicator& comm = geometry.comm();
  int process = getpid();
  MPI_Bcast(&process, 1, MPI_INT, 0, comm.get());
  const std::string partial = text(path, ".", process, ".partial");
  const auto on_first_rank = [&](const std::function<void()>& work) {
    collectively(
        comm.get(), comm.rank() == 0 ? work : [] {});
  };
  try {
    on_first_rank([&] { lay_out(partial, geometry, format, history); });
    Checksum checksum;
    write_on_all_ranks(partial, comm, [&](hid_t dataset) {
      const Handle type = element_type(format);
      pieces([&](const Box& piece, void* sites) {
        add_to_checksum(checksum, geometry.global_box(), piece, sites, format.reals(),
                        format.real_bytes);
        const Selection selection(dataset, geometry.dimensions(), piece);
        checked(H5Dwrite(dataset, type, selection.in_memory, selection.in_file, H5P_DEFAULT, sites),
                writing);
      });
    });
    checksum = checksum.over_ranks(comm);
    on_first_rank([&] {
      OpenData open(partial, H5P_DEFAULT);
      write_scalar(open.dataset, "checksum", H5T_NATIVE_UINT64, &checksum.sum);
      open.close();
      publish(partial, path);
    });
  } catch (const Error&) {
    std::error_code ignored;
    on_first_rank([&] { std::filesystem::remove(partial, ignored); });
    throw;
  }
}

}  // namespace latke::detail

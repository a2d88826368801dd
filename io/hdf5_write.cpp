// The first rank lays the file out, all ranks write their sites into it, and the first fills in the
// checksum. LATfield2's form differs in its element type alone.
#include <latke/io/detail/hdf5.hpp>
#include <latke/io/detail/raw_file.hpp>
#include <latke/io/detail/writer.hpp>

namespace latke::detail {
namespace {

void write_integer(hid_t dataset, const char* name, int value) {
  write_attribute(dataset, name, H5T_NATIVE_INT, &value);
}

void write_text(hid_t dataset, const char* name, const std::string& value) {
  const Handle type(H5Tcopy(H5T_C_S1), writing);
  checked(H5Tset_size(type, H5T_VARIABLE), writing);
  checked(H5Tset_cset(type, H5T_CSET_UTF8), writing);
  const char* characters = value.c_str();
  write_attribute(dataset, name, type, static_cast<const void*>(&characters));
}

bool for_latfield2(const Contents& contents) { return contents.options.format == "latfield2"; }

Handle element_type(const Contents& contents) {
  using Names = std::vector<std::string>;
  const SiteFormat& site = contents.site;
  const Names parts = for_latfield2(contents) ? Names{"real", "imaginary"} : Names{"r", "i"};
  Handle number = number_type(site.real_bytes, site.complex ? parts : Names{});
  const hsize_t components = site.reals() / (site.complex ? 2 : 1);
  if (!for_latfield2(contents) || components == 1) return number;
  return {H5Tarray_create2(number, 1, &components), writing};
}

void write_description(hid_t dataset, const Contents& contents) {
  const auto lattice = contents.geometry.extents();
  const FileInfo info{{}, {lattice.begin(), lattice.end()}, contents.site};
  const bool gauge = info.holds_gauge_field() && !for_latfield2(contents);
  write_integer(dataset, "latke_format_version", hdf5_format_version);
  write_text(dataset, "kind", contents.vectors > 0 ? "vectors" : gauge ? "gauge" : "field");
  write_attribute(dataset, "lattice", H5T_NATIVE_INT, lattice.data(), lattice.size());
  if (contents.vectors > 0) write_integer(dataset, "vectors", contents.vectors);
  const std::uint64_t checksum = 0;
  write_attribute(dataset, "checksum", H5T_NATIVE_UINT64, &checksum);
  write_text(dataset, "creator", text("Latke ", version));
  write_text(dataset, "history", contents.options.history);
  if (const std::optional<ChainMark>& chain = contents.options.chain) {
    write_integer(dataset, "trajectory", chain->trajectory);
    write_integer(dataset, "thermalizing", chain->thermalizing ? 1 : 0);
    // With a fixed length it lies in the header, which HDF5 checks.
    const Handle type(H5Tcopy(H5T_C_S1), writing);
    checked(H5Tset_size(type, chain->parameters.size() + 1), writing);
    write_attribute(dataset, "chain", type, chain->parameters.c_str());
  }
}

Box whole_box(const Contents& contents) {
  Box box = contents.geometry.global_box();
  if (contents.vectors > 0) box.extent[4] = contents.vectors;
  return box;
}

int axes_of(const Contents& contents) {
  return contents.geometry.dimensions() + (contents.vectors > 0 ? 1 : 0);
}

void lay_out(const std::string& path, const Contents& contents) {
  const Box box = whole_box(contents);
  const SaveOptions& options = contents.options;
  const std::int64_t bytes = box.volume() * contents.site.reals() * contents.site.real_bytes +
                             std::ssize(options.history) + hdf5_metadata_bytes +
                             (options.chain ? std::ssize(options.chain->parameters) : 0);
  // HDF5 cannot close a file after a failed write. Creating the file gives the space back, so it
  // is taken once to see that it is there and once to keep.
  RawFile(path, RawFile::Mode::create).reserve(bytes);
  // From this version on, HDF5's headers have checksums of their own.
  const Handle access(H5Pcreate(H5P_FILE_ACCESS), writing);
  checked(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18), writing);
  const Handle root(H5Pcreate(H5P_FILE_CREATE), writing);
  checked(H5Pset_obj_track_times(root, false), writing);
  Handle file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, root, access), writing);
  std::vector<hsize_t> shape(box.extent.rend() - axes_of(contents), box.extent.rend());
  if (!for_latfield2(contents)) {
    shape.insert(shape.end(), contents.site.shape.begin(), contents.site.shape.end());
  }
  const Handle space(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr),
                     writing);
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE), writing);
  checked(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_LATE), writing);
  checked(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER), writing);
  checked(H5Pset_obj_track_times(creation, false), writing);
  checked(H5Pset_attr_phase_change(creation, 16, 12), writing);
  Handle dataset(
      H5Dcreate2(file, "data", element_type(contents), space, H5P_DEFAULT, creation, H5P_DEFAULT),
      writing);
  write_description(dataset, contents);
  // Writing one site gives the data their place, after all else.
  const Selection first_site(dataset, axes_of(contents), {});
  const std::vector<double> zeros(contents.site.reals());
  checked(H5Dwrite(dataset, element_type(contents), first_site.in_memory, first_site.in_file,
                   H5P_DEFAULT, zeros.data()),
          writing);
  dataset.close(writing);
  file.close(writing);
  RawFile(path, RawFile::Mode::update).reserve(bytes);
}

/// Collective. Calls `write` once on each rank: on all at once if HDF5 is parallel, else in turn.
void write_on_all_ranks(const std::string& path, const Communicator& comm,
                        const std::function<void(hid_t dataset, Writing)>& write) {
#ifdef H5_HAVE_PARALLEL
  if (comm.size() > 1) {
    // Opening and closing are collective, so a failed write must not skip them.
    collectively(comm.get(), [&] { const RawFile visible(path); });
    std::optional<OpenData> open;
    collectively(comm.get(), [&] {
      const Handle access(H5Pcreate(H5P_FILE_ACCESS), writing);
      checked(H5Pset_fapl_mpio(access, comm.get(), MPI_INFO_NULL), writing);
      open.emplace(path, "data", access);
    });
    collectively(comm.get(), [&] { write(open->dataset, Writing::at_once); });
    collectively(comm.get(), [&] { checked(H5Fflush(open->file, H5F_SCOPE_LOCAL), writing); });
    collectively(comm.get(), [&] { open->close(); });
    return;
  }
#endif
  for (int turn = 0; turn < comm.size(); ++turn) {
    collectively(comm.get(), [&] {
      if (comm.rank() != turn) return;
      OpenData open(path, "data");
      write(open.dataset, Writing::in_turn);
      open.close();
      if (turn > 0) RawFile(path, RawFile::Mode::update).sync();
    });
  }
}

}  // namespace

void write_hdf5(const std::string& path, const Contents& contents) {
  const QuietErrors quiet;
  const Communicator& comm = contents.geometry.comm();
  on_first_rank(comm.get(), [&] { lay_out(path, contents); });
  Checksum checksum;
  write_on_all_ranks(path, comm, [&](hid_t dataset, Writing manner) {
    contents.pieces(manner, [&](const Box& piece, void* sites) {
      add_to_checksum(checksum, whole_box(contents), piece, sites, contents.site);
      const Selection selection(dataset, axes_of(contents), piece);
      checked(H5Dwrite(dataset, element_type(contents), selection.in_memory, selection.in_file,
                       H5P_DEFAULT, sites),
              writing);
    });
  });
  checksum = checksum.over_ranks(comm);
  on_first_rank(comm.get(), [&] {
    OpenData open(path, "data");
    checked(H5Awrite(Handle(H5Aopen(open.dataset, "checksum", H5P_DEFAULT), writing),
                     H5T_NATIVE_UINT64, &checksum.sum),
            writing);
    open.close();
  });
}

}  // namespace latke::detail

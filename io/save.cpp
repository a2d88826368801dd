#include <latke/io/files.hpp>

#include <latke/io/detail/hdf5.hpp>

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

namespace latke {
namespace {

namespace fs = std::filesystem;

void check_path(const std::string& path, bool overwrite) {
  const fs::file_status status = fs::status(path);
  if (fs::exists(status) && !fs::is_regular_file(status)) throw Error("it is not a regular file");
  if (fs::exists(status) && !overwrite)
    throw Error("it exists, and replacing it was not asked for");
  if (access(fs::absolute(path).parent_path().c_str(), W_OK) != 0) {
    throw Error("cannot write in its folder: ", std::strerror(errno));
  }
}

/// `expand` turns a piece of the field's sites into those of `format`.
void save_as(const AnyField& field, const SiteFormat& format, const std::string& path,
             const SaveOptions& options, const std::function<void*(void*, Index)>& expand) {
  const Region region("latke::save");
  check_target(path, field.geometry().comm().get(), options);
  naming(path, [&] {
    const detail::Transfer transfer(field, format.real_bytes);
    detail::write_hdf5(path, field.geometry(), format, options.history, [&](const auto& write) {
      transfer.from(field, [&](const Box& piece, void* sites) {
        write(piece, expand(sites, piece.volume()));
      });
    });
  });
}

}  // namespace

void check_target(const std::string& path, MPI_Comm comm, const SaveOptions& options) {
  naming(path, [&] { collectively(comm, [&] { check_path(path, options.overwrite); }); });
}

void save(const AnyField& field, const std::string& path, const SaveOptions& options) {
  save_as(field, field.format(), path, options, [](void* sites, Index /*count*/) { return sites; });
}

template <class Real>
void save(const Su3Field<Real>& links, const std::string& path, const SaveOptions& options) {
  std::vector<Matrix<Real>> full;
  const SiteFormat format = SiteTraits<std::array<Matrix<Real>, 4>>::format();
  save_as(links, format, path, options, [&](void* sites, Index count) {
    const auto* two_rows = static_cast<const Link<Real, 2>*>(sites);
    full.resize(4 * count);
    for (Index n = 0; n < 4 * count; ++n) full[n] = full_matrix(two_rows[n]);
    return full.data();
  });
}

template void save(const Su3Field<float>&, const std::string&, const SaveOptions&);
template void save(const Su3Field<double>&, const std::string&, const SaveOptions&);

}  // namespace latke

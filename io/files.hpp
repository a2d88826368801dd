// Fields in files. All calls are collective, each rank reads or writes only its own sites, and
// every error names the file.
#pragma once

#include <latke/kernels/gauge/gauge_field.hpp>

#include <string>
#include <vector>

namespace latke {

struct LoadOptions {
  /// Accept a file whose checksum, or stated plaquette or link trace, is wrong.
  bool ignore_checksum = false;
  /// In an HDF5 file. By default "data", or else "field".
  std::string dataset;
  /// If given, the file must have it. It also says which axes of a bare HDF5 array are sites.
  std::vector<int> lattice;
};

struct SaveOptions {
  bool overwrite = false;
  /// Free text about how the field was made.
  std::string history;
};

struct FileInfo {
  std::string format;  ///< "hdf5", "nersc", "milc" or "milc-old"
  std::vector<int> lattice;
  SiteFormat site;  ///< with the precision of the file

  bool holds_gauge_field() const { return site.complex && site.shape == std::vector{4, 3, 3}; }
};

/// Recognises the format from the content, and checks the header against the file's size.
FileInfo inspect(const std::string& path, MPI_Comm comm = MPI_COMM_WORLD,
                 const LoadOptions& options = {});

/// The field may have either precision. It is undefined after an error in the file's data.
void load(AnyField& field, const std::string& path, const LoadOptions& options = {});

/// Loads full links and converts them; see `convert` for the check and the return value.
template <class Real>
double load(Su3Field<Real>& links, const std::string& path, const LoadOptions& options = {});

/// Writes HDF5. The file appears whole or not at all.
void save(const AnyField& field, const std::string& path, const SaveOptions& options = {});

/// Writes full 3x3 links.
template <class Real>
void save(const Su3Field<Real>& links, const std::string& path, const SaveOptions& options = {});

/// Throws if `save` would refuse the path, so that a long job can find out first.
void check_target(const std::string& path, MPI_Comm comm, const SaveOptions& options);

}  // namespace latke

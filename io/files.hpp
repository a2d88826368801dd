// Fields in files. All calls are collective, each rank reads or writes only its own sites, and
// every error names the file.
#pragma once

#include <latke/kernels/gauge/gauge_field.hpp>

#include <optional>
#include <string>
#include <vector>

namespace latke {

class AnyVectorSet;

struct LoadOptions {
  /// Accept a file whose checksum, or stated plaquette or link trace, is wrong.
  bool ignore_checksum = false;
  /// In an HDF5 file, by default "data" or else "field". In a LIME file with several gauge
  /// fields, the number of one, from 1.
  std::string dataset{};
  /// If given, the file must have it. It serves files that do not state their own.
  std::vector<int> lattice{};
};

/// Where a gauge field stands in its Markov chain.
struct ChainMark {
  int trajectory = 0;
  bool thermalizing = false;
  std::string parameters{};  ///< text that is the same throughout a chain
};

struct SaveOptions {
  bool overwrite = false;
  /// Free text about how the field was made.
  std::string history{};
  /// "hdf5", "latfield2", or for gauge fields "nersc", "ildg", "scidac", "milc" or "openqcd".
  std::string format = "hdf5";
  /// 32 or 64. By default the field's, or 64 for openQCD; numbers are narrowed only if asked.
  int precision = 0;
  /// NERSC's short form, for links in SU(3).
  bool two_rows = false;
  /// HDF5 keeps all of it, and NERSC the trajectory.
  std::optional<ChainMark> chain{};
};

struct FileInfo {
  /// "hdf5", "nersc", "ildg", "scidac", "milc", "milc-old", "openqcd" or "hadrons".
  std::string format;
  /// The vectors of a set are a fifth axis.
  std::vector<int> lattice;
  SiteFormat site;  ///< with the precision of the file
  std::optional<ChainMark> chain{};
  /// The records, header keys or datasets that loading passes over.
  std::vector<std::string> unread{};

  bool holds_gauge_field() const {
    return lattice.size() == 4 && site.complex && site.shape == std::vector{4, 3, 3};
  }

  bool holds_vectors() const {
    return lattice.size() == 5 && site.complex &&
           (site.shape == std::vector{4, 3} || site.shape == std::vector{3});
  }
};

/// Recognises the format from the content, and checks the header against the file's size.
FileInfo inspect(const std::string& path, MPI_Comm comm = MPI_COMM_WORLD,
                 const LoadOptions& options = {});

/// The field may have either precision. It is undefined after an error in the file's data.
void load(AnyField& field, const std::string& path, const LoadOptions& options = {});

/// Loads full links and converts them; see `convert` for the check and the return value.
template <class Real>
double load(Su3Field<Real>& links, const std::string& path, const LoadOptions& options = {});

/// Makes a field of this type on the file's lattice, and loads it.
template <class FieldType>
FieldType load(const std::string& path, MPI_Comm comm = MPI_COMM_WORLD,
               const LoadOptions& options = {}) {
  const Geometry geometry(inspect(path, comm, options).lattice, comm);
  using LatticeType = decltype(std::declval<FieldType>().lattice());
  auto field = naming(path, [&] { return FieldType{LatticeType(geometry)}; });
  load(field, path, options);
  return field;
}

/// From HDF5, or from Hadrons' LIME file or folder of them. The set must have the file's size.
void load(AnyVectorSet& set, const std::string& path, const LoadOptions& options = {});

/// The file appears whole or not at all. Throws if the format cannot hold the field.
void save(const AnyField& field, const std::string& path, const SaveOptions& options = {});

/// Two-row links count as their full matrices.
template <class Real, int Rows>
void save(const GaugeField<Real, Rows>& links, const std::string& path,
          const SaveOptions& options = {});

/// Writes HDF5, for Wilson or staggered vectors in four dimensions.
void save(const AnyVectorSet& set, const std::string& path, const SaveOptions& options = {});

/// Not collective. What SaveOptions::format may be.
std::vector<std::string> format_names();

/// Throws if `save` would refuse the path, so that a long job can find out first.
void check_target(const std::string& path, MPI_Comm comm, const SaveOptions& options);

/// Not collective. Throws if `save` would refuse the options for every field of this kind.
void check_format(const std::vector<int>& lattice, const SiteFormat& site,
                  const SaveOptions& options);

}  // namespace latke

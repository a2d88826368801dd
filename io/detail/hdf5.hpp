// What reading and writing HDF5 share. docs/formats.md describes the layout.
#pragma once

#include <latke/io/detail/checksum.hpp>
#include <latke/io/detail/transfer.hpp>

#include <hdf5.h>

#include <utility>

namespace latke::detail {

inline constexpr int hdf5_format_version = 1;
/// More than a file's headers take.
inline constexpr Index hdf5_metadata_bytes = 1 << 14;
inline constexpr const char* writing = "write it";

/// Throws, with HDF5's own cause, if the status is negative.
hid_t checked(hid_t status, const char* attempt);

/// Owns any kind of HDF5 identifier.
class Handle {
 public:
  Handle(hid_t id, const char* attempt) : id_(checked(id, attempt)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }  // NOLINT(google-explicit-constructor)

  /// For what was written: closing flushes it, and may fail.
  void close(const char* attempt) { checked(H5Idec_ref(std::exchange(id_, -1)), attempt); }

 private:
  hid_t id_;
};

/// Keeps HDF5 from printing its errors, and then restores the application's choice.
class QuietErrors {
 public:
  QuietErrors();
  ~QuietErrors();
  QuietErrors(const QuietErrors&) = delete;
  QuietErrors& operator=(const QuietErrors&) = delete;

 private:
  H5E_auto2_t handler_ = nullptr;
  void* data_ = nullptr;
};

/// A native real, or a compound of two with these names.
Handle number_type(int real_bytes, const std::vector<std::string>& parts);

std::vector<hsize_t> extents_of(hid_t space);

/// A box of sites in a dataset whose first `dimensions` axes are the lattice's, slowest first.
struct Selection {
  Selection(hid_t dataset, int dimensions, const Box& piece);

  Handle in_file;
  Handle in_memory;
};

void add_to_checksum(Checksum& checksum, const Box& global, const Box& piece, const void* sites,
                     const SiteFormat& format);

/// Without a `count` it is a scalar.
void write_attribute(hid_t object, const char* name, hid_t type, const void* values,
                     hsize_t count = 0);

/// A dataset of a file that is laid out, open for writing.
struct OpenData {
  OpenData(const std::string& path, const std::string& name, hid_t access = H5P_DEFAULT)
      : file(H5Fopen(path.c_str(), H5F_ACC_RDWR, access), writing),
        dataset(H5Dopen2(file, name.c_str(), H5P_DEFAULT), writing) {}

  void close() {
    dataset.close(writing);
    file.close(writing);
  }

  Handle file;
  Handle dataset;
};

}  // namespace latke::detail

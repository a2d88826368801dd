#pragma once

#include <latke/io/detail/checksum.hpp>
#include <latke/io/detail/raw_file.hpp>
#include <latke/io/files.hpp>

#include <memory>

namespace latke::detail {

/// One rank's view of an open file. Making one reads and checks the header and sends no messages.
class Reader {
 public:
  /// What one checksum covers: all of the data, or one vector of a set.
  struct Part {
    std::string subject{};  ///< for messages, such as "vector 3: "
    std::optional<Checksum> stated{};
    Checksum found{};
  };

  virtual ~Reader() = default;

  /// Fills `sites` with reals of `buffer_real_bytes` bytes, and adds them to their part.
  virtual void read(const Box& piece, void* sites) = 0;

  Box global_box() const {
    Box box;
    std::ranges::copy(info.lattice, box.extent.begin());
    return box;
  }

  FileInfo info;
  int buffer_real_bytes = sizeof(double);
  Coordinates tile{};  ///< see Transfer
  ChecksumKind checksum_kind = ChecksumKind::none;
  std::vector<Part> parts{Part{}};
  std::optional<double> stated_plaquette;
  std::optional<double> stated_link_trace;
  /// Whether only the plaquette tells this format from another, so that it is never ignored.
  bool known_by_plaquette = false;
};

/// Each returns null if the file is of another format.
std::unique_ptr<Reader> open_lime(const std::string& path, const LoadOptions& options);
std::unique_ptr<Reader> open_milc(const std::string& path, const LoadOptions& options);
std::unique_ptr<Reader> open_nersc(const std::string& path, const LoadOptions& options);
std::unique_ptr<Reader> open_hdf5(const std::string& path, const LoadOptions& options);
std::unique_ptr<Reader> open_openqcd(const std::string& path, const LoadOptions& options);
std::unique_ptr<Reader> open_hadrons_folder(const std::string& path, const LoadOptions& options);

/// Throws if no format fits, or if the file's lattice is not the one in `options`.
std::unique_ptr<Reader> open_any(const std::string& path, const LoadOptions& options);

}  // namespace latke::detail

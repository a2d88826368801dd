#pragma once

#include <latke/io/detail/raw_file.hpp>
#include <latke/io/files.hpp>

#include <memory>
#include <optional>

namespace latke::detail {

/// Over any of a file's sites. Parts are combined by adding `sum` and by the exclusive or of
/// `bits`.
struct Checksum {
  std::uint64_t sum = 0;
  std::uint64_t bits = 0;

  /// Collective.
  Checksum over_ranks(const Communicator& comm) const;

  friend bool operator==(const Checksum&, const Checksum&) = default;
};

/// One rank's view of an open file. Making one reads and checks the header and sends no messages.
class Reader {
 public:
  virtual ~Reader() = default;

  /// Fills `sites` with reals of `buffer_real_bytes` bytes, and adds them to `checksum`.
  virtual void read(const Box& global, const Box& piece, void* sites, Checksum& checksum) = 0;

  /// The format's own way to write a checksum. Two are equal if their texts are.
  virtual std::string spell(const Checksum& checksum) const = 0;

  FileInfo info;
  int buffer_real_bytes = sizeof(double);
  std::optional<Checksum> stated_checksum;
  std::optional<double> stated_plaquette;
  std::optional<double> stated_link_trace;
};

/// Each returns null if the file is of another format.
std::unique_ptr<Reader> open_hdf5(const std::string& path, const LoadOptions& options);
std::unique_ptr<Reader> open_nersc(const std::shared_ptr<RawFile>& file);
std::unique_ptr<Reader> open_milc(const std::shared_ptr<RawFile>& file);

}  // namespace latke::detail

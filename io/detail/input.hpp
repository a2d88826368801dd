#pragma once

#include <latke/io/detail/reader.hpp>

namespace latke::detail {

/// A file that is open on all ranks, with the checks that all formats share. All calls are
/// collective, and every error names the file.
class Input {
 public:
  Input(std::string path, MPI_Comm comm, LoadOptions options);
  /// The lattice in `options` is not used.
  static Input of_vectors(std::string path, MPI_Comm comm, LoadOptions options);

  const FileInfo& info() const { return reader_->info; }

  void load(AnyField& field);

  /// Throws unless the file holds vectors. Returns their lattice and their number.
  std::pair<std::vector<int>, int> vectors() const;

  void check_vector_lattice(const Geometry& geometry) const;

  /// Fills the set with the vectors from `first` on. A checksum of the whole file is checked at the
  /// last vector, so calls must run through the file in order, once or several times.
  void load(AnyVectorSet& set, int first);

 private:
  void read(const Box& piece, void* sites, int real_bytes);
  void check_parts(const Communicator& comm, std::span<Reader::Part> parts);
  void check_finite(const Communicator& comm) const;
  void check_stated_values(AnyField& field) const;

  std::string path_;
  LoadOptions options_;
  std::unique_ptr<Reader> reader_;
  bool finite_ = true;
};

}  // namespace latke::detail

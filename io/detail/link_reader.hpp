#pragma once

#include <latke/io/detail/reader.hpp>

#include <bit>
#include <span>

namespace latke::detail {

struct LinkEncoding {
  std::int64_t offset;  ///< of the first link
  int real_bytes;
  int rows;
  std::endian order;
};

/// Reads the links that follow a header: by site, direction, row, column, and real part first.
class LinkReader : public Reader {
 public:
  void read(const Box& global, const Box& piece, void* sites, Checksum& checksum) final;

 protected:
  /// Throws unless the file has just the size that the lattice needs.
  void start(std::shared_ptr<RawFile> file, const char* format,
             const std::array<std::int64_t, 4>& lattice, const LinkEncoding& encoding);

  /// `words` are a stretch of the stored reals in the machine's byte order, from word `first` on.
  virtual void add_to(Checksum& checksum, std::span<const std::uint32_t> words,
                      Index first) const = 0;

 private:
  std::shared_ptr<RawFile> file_;
  LinkEncoding encoding_{};
  std::vector<std::uint32_t> words_;
};

/// Converts reals of 4 or 8 bytes from `order` to the machine's, in place.
void to_native(std::span<std::uint32_t> words, int real_bytes, std::endian order);

/// Real number `index` of those in `words`.
double real_at(const std::uint32_t* words, Index index, int real_bytes);

}  // namespace latke::detail

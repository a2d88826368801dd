// Sites that lie in a file one after the other, x fastest, as in NERSC, LIME and MILC files.
#pragma once

#include <latke/io/detail/reader.hpp>
#include <latke/io/detail/writer.hpp>

#include <bit>

namespace latke::detail {

/// Converts reals of 4 or 8 bytes between `order` and the machine's, in place.
void convert_order(std::span<std::uint32_t> words, int real_bytes, std::endian order);

/// Throws unless a header's lattice is possible and `sites` on it take just `data_bytes`.
std::vector<int> checked_lattice(const std::vector<std::int64_t>& extents, const SiteFormat& sites,
                                 std::int64_t data_bytes);

inline SiteFormat link_format(int real_bytes, int rows = 3) {
  return {real_bytes, true, {4, rows, 3}};
}

/// Copies links into another number of rows or precision. A third row is rebuilt in double.
void copy_links(void* to, const SiteFormat& to_format, const void* from,
                const SiteFormat& from_format, Index sites);

/// Where one field's sites start.
struct StoredSites {
  std::string path;
  std::int64_t offset;
};

/// Reads one field, or one for each vector of a set.
class RawReader : public Reader {
 public:
  RawReader(FileInfo stored, std::vector<StoredSites> fields, std::endian order, ChecksumKind kind);

  void read(const Box& piece, void* sites) final;

 private:
  void read_field(std::size_t number, const Box& piece, std::uint32_t* words);

  SiteFormat stored_;
  std::vector<StoredSites> fields_;
  std::endian order_;
  std::optional<RawFile> file_;
  std::string open_path_;
  std::vector<std::uint32_t> two_rows_;
};

/// The bytes around the sites. The header's length must not depend on the checksum.
struct Framing {
  std::string header;
  std::string trailer{};
};

/// Collective. `write` puts a piece's sites into the file, whose data start at `offset`.
void write_framed(
    const std::string& path, const Contents& contents,
    const std::function<Framing(const Checksum&)>& frame,
    const std::function<void(const RawFile& file, std::int64_t offset, const Box& piece,
                             std::uint32_t* words, Checksum& checksum)>& write);

/// Collective.
void write_raw_sites(const std::string& path, const Contents& contents, std::endian order,
                     ChecksumKind kind, const std::function<Framing(const Checksum&)>& frame);

/// As C's asctime gives it, in UTC.
std::string present_date();

}  // namespace latke::detail

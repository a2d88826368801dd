// MILC's own format: a binary header, then full matrices in single precision.
#include <latke/io/detail/raw_sites.hpp>

#include <cstring>

namespace latke::detail {
namespace {

constexpr std::uint32_t milc_magic = 20103;
constexpr std::uint32_t old_milc_magic = 59354;

/// The old header has two parameters after the extents, and ends there.
struct MilcHeader {
  std::uint32_t magic;
  std::array<std::int32_t, 4> extents;
  std::array<char, 64> date;
  std::uint32_t site_order;
  std::array<std::uint32_t, 2> checksum;
};

std::unique_ptr<Reader> milc_reader(const std::string& path, std::int64_t size,
                                    const MilcHeader& header, std::endian order) {
  const bool old = header.magic == old_milc_magic;
  const std::int64_t offset = old ? 28 : sizeof(header);
  if (size < offset) throw Error("it is truncated inside its MILC header");
  if (!old && header.site_order != 0) {
    throw Error("it lists its sites in an order of its own; save it from MILC as a serial file");
  }
  const SiteFormat site = link_format(sizeof(float));
  const std::vector<int> lattice =
      checked_lattice({header.extents.begin(), header.extents.end()}, site, size - offset);
  auto reader = std::make_unique<RawReader>(FileInfo{old ? "milc-old" : "milc", lattice, site},
                                            std::vector<StoredSites>{{path, offset}}, order,
                                            old ? ChecksumKind::none : ChecksumKind::milc);
  if (!old) reader->parts[0].stated = Checksum{0, header.checksum};
  return reader;
}

}  // namespace

std::unique_ptr<Reader> open_milc(const std::string& path, const LoadOptions& /*options*/) {
  const RawFile file(path);
  const std::string bytes = file.bytes_at(0, sizeof(MilcHeader));
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    std::array<std::uint32_t, count_of<MilcHeader, std::uint32_t>> words{};
    std::memcpy(words.data(), bytes.data(), bytes.size());
    convert_order(words, sizeof(words[0]), order);
    if (words[0] != milc_magic && words[0] != old_milc_magic) continue;
    return milc_reader(path, file.size(), std::bit_cast<MilcHeader>(words), order);
  }
  return nullptr;
}

void write_milc(const std::string& path, const Contents& contents) {
  write_raw_sites(path, contents, std::endian::native, ChecksumKind::milc,
                  [&](const Checksum& sum) {
                    MilcHeader header{milc_magic, {}, {}, 0, sum.rotated};
                    std::copy_n(contents.geometry.extents().begin(), 4, header.extents.begin());
                    present_date().copy(header.date.data(), header.date.size() - 1);
                    return Framing{{reinterpret_cast<const char*>(&header), sizeof(header)}};
                  });
}

}  // namespace latke::detail

// MILC's own format: a binary header, then full matrices in single precision.
#include <latke/io/detail/link_reader.hpp>

#include <cstring>

namespace latke::detail {
namespace {

constexpr std::uint32_t magic = 20103;
constexpr std::uint32_t old_magic = 59354;

/// The magic number, four extents, a date of 64 bytes, the site order and two checksums. The old
/// header has two parameters after the extents, and ends there.
using Header = std::array<std::uint32_t, 24>;

/// The exclusive or of word n rotated left by n mod `Period`. Words with the same rotation are
/// combined first, which vectorises.
template <int Period>
std::uint32_t rotated_sum(std::span<const std::uint32_t> words, Index first) {
  constexpr std::size_t cycle = std::size_t{8} * Period;
  std::array<std::uint32_t, cycle> combined{};
  for (std::size_t done = 0; done < words.size(); done += cycle) {
    const std::size_t count = std::min(cycle, words.size() - done);
    for (std::size_t i = 0; i < count; ++i) combined[i] ^= words[done + i];
  }
  std::uint32_t sum = 0;
  for (int i = 0; i < std::ssize(combined); ++i) {
    sum ^= std::rotl(combined[i], static_cast<int>((first + i) % Period));
  }
  return sum;
}

class MilcReader : public LinkReader {
 public:
  MilcReader(const std::shared_ptr<RawFile>& file, const Header& header, std::endian order) {
    const bool old = header[0] == old_magic;
    const std::int64_t offset = old ? 28 : sizeof(Header);
    if (file->size() < offset) throw Error("it is truncated inside its MILC header");
    if (!old && header[21] != 0) {
      throw Error("it lists its sites in an order of its own; save it from MILC as a serial file");
    }
    start(file, old ? "milc-old" : "milc", {header[1], header[2], header[3], header[4]},
          {offset, sizeof(float), 3, order});
    if (!old) stated_checksum = Checksum{0, std::uint64_t{header[22]} << 32 | header[23]};
  }

  std::string spell(const Checksum& checksum) const override {
    return text(std::hex, checksum.bits >> 32, " ", checksum.bits & 0xffffffff);
  }

 private:
  void add_to(Checksum& checksum, std::span<const std::uint32_t> words,
              Index first) const override {
    checksum.bits ^=
        std::uint64_t{rotated_sum<29>(words, first)} << 32 | rotated_sum<31>(words, first);
  }
};

}  // namespace

std::unique_ptr<Reader> open_milc(const std::shared_ptr<RawFile>& file) {
  const std::string bytes = file->head(sizeof(Header));
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    Header header{};
    std::memcpy(header.data(), bytes.data(), bytes.size());
    to_native(header, sizeof(header[0]), order);
    if (header[0] == magic || header[0] == old_magic) {
      return std::make_unique<MilcReader>(file, header, order);
    }
  }
  return nullptr;
}

}  // namespace latke::detail

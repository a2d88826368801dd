#include <latke/io/detail/checksum.hpp>

#include <latke/core/error.hpp>

#include <libdeflate.h>

#include <bit>
#include <cstring>
#include <format>
#include <numeric>

namespace latke::detail {
namespace {

/// One to one in the word, so that a change to any single number shows.
template <class Bits>
std::uint64_t mixed_sum(std::span<const std::uint32_t> words, std::uint64_t first_word) {
  constexpr std::uint64_t golden = 0x9e3779b97f4a7c15;
  constexpr std::size_t each = sizeof(Bits) / 4;
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < words.size() / each; ++i) {
    Bits bits = 0;
    std::memcpy(&bits, &words[i * each], sizeof(bits));
    const std::uint64_t placed = bits + (first_word / each + i + 1) * golden;
    const std::uint64_t mixed = (placed ^ placed >> 32) * golden;
    sum += mixed ^ mixed >> 32;
  }
  return sum;
}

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
  const auto start = static_cast<int>(first % Period);
  std::uint32_t sum = 0;
  for (int i = 0; i < std::ssize(combined); ++i)
    sum ^= std::rotl(combined[i], (start + i) % Period);
  return sum;
}

}  // namespace

void Checksum::add(ChecksumKind kind, std::span<const std::uint32_t> words, Index first,
                   int site_words, int real_bytes) {
  const Index first_word = first * site_words;
  if (kind == ChecksumKind::latke) {
    sum += real_bytes == sizeof(float) ? mixed_sum<std::uint32_t>(words, first_word)
                                       : mixed_sum<std::uint64_t>(words, first_word);
  } else if (kind == ChecksumKind::nersc) {
    sum += std::accumulate(words.begin(), words.end(), std::uint32_t{0});
  } else if (kind == ChecksumKind::milc) {
    rotated[0] ^= rotated_sum<29>(words, first_word);
    rotated[1] ^= rotated_sum<31>(words, first_word);
  } else if (kind == ChecksumKind::scidac) {
    for (Index site = 0; site * site_words < std::ssize(words); ++site) {
      // On a few hundred bytes, zlib's takes seven times as long.
      const std::uint32_t crc =
          libdeflate_crc32(0, &words[site * site_words], site_words * sizeof(std::uint32_t));
      rotated[0] ^= std::rotl(crc, static_cast<int>((first + site) % 29));
      rotated[1] ^= std::rotl(crc, static_cast<int>((first + site) % 31));
    }
  }
}

Checksum Checksum::over_ranks(const Communicator& comm) const {
  Checksum all;
  MPI_Allreduce(&sum, &all.sum, 1, MPI_UINT64_T, MPI_SUM, comm.get());
  MPI_Allreduce(rotated.data(), all.rotated.data(), 2, MPI_UINT32_T, MPI_BXOR, comm.get());
  return all;
}

std::string Checksum::spelled(ChecksumKind kind) const {
  if (kind == ChecksumKind::latke) return text(sum);
  if (kind == ChecksumKind::nersc) return std::format("{:x}", sum & 0xffffffff);
  return std::format("{:x} {:x}", rotated[0], rotated[1]);
}

}  // namespace latke::detail

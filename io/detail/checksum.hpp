// The formats' checksums. Each can be taken over any parts of the data, in any order.
#pragma once

#include <latke/core/box.hpp>
#include <latke/core/communicator.hpp>

#include <span>
#include <string>

namespace latke::detail {

enum class ChecksumKind { none, latke, nersc, milc, scidac };

/// Parts are combined by adding `sum` and by the exclusive or of `rotated`.
struct Checksum {
  std::uint64_t sum = 0;
  std::array<std::uint32_t, 2> rotated{};  ///< with the periods 29 and 31

  /// `words` are whole sites of `site_words` words each, from site `first` on. SciDAC's are in
  /// the file's byte order and all others in the machine's.
  void add(ChecksumKind kind, std::span<const std::uint32_t> words, Index first, int site_words,
           int real_bytes);

  /// Collective.
  Checksum over_ranks(const Communicator& comm) const;

  /// As the format writes it. Two are equal if their texts are.
  std::string spelled(ChecksumKind kind) const;
};

}  // namespace latke::detail

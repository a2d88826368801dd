#include <latke/io/detail/link_reader.hpp>

#include <latke/io/detail/transfer.hpp>

#include <cstring>
#include <iomanip>

namespace latke::detail {
namespace {

/// A missing third row is rebuilt in double, whatever the file's precision.
template <class Real, int Rows>
void decode(const std::uint32_t* words, Index links, Matrix<double>* to) {
  for (Index n = 0; n < links; ++n) {
    Link<Real, Rows> stored;
    std::memcpy(&stored, words + n * count_of<Link<Real, Rows>, std::uint32_t>, sizeof(stored));
    to[n] = full_matrix(make_matrix<double, Rows, 3>([&](int i, int j) {
      return Complex<double>{stored(i, j).re, stored(i, j).im};
    }));
  }
}

}  // namespace

void to_native(std::span<std::uint32_t> words, int real_bytes, std::endian order) {
  if (order == std::endian::native) return;
  for (std::uint32_t& word : words) word = __builtin_bswap32(word);
  if (real_bytes == sizeof(float)) return;
  for (std::size_t i = 0; i + 1 < words.size(); i += 2) std::swap(words[i], words[i + 1]);
}

double real_at(const std::uint32_t* words, Index index, int real_bytes) {
  if (real_bytes == sizeof(float)) return std::bit_cast<float>(words[index]);
  return std::bit_cast<double>(std::array{words[2 * index], words[2 * index + 1]});
}

void LinkReader::start(std::shared_ptr<RawFile> file, const char* format,
                       const std::array<std::int64_t, 4>& lattice, const LinkEncoding& encoding) {
  double needed = 24.0 * encoding.rows * encoding.real_bytes;
  for (const std::int64_t extent : lattice) {
    if (extent < 1 || extent > Geometry::max_extent) {
      throw Error("its header gives the impossible lattice ", join(lattice));
    }
    needed *= static_cast<double>(extent);
  }
  const auto found = static_cast<double>(file->size() - encoding.offset);
  if (found != needed) {
    throw Error(
        found < needed ? "it is truncated or its header is wrong" : "it is too long for its header",
        ": a ", join(lattice), " lattice of ", encoding.rows, "x3 links in ",
        8 * encoding.real_bytes, " bits needs ", std::setprecision(16), needed,
        " bytes of data, and it has ", found);
  }
  file_ = std::move(file);
  encoding_ = encoding;
  info = {format, {lattice.begin(), lattice.end()}, {encoding.real_bytes, true, {4, 3, 3}}};
}

void LinkReader::read(const Box& global, const Box& piece, void* sites, Checksum& checksum) {
  const Index site_words = Index{6} * encoding_.rows * encoding_.real_bytes;
  const bool single = encoding_.real_bytes == sizeof(float);
  const auto decoder = encoding_.rows == 2 ? (single ? decode<float, 2> : decode<double, 2>)
                                           : (single ? decode<float, 3> : decode<double, 3>);
  for_each_run(global, piece, [&](Index first, Index in_piece, Index count) {
    words_.resize(count * site_words);
    file_->read(encoding_.offset + 4 * first * site_words, 4 * count * site_words, words_.data());
    to_native(words_, encoding_.real_bytes, encoding_.order);
    add_to(checksum, words_, first * site_words);
    decoder(words_.data(), 4 * count, static_cast<Matrix<double>*>(sites) + 4 * in_piece);
  });
}

}  // namespace latke::detail

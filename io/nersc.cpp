// The NERSC archive format: lines of KEY = VALUE, then links of two or three rows.
#include <latke/io/detail/link_reader.hpp>

#include <charconv>
#include <cmath>
#include <map>
#include <numeric>

namespace latke::detail {
namespace {

constexpr std::int64_t max_header_bytes = 1 << 20;

std::string_view trimmed(std::string_view line) {
  constexpr std::string_view space = " \t\r\n";
  line.remove_prefix(std::min(line.find_first_not_of(space), line.size()));
  return line.substr(0, line.find_last_not_of(space) + 1);
}

/// For a message, from a header that may be damaged.
std::string printable(std::string_view value) {
  std::string shown(value.substr(0, 40));
  std::replace_if(
      shown.begin(), shown.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  return text("'", shown, "'");
}

class Header {
 public:
  explicit Header(std::string_view bytes) {
    for (std::size_t end = bytes.find('\n'); end != std::string_view::npos;
         end = bytes.find('\n', size_)) {
      const std::string_view line = trimmed(bytes.substr(size_, end - size_));
      size_ = end + 1;
      if (line == "END_HEADER") return;
      const std::size_t equals = line.find('=');
      if (equals == std::string_view::npos) continue;
      const std::string_view value = trimmed(line.substr(equals + 1));
      if (!value.empty()) values_[std::string(trimmed(line.substr(0, equals)))] = value;
    }
    throw Error("its NERSC header has no END_HEADER line within ", max_header_bytes, " bytes");
  }

  std::int64_t size() const { return static_cast<std::int64_t>(size_); }
  bool has(const std::string& key) const { return values_.contains(key); }

  const std::string& value(const std::string& key) const {
    if (!has(key)) throw Error("its NERSC header lacks ", key);
    return values_.at(key);
  }

  template <class Number, class... Base>
  Number number(const std::string& key, Base... base) const {
    std::string_view digits = value(key);
    if (digits.starts_with('+')) digits.remove_prefix(1);
    if (((base == 16) || ...) && (digits.starts_with("0x") || digits.starts_with("0X"))) {
      digits.remove_prefix(2);
    }
    Number parsed{};
    const char* end = digits.data() + digits.size();
    const auto result = std::from_chars(digits.data(), end, parsed, base...);
    if (result.ec != std::errc() || result.ptr != end) {
      throw Error("its NERSC header has ", key, " = ", printable(value(key)),
                  ", which is not a valid number");
    }
    return parsed;
  }

 private:
  std::map<std::string, std::string> values_;
  std::size_t size_ = 0;
};

int rows_of(const std::string& datatype) {
  if (datatype == "4D_SU3_GAUGE") return 2;
  if (datatype == "4D_SU3_GAUGE_3x3") return 3;
  const std::size_t gauge = datatype.find("_GAUGE");
  if (datatype.starts_with("4D_SU") && gauge != std::string::npos &&
      !datatype.starts_with("4D_SU3_")) {
    const int colours = std::atoi(datatype.c_str() + 5);
    throw Error("it holds an SU(", colours, ") field, and only SU(3) is supported");
  }
  throw Error("its DATATYPE is ", printable(datatype), ", not 4D_SU3_GAUGE or 4D_SU3_GAUGE_3x3");
}

/// Programs disagree on the order that a bare IEEE32 or IEEE64 means. In the wrong one, few
/// numbers have the size of a link's elements. The checksum then confirms the choice.
std::endian likelier_order(const RawFile& file, std::int64_t offset, int real_bytes) {
  std::vector<std::uint32_t> stored(std::min<std::int64_t>(file.size() - offset, 1 << 16) / 8 * 2);
  file.read(offset, 4 * std::ssize(stored), stored.data());
  const auto plausible = [&](std::endian order) {
    std::vector<std::uint32_t> words = stored;
    to_native(words, real_bytes, order);
    int count = 0;
    for (Index i = 0; i < 4 * std::ssize(words) / real_bytes; ++i) {
      const double size = std::abs(real_at(words.data(), i, real_bytes));
      count += size > 1e-3 && size < 10 ? 1 : 0;
    }
    return count;
  };
  return plausible(std::endian::little) > plausible(std::endian::big) ? std::endian::little
                                                                      : std::endian::big;
}

LinkEncoding encoding_of(const Header& header, const RawFile& file) {
  const int rows = rows_of(header.value("DATATYPE"));
  const std::string name =
      header.has("FLOATING_POINT") ? header.value("FLOATING_POINT") : "IEEE32BIG";
  for (const int bytes : {4, 8}) {
    const std::string bare = text("IEEE", 8 * bytes);
    if (name == bare + "BIG") return {header.size(), bytes, rows, std::endian::big};
    if (name == bare + "LITTLE") return {header.size(), bytes, rows, std::endian::little};
    if (name == bare)
      return {header.size(), bytes, rows, likelier_order(file, header.size(), bytes)};
  }
  throw Error("its FLOATING_POINT is ", printable(name), ", not IEEE32 or IEEE64");
}

class NerscReader : public LinkReader {
 public:
  explicit NerscReader(const std::shared_ptr<RawFile>& file) {
    const Header header(file->head(max_header_bytes));
    const LinkEncoding encoding = encoding_of(header, *file);
    std::array<std::int64_t, 4> lattice{};
    for (int axis = 0; axis < 4; ++axis) {
      lattice[axis] = header.number<std::int64_t>(text("DIMENSION_", axis + 1));
    }
    start(file, "nersc", lattice, encoding);
    if (header.has("CHECKSUM")) stated_checksum = {header.number<std::uint32_t>("CHECKSUM", 16), 0};
    if (header.has("PLAQUETTE")) stated_plaquette = header.number<double>("PLAQUETTE");
    if (header.has("LINK_TRACE")) stated_link_trace = header.number<double>("LINK_TRACE");
  }

  std::string spell(const Checksum& checksum) const override {
    return text(std::hex, checksum.sum & 0xffffffff);
  }

 private:
  void add_to(Checksum& checksum, std::span<const std::uint32_t> words,
              Index /*first*/) const override {
    checksum.sum += std::accumulate(words.begin(), words.end(), std::uint32_t{0});
  }
};

}  // namespace

std::unique_ptr<Reader> open_nersc(const std::shared_ptr<RawFile>& file) {
  if (file->head(64).find("BEGIN_HEADER") == std::string::npos) return nullptr;
  return std::make_unique<NerscReader>(file);
}

}  // namespace latke::detail

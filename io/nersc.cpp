// The NERSC archive format: lines of KEY = VALUE, then links of two or three rows.
#include <latke/io/detail/header_text.hpp>
#include <latke/io/detail/raw_sites.hpp>

#include <cmath>
#include <format>
#include <map>

namespace latke::detail {
namespace {

constexpr std::int64_t max_header_bytes = 1 << 20;

class NerscHeader {
 public:
  explicit NerscHeader(std::string_view bytes) {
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
    throw Error("it is truncated or damaged: its NERSC header has no END_HEADER line");
  }

  std::int64_t size() const { return static_cast<std::int64_t>(size_); }
  bool has(const std::string& key) const { return values_.contains(key); }

  std::string take(const std::string& key) {
    if (!has(key)) throw Error("its NERSC header lacks ", key);
    return values_.extract(key).mapped();
  }

  template <class Number, class... Base>
  Number take_number(const std::string& key, Base... base) {
    return header_number<Number>(key, take(key), base...);
  }

  /// Those that were not taken, and that say more than the format does.
  std::vector<std::string> other_keys() const {
    std::vector<std::string> keys;
    for (const auto& [key, value] : values_) {
      if (key != "HDR_VERSION" && value != "PERIODIC") keys.push_back(printable(key));
    }
    return keys;
  }

 private:
  std::map<std::string, std::string> values_;
  std::size_t size_ = 0;
};

int rows_of(const std::string& datatype) {
  if (datatype == "4D_SU3_GAUGE") return 2;
  if (datatype == "4D_SU3_GAUGE_3x3" || datatype == "4D_SU3_GAUGE_3X3") return 3;
  if (datatype.starts_with("4D_SU")) {
    const auto colours = parsed<int>(datatype.substr(5, datatype.find('_', 5) - 5));
    if (colours.value_or(3) != 3) refuse_group(*colours);
  }
  throw Error("its DATATYPE is '", printable(datatype), "', not 4D_SU3_GAUGE or 4D_SU3_GAUGE_3x3");
}

/// Programs disagree on the order that a bare IEEE32 or IEEE64 means. In the wrong one, few
/// numbers have the size of a link's elements. The checksum then confirms the choice.
template <class Real>
std::endian likelier_order(const std::string& sample) {
  const auto plausible = [&](std::endian order) {
    int count = 0;
    for (std::size_t at = 0; at + sizeof(Real) <= sample.size(); at += sizeof(Real)) {
      std::array<std::uint32_t, count_of<Real, std::uint32_t>> words{};
      sample.copy(reinterpret_cast<char*>(words.data()), sizeof(Real), at);
      convert_order(words, sizeof(Real), order);
      const double size = std::abs(std::bit_cast<Real>(words));
      count += size > 1e-3 && size < 10 ? 1 : 0;
    }
    return count;
  };
  return plausible(std::endian::little) > plausible(std::endian::big) ? std::endian::little
                                                                      : std::endian::big;
}

/// The bytes of a real, and their order.
std::pair<int, std::endian> number_format(NerscHeader& header, const RawFile& file) {
  const std::string name =
      header.has("FLOATING_POINT") ? header.take("FLOATING_POINT") : "IEEE32BIG";
  for (const int bytes : {4, 8}) {
    const std::string bare = text("IEEE", 8 * bytes);
    if (name == bare + "BIG") return {bytes, std::endian::big};
    if (name == bare + "LITTLE") return {bytes, std::endian::little};
    if (name != bare) continue;
    const std::string sample = file.bytes_at(header.size(), 1 << 16);
    return {bytes, bytes == 4 ? likelier_order<float>(sample) : likelier_order<double>(sample)};
  }
  throw Error("its FLOATING_POINT is '", printable(name), "', not IEEE32 or IEEE64");
}

/// Other readers have lines of bounded length, and end the header wherever they see END_HEADER.
std::string as_header_value(const std::string& words) {
  std::string line = printable(words, 500);
  for (std::size_t at = 0; (at = line.find("_HEADER", at)) != std::string::npos;) line[at] = '-';
  return line;
}

std::string nersc_header(const Contents& contents, const Checksum& checksum) {
  std::string lines = "BEGIN_HEADER\n";
  const auto add = [&](const std::string& key, const auto&... value) {
    lines += text(key, " = ", value..., '\n');
  };
  add("HDR_VERSION", "1.0");
  add("DATATYPE", contents.site.shape[1] == 2 ? "4D_SU3_GAUGE" : "4D_SU3_GAUGE_3x3");
  add("STORAGE_FORMAT", "1.0");
  for (int axis = 0; axis < 4; ++axis) {
    add(text("DIMENSION_", axis + 1), contents.geometry.extents()[axis]);
  }
  add("LINK_TRACE", std::format("{:.15}", contents.link_trace));
  add("PLAQUETTE", std::format("{:.15}", contents.plaquette));
  for (int axis = 0; axis < 4; ++axis) add(text("BOUNDARY_", axis + 1), "PERIODIC");
  add("CHECKSUM", std::format("{:08x}", checksum.sum & 0xffffffff));
  add("SEQUENCE_NUMBER", contents.options.chain.value_or(ChainMark{}).trajectory);
  add("CREATOR", "Latke ", version);
  if (!trimmed(contents.options.history).empty()) {
    add("HISTORY", as_header_value(contents.options.history));
  }
  add("FLOATING_POINT", "IEEE", 8 * contents.site.real_bytes, "BIG");
  return lines + "END_HEADER\n";
}

}  // namespace

std::unique_ptr<Reader> open_nersc(const std::string& path, const LoadOptions& /*options*/) {
  const RawFile file(path);
  if (file.bytes_at(0, 64).find("BEGIN_HEADER") == std::string::npos) return nullptr;
  NerscHeader header(file.bytes_at(0, max_header_bytes));
  const int rows = rows_of(header.take("DATATYPE"));
  const auto [real_bytes, order] = number_format(header, file);
  std::vector<std::int64_t> extents(4);
  for (int axis = 0; axis < 4; ++axis) {
    extents[axis] = header.take_number<std::int64_t>(text("DIMENSION_", axis + 1));
  }
  const SiteFormat site = link_format(real_bytes, rows);
  auto reader = std::make_unique<RawReader>(
      FileInfo{"nersc", checked_lattice(extents, site, file.size() - header.size()), site},
      std::vector<StoredSites>{{path, header.size()}}, order, ChecksumKind::nersc);
  if (header.has("CHECKSUM")) {
    reader->parts[0].stated = Checksum{header.take_number<std::uint32_t>("CHECKSUM", 16)};
  }
  if (header.has("PLAQUETTE")) reader->stated_plaquette = header.take_number<double>("PLAQUETTE");
  if (header.has("LINK_TRACE")) {
    reader->stated_link_trace = header.take_number<double>("LINK_TRACE");
  }
  reader->info.unread = header.other_keys();
  return reader;
}

void write_nersc(const std::string& path, const Contents& contents) {
  write_raw_sites(path, contents, std::endian::big, ChecksumKind::nersc,
                  [&](const Checksum& sum) { return Framing{nersc_header(contents, sum)}; });
}

}  // namespace latke::detail

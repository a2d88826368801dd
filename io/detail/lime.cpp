#include <latke/io/detail/lime.hpp>

#include <latke/io/detail/header_text.hpp>

namespace latke::detail {
namespace {

constexpr std::string_view lime_magic = "\x45\x67\x89\xab";
constexpr std::int64_t lime_header_bytes = 144;
constexpr std::int64_t max_text_bytes = 1 << 20;
/// Eight for each vector of the largest set.
constexpr std::size_t max_records = 1 << 19;

std::string big_endian(std::uint64_t number, int bytes) {
  std::string digits;
  while (bytes-- > 0) digits += static_cast<char>(number >> 8 * bytes);
  return digits;
}

}  // namespace

bool is_lime(const RawFile& file) { return file.bytes_at(0, 4) == lime_magic; }

std::vector<LimeRecord> lime_records(const RawFile& file) {
  std::vector<LimeRecord> records;
  for (std::int64_t at = 0; at < file.size();) {
    const std::string header = file.bytes_at(at, lime_header_bytes);
    if (trimmed(header).empty() && at + lime_header_bytes >= file.size()) break;
    if (!header.starts_with(lime_magic.substr(0, header.size()))) {
      throw Error("it is damaged: no LIME record starts at byte ", at);
    }
    if (std::ssize(header) < lime_header_bytes) {
      throw Error("it is truncated inside the LIME header at byte ", at);
    }
    if (records.size() == max_records) throw Error("it has over ", max_records, " LIME records");
    std::uint64_t bytes = 0;
    for (int i = 8; i < 16; ++i) bytes = bytes << 8 | static_cast<unsigned char>(header[i]);
    const std::string type = printable(trimmed(header.c_str() + 16), 128);
    at += lime_header_bytes;
    if (bytes > static_cast<std::uint64_t>(file.size() - at)) {
      throw Error("it is truncated: its record ", type, " has a size of ", bytes,
                  " bytes, and only ", file.size() - at, " follow");
    }
    records.push_back({type, at, static_cast<std::int64_t>(bytes)});
    at += (records.back().bytes + 7) / 8 * 8;
  }
  return records;
}

std::string lime_text(const RawFile& file, const LimeRecord& record) {
  return file.bytes_at(record.offset, std::min(record.bytes, max_text_bytes));
}

std::string lime_header(const std::string& type, std::int64_t bytes, Message message) {
  std::string header = text(lime_magic, big_endian(1, 2), big_endian(static_cast<int>(message), 2),
                            big_endian(bytes, 8), type);
  header.resize(lime_header_bytes);
  return header;
}

std::string lime_text_record(const std::string& type, const std::string& words, Message message) {
  std::string record = lime_header(type, std::ssize(words) + 1, message) + words;
  record.resize(record.size() / 8 * 8 + 8);
  return record;
}

std::optional<std::string_view> xml_element(std::string_view xml, std::string_view name) {
  constexpr std::size_t none = std::string_view::npos;
  // The element's name at `at`, without any prefix for a namespace.
  const auto name_at = [&](std::size_t at) {
    const std::string_view whole = xml.substr(at, xml.find_first_of(" \t\r\n/<>", at) - at);
    return whole.substr(whole.find(':') + 1);
  };
  std::size_t start = none;
  for (std::size_t at = xml.find('<'); at != none; at = xml.find('<', at + 1)) {
    if (xml.substr(at).starts_with("<!--")) {
      at = xml.find("-->", at);
      if (at == none) break;
    } else if (start == none && name_at(at + 1) == name) {
      at = xml.find('>', at);
      if (at == none) break;
      if (xml[at - 1] == '/') return "";
      start = at + 1;
    } else if (start != none && xml.substr(at).starts_with("</") && name_at(at + 2) == name) {
      return trimmed(xml.substr(start, at - start));
    }
  }
  return std::nullopt;
}

std::string xml_escaped(std::string_view words) {
  std::string escaped;
  for (const char c : printable(words, 1 << 16)) {
    escaped += c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '&' ? "&amp;" : std::string(1, c);
  }
  return escaped;
}

}  // namespace latke::detail

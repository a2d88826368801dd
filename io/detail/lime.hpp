// The LIME container, and the XML in its records. Real files hold XML that no parser accepts, so
// elements are looked up by their tags.
#pragma once

#include <latke/io/detail/raw_file.hpp>

#include <optional>
#include <string_view>
#include <vector>

namespace latke::detail {

struct LimeRecord {
  std::string type;
  std::int64_t offset;  ///< of the payload
  std::int64_t bytes;
};

bool is_lime(const RawFile& file);

/// Throws if the file ends inside a record, or has something else between them.
std::vector<LimeRecord> lime_records(const RawFile& file);

/// The start of a record that holds text.
std::string lime_text(const RawFile& file, const LimeRecord& record);

enum class Message { begins = 0x8000, goes_on = 0, ends = 0x4000 };

/// The 144 bytes before a payload.
std::string lime_header(const std::string& type, std::int64_t bytes, Message message);

/// With its header, final NUL and padding.
std::string lime_text_record(const std::string& type, const std::string& words, Message message);

/// What the first element of this name holds, without the space around it.
std::optional<std::string_view> xml_element(std::string_view xml, std::string_view name);

/// Text that stays text inside an element.
std::string xml_escaped(std::string_view words);

}  // namespace latke::detail

// Numbers and words in the text of other programs' headers, which may be damaged.
#pragma once

#include <latke/core/error.hpp>

#include <algorithm>
#include <charconv>
#include <memory>
#include <optional>
#include <string_view>

namespace latke::detail {

inline std::string_view trimmed(std::string_view words) {
  constexpr std::string_view space(" \t\r\n\0", 5);
  words.remove_prefix(std::min(words.find_first_not_of(space), words.size()));
  return words.substr(0, words.find_last_not_of(space) + 1);
}

/// At most `length` characters on one line, with '?' for all but printable ASCII.
inline std::string printable(std::string_view words, std::size_t length = 40) {
  std::string shown(words.substr(0, length));
  std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, '?');
  return shown;
}

/// Empty unless all of `digits` is a number.
template <class Number, class... Base>
std::optional<Number> parsed(std::string_view digits, Base... base) {
  if (digits.starts_with('+')) digits.remove_prefix(1);
  if (((base == 16) || ...) && (digits.starts_with("0x") || digits.starts_with("0X"))) {
    digits.remove_prefix(2);
  }
  Number value{};
  const char* end = std::to_address(digits.end());
  const auto result = std::from_chars(std::to_address(digits.begin()), end, value, base...);
  return result.ec == std::errc() && result.ptr == end ? std::optional(value) : std::nullopt;
}

/// Throws, naming `what`, unless all of `digits` is a number.
template <class Number, class... Base>
Number header_number(const std::string& what, std::string_view digits, Base... base) {
  if (const auto value = parsed<Number>(digits, base...)) return *value;
  throw Error("its ", what, " is '", printable(digits), "', which is not a valid number");
}

[[noreturn]] inline void refuse_group(int colours) {
  throw Error("it holds an SU(", colours, ") field, and only SU(3) is supported");
}

}  // namespace latke::detail

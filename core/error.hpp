#pragma once

#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>

namespace latke {

/// Numbers are spelled the same whatever locale the program has set, because files hold them.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  (out << ... << parts);
  return out.str();
}

/// What the library throws. A collective call throws it on all ranks or on none.
class Error : public std::runtime_error {
 public:
  template <class... Parts>
  explicit Error(const std::string& first, const Parts&... rest)
      : std::runtime_error(text(first, rest...)) {}
};

/// Runs `work`, and puts `subject`, such as a file's name, before the message of its Error.
template <class Thrown = Error, class Work>
auto naming(const std::string& subject, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw Thrown(subject, ": ", error.what());
  }
}

/// Writes numbers as in "8x8x8x16".
template <class Numbers>
std::string join(const Numbers& numbers, const char* separator = "x") {
  std::string joined;
  for (const auto& number : numbers) joined += text(joined.empty() ? "" : separator, number);
  return joined;
}

}  // namespace latke

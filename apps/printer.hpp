#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace latke::app {

using Value = std::variant<std::string, double, std::optional<double>, int, std::vector<double>,
                           std::vector<int>>;
using Record = std::vector<std::pair<std::string, Value>>;

/// As tables show it.
std::string to_text(const Value& value);

/// Results go to standard output, as tables or as JSON Lines, and messages to standard error.
class Printer {
 public:
  /// Only one rank speaks.
  Printer(bool json, bool speaks) : json_(json), speaks_(speaks) {}

  bool json() const { return json_; }

  /// In a table, one key on each line.
  void list(const Record& record);

  /// In a table, one line with a column for each key. A leading text, such as the file's name,
  /// becomes the table's title.
  void row(const Record& record);

  void message(const std::string& line) const;

 private:
  void start_table(const std::string& heading);

  bool json_;
  bool speaks_;
  std::optional<std::string> heading_;
};

}  // namespace latke::app

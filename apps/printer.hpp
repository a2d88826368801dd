#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace latke::app {

using Value = std::variant<std::string, double, std::optional<double>, int, bool, std::uint64_t,
                           std::vector<double>, std::vector<int>>;
using Record = std::vector<std::pair<std::string, Value>>;

/// As tables show it.
std::string to_text(const Value& value);

/// One line, without its end.
std::string to_json_line(const Record& record);

/// Results go to standard output, as tables or as JSON Lines, and messages to standard error.
class Printer {
 public:
  /// Only one rank speaks.
  Printer(bool json, bool speaks) : json_(json), speaks_(speaks) {}

  ~Printer() { clear_progress(); }
  Printer(const Printer&) = delete;
  Printer& operator=(const Printer&) = delete;

  bool json() const { return json_; }

  /// In a table, one key on each line.
  void list(const Record& record);

  /// In a table, one line with a column for each key. A leading text, such as the file's name,
  /// becomes the table's title.
  void row(const Record& record);

  /// A list that in JSON is the value of the one key `name`.
  void group(const std::string& name, const Record& record);

  void message(const std::string& line);

  /// Tells the share of the work that is done and the time that remains, counted from the first
  /// call. A terminal gets one line that is rewritten, and a log a plain line now and then.
  void progress(const std::string& place, double share);

 private:
  using Clock = std::chrono::steady_clock;

  void start_table(const std::string& heading);
  void clear_progress();

  bool json_;
  bool speaks_;
  std::optional<std::string> heading_;
  std::optional<Clock::time_point> start_;
  double seconds_told_ = 0;
  bool progress_shown_ = false;
};

}  // namespace latke::app

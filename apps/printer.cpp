#include "printer.hpp"

#include <latke/core/error.hpp>

#include <nlohmann/json.hpp>

#include <unistd.h>

#include <cmath>
#include <format>
#include <iostream>
#include <utility>

namespace latke::app {
namespace {

using Json = nlohmann::ordered_json;

constexpr int column_width = 21;

Json to_json(double value) {
  if (std::isfinite(value)) return value;
  return std::isnan(value) ? "nan" : value > 0 ? "inf" : "-inf";
}
Json to_json(const std::optional<double>& value) { return value ? to_json(*value) : Json(); }
Json to_json(const std::vector<double>& values) {
  Json list = Json::array();
  for (const double value : values) list.push_back(to_json(value));
  return list;
}
template <class T>
Json to_json(const T& value) {
  return value;
}

std::string spelled(double value) { return std::format("{:.13}", value); }
std::string spelled(const std::optional<double>& value) { return value ? spelled(*value) : "none"; }
std::string spelled(bool value) { return value ? "yes" : "no"; }
std::string spelled(const std::vector<int>& extents) { return join(extents); }
std::string spelled(const std::vector<double>& values) {
  std::vector<std::string> texts;
  texts.reserve(values.size());
  for (const double value : values) texts.push_back(spelled(value));
  return join(texts, "  ");
}
template <class T>
std::string spelled(const T& value) {
  return text(value);
}

void print_line(const std::string& line) { std::cout << line << '\n' << std::flush; }

std::string spelled_time(double seconds) {
  const auto whole = static_cast<std::int64_t>(std::min(seconds + 0.5, 1e15));
  return std::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

std::string to_json_line(const Record& record) {
  Json line;
  for (const auto& [key, value] : record) {
    line[key] = std::visit([](const auto& held) { return to_json(held); }, value);
  }
  return line.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string to_text(const Value& value) {
  return std::visit([](const auto& held) { return spelled(held); }, value);
}

void Printer::start_table(const std::string& heading) {
  std::cout << (heading_ ? "\n" : "") << heading;
  heading_ = heading;
}

void Printer::list(const Record& record) {
  if (!speaks_) return;
  clear_progress();
  if (json_) return print_line(to_json_line(record));
  start_table("");
  int width = column_width;
  for (const auto& entry : record)
    width = std::max(width, static_cast<int>(entry.first.size()) + 2);
  for (const auto& [key, value] : record) {
    print_line(std::format("{:{}}{}", key, width, to_text(value)));
  }
}

void Printer::row(const Record& record) {
  if (!speaks_) return;
  clear_progress();
  if (json_) return print_line(to_json_line(record));
  std::string heading;
  std::string line;
  for (const auto& [key, value] : record) {
    if (heading.empty() && std::holds_alternative<std::string>(value)) {
      heading = to_text(value) + "\n";
      continue;
    }
    const int width = line.empty() ? 10 : column_width;
    heading += std::format("{:>{}}", key, width);
    line += std::format("{:>{}}", to_text(value), width);
  }
  if (heading_ != heading + "\n") start_table(heading + "\n");
  print_line(line);
}

void Printer::group(const std::string& name, const Record& record) {
  if (!json_ || !speaks_) return list(record);
  clear_progress();
  print_line(text("{\"", name, "\":", to_json_line(record), '}'));
}

void Printer::message(const std::string& line) {
  if (!speaks_) return;
  clear_progress();
  std::cerr << text("latke: ", line, '\n');
}

void Printer::clear_progress() {
  if (std::exchange(progress_shown_, false)) std::cerr << "\r\033[K";
}

void Printer::progress(const std::string& place, double share) {
  if (!speaks_) return;
  if (!start_) start_ = Clock::now();
  const double seconds = std::chrono::duration<double>(Clock::now() - *start_).count();
  const bool terminal = isatty(STDERR_FILENO) != 0;
  const double pause = terminal ? (progress_shown_ ? 0.1 : 0) : std::clamp(seconds / 4, 5.0, 300.0);
  if (share <= 0 || seconds < seconds_told_ + pause) return;
  seconds_told_ = seconds;
  const std::string line =
      text(place, ": ", static_cast<int>(100 * share), "% in ", spelled_time(seconds), ", ",
           spelled_time(seconds * (1 - share) / share), " remaining");
  std::cerr << (terminal ? "\r\033[K" + line : line + '\n');
  progress_shown_ = terminal;
}

}  // namespace latke::app

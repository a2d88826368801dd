#include "printer.hpp"

#include <latke/core/error.hpp>

#include <nlohmann/json.hpp>

#include <cmath>
#include <iomanip>
#include <iostream>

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

std::string spelled(double value) { return text(std::setprecision(13), value); }
std::string spelled(const std::optional<double>& value) { return value ? spelled(*value) : "none"; }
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

void print_json(const Record& record) {
  Json line;
  for (const auto& [key, value] : record) {
    line[key] = std::visit([](const auto& held) { return to_json(held); }, value);
  }
  std::cout << line.dump(-1, ' ', false, Json::error_handler_t::replace) << std::endl;
}

}  // namespace

std::string to_text(const Value& value) {
  return std::visit([](const auto& held) { return spelled(held); }, value);
}

void Printer::start_table(const std::string& heading) {
  std::cout << (heading_ ? "\n" : "") << heading;
  heading_ = heading;
}

void Printer::list(const Record& record) {
  if (!speaks_) return;
  if (json_) return print_json(record);
  start_table("");
  for (const auto& [key, value] : record) {
    std::cout << text(std::left, std::setw(column_width), key) << to_text(value) << std::endl;
  }
}

void Printer::row(const Record& record) {
  if (!speaks_) return;
  if (json_) return print_json(record);
  std::string heading;
  std::string line;
  for (const auto& [key, value] : record) {
    if (heading.empty() && std::holds_alternative<std::string>(value)) {
      heading = to_text(value) + "\n";
      continue;
    }
    const int width = line.empty() ? 10 : column_width;
    heading += text(std::setw(width), key);
    line += text(std::setw(width), to_text(value));
  }
  if (heading_ != heading + "\n") start_table(heading + "\n");
  std::cout << line << std::endl;
}

void Printer::message(const std::string& line) const {
  if (speaks_) std::cerr << "latke: " << line << '\n';
}

}  // namespace latke::app

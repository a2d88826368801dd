// Option files.
#pragma once

#include "options.hpp"

#include <toml++/toml.h>
#include <CLI/CLI.hpp>

#include <format>

namespace latke::app {

/// CLI11's own reader takes only a part of TOML, and misreads the rest.
class TomlConfig : public CLI::ConfigBase {
 public:
  explicit TomlConfig(const CLI::App& app) : app_(app) {}

  std::vector<CLI::ConfigItem> from_config(std::istream& input) const override {
    const auto path = app_.get_config_ptr()->as<std::string>();
    constexpr std::size_t max_bytes = 1 << 20;
    std::string content(max_bytes + 1, '\0');
    content.resize(input.read(content.data(), std::ssize(content)).gcount());
    if (content.size() > max_bytes)
      throw UsageError(path, ": an option file may have 1 MiB at most");
    try {
      std::vector<CLI::ConfigItem> found;
      for (const auto& [key, node] : toml::parse(content))
        found.push_back(item(path, key.str(), node));
      return found;
    } catch (const toml::parse_error& error) {
      throw UsageError(path, ", line ", error.source().begin.line,
                       ": not TOML: ", error.description());
    }
  }

 private:
  CLI::ConfigItem item(const std::string& path, std::string_view key,
                       const toml::node& node) const {
    CLI::ConfigItem item;
    item.name = key;
    std::ranges::replace(item.name, '_', '-');
    const std::string place = text(path, ", line ", node.source().begin.line, ": '", key, "'");
    const CLI::Option* option = app_.get_option_no_throw("--" + item.name);
    if (option == nullptr) option = app_.get_option_no_throw(item.name);
    if (option == nullptr) throw UsageError(place, " is not an option of ", app_.get_name());
    if (!node.is_array()) {
      item.inputs = {spelled(node, place)};
      return item;
    }
    const toml::array& list = *node.as_array();
    for (const toml::node& element : list) item.inputs.push_back(spelled(element, place));
    if (option->get_type_name() == "EXTENTS") item.inputs = {join(item.inputs)};
    if (option->get_type_name() == "WORD" && !list.empty() && list[0].is_number()) {
      item.inputs = {join(item.inputs, ",")};
    }
    return item;
  }

  static std::string spelled(const toml::node& value, const std::string& place) {
    if (value.is_string()) return **value.as_string();
    if (value.is_boolean()) return std::format("{}", **value.as_boolean());
    if (value.is_integer()) return text(**value.as_integer());
    if (value.is_floating_point()) return std::format("{:.17}", **value.as_floating_point());
    if (value.is_time()) return text(**value.as_time());
    if (!value.is_array()) throw UsageError(place, " takes text, numbers or a list of them");
    std::vector<std::string> parts;
    for (const toml::node& element : *value.as_array()) parts.push_back(spelled(element, place));
    return join(parts, ",");
  }

  const CLI::App& app_;
};

}  // namespace latke::app

#include "options.hpp"

#include "toml_config.hpp"

#include <latke/io/detail/header_text.hpp>

#include <cmath>
#include <iterator>

namespace latke::app {
namespace {

using detail::parsed;

std::vector<int> parse_extents(const std::string& written, const std::string& option) {
  std::vector<int> extents;
  for (const std::string& part : CLI::detail::split(written + "x", 'x')) {
    extents.push_back(parsed<int>(part).value_or(0));
  }
  if (std::ranges::min(extents) < 1) {
    throw UsageError(option, ": '", written,
                     "' is not a list of positive numbers such as 8x8x8x16");
  }
  return extents;
}

}  // namespace

double parse_number(const std::string& digits, const std::string& option) {
  const std::optional<double> value = parsed<double>(CLI::detail::trim_copy(digits));
  if (!value || !std::isfinite(*value)) {
    throw UsageError(option, ": '", digits, "' is not a finite number such as 0.25");
  }
  return *value;
}

std::vector<std::string> split_list(std::string list) {
  std::ranges::replace(list, ',', ' ');
  std::istringstream words(list);
  return {std::istream_iterator<std::string>(words), {}};
}

Options::Options(const std::string& program, const std::string& purpose,
                 std::vector<std::string> arguments)
    : app_(std::make_shared<CLI::App>(purpose, program)),
      arguments_(std::move(arguments)),
      call_(program + " " + join(arguments_, " ")) {
  app_->set_config("--config", "", "A TOML file of options, under the same names")
      ->type_name("FILE");
  app_->config_formatter(std::make_shared<TomlConfig>(*app_));
}

template <class T>
void Options::add(const std::string& name, T& value, const std::string& help, Need need) {
  CLI::Option* option = nullptr;
  if constexpr (std::is_same_v<T, bool>) {
    option = app_->add_flag(name, value, help);
  } else if constexpr (std::is_same_v<T, std::optional<double>>) {
    const auto set = [&value, name](const std::string& digits) {
      value = parse_number(digits, name);
    };
    option = app_->add_option_function<std::string>(name, set, help)->type_name("NUMBER");
  } else if constexpr (std::is_same_v<T, std::uint64_t>) {
    const auto set = [&value, name](const std::string& digits) {
      const std::optional<T> number = parsed<T>(digits);
      if (!number)
        throw UsageError(name, ": '", digits, "' is not a whole number from 0 to 2^64 - 1");
      value = *number;
    };
    option = app_->add_option_function<std::string>(name, set, help)->type_name("INTEGER");
  } else {
    option = app_->add_option(name, value, help);
    // A repeated option takes one value each time, and leaves the rest to the positional list.
    if (name.starts_with("--")) option->allow_extra_args(false);
  }
  option->required(need == Need::required);
}

template void Options::add(const std::string&, bool&, const std::string&, Need);
template void Options::add(const std::string&, std::optional<double>&, const std::string&, Need);
template void Options::add(const std::string&, std::uint64_t&, const std::string&, Need);
template void Options::add(const std::string&, std::string&, const std::string&, Need);
template void Options::add(const std::string&, std::vector<std::string>&, const std::string&, Need);

void Options::add_count(const std::string& name, std::optional<int>& count, int least,
                        const std::string& help, Need need) {
  constexpr int most = 1'000'000'000;
  const auto set = [&count, name, least](const std::string& digits) {
    count = parsed<int>(digits);
    if (count && *count >= least && *count <= most) return;
    throw UsageError(name, ": '", digits, "' is not a whole number from ", least, " to 10^9");
  };
  app_->add_option_function<std::string>(name, set, help)
      ->type_name("INTEGER")
      ->required(need == Need::required);
}

void Options::add_words(const std::string& name, std::vector<std::string>& words,
                        const std::string& help, Need need) {
  app_->add_option(name, words, help)->type_name("WORD")->required(need == Need::required);
}

void Options::add_bytes(const std::string& name, double& bytes, const std::string& help) {
  const auto set = [&bytes, name](const std::string& written) {
    const std::size_t end = std::min(written.find_first_not_of("0123456789.+e"), written.size());
    const std::string unit = CLI::detail::to_lower(CLI::detail::trim_copy(written.substr(end)));
    std::map<std::string, double> units{{"", 1}, {"b", 1}};
    for (int power = 1; power <= 4; ++power) {
      const std::string prefix(1, " kmgt"[power]);
      units[prefix] = units[prefix + "ib"] = std::pow(1024, power);
      units[prefix + "b"] = std::pow(1000, power);
    }
    bytes = parsed<double>(written.substr(0, end)).value_or(0) * units[unit];
    if (!(bytes > 0)) throw UsageError(name, ": '", written, "' is not an amount such as 8GiB");
  };
  app_->add_option_function<std::string>(name, set, help)->type_name("BYTES");
}

void Options::add_duration(const std::string& name, std::optional<double>& seconds,
                           const std::string& help) {
  const auto set = [&seconds, name](const std::string& written) {
    const std::vector<std::string> parts = CLI::detail::split(written + ":", ':');
    seconds = 0;
    for (const std::string& part : parts) {
      const double number = parsed<double>(part).value_or(-1);
      if (!(number >= 0) || (parts.size() != 1 && parts.size() != 3)) {
        throw UsageError(name, ": '", written, "' is neither seconds nor a time such as 11:30:00");
      }
      *seconds = 60 * *seconds + number;
    }
  };
  app_->add_option_function<std::string>(name, set, help)->type_name("TIME");
}

void Options::add_extents(const std::string& name, std::vector<int>& extents,
                          const std::string& help, Need need) {
  const auto set = [&extents, name](const std::string& written) {
    extents = parse_extents(written, name);
  };
  app_->add_option_function<std::string>(name, set, help)
      ->type_name("EXTENTS")
      ->required(need == Need::required);
}

void Options::add_choice(const std::string& name, std::string& value,
                         const std::vector<std::string>& choices, const std::string& help,
                         Need need) {
  app_->add_option(name, value, help)
      ->transform(CLI::IsMember(choices, CLI::ignore_case))
      ->required(need == Need::required);
}

void Options::parse() {
  try {
    std::vector<std::string> reversed(arguments_.rbegin(), arguments_.rend());
    app_->parse(reversed);
  } catch (const CLI::CallForHelp&) {
    throw Help{app_->help()};
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what(), "; see ", app_->get_name(), " --help");
  }
}

}  // namespace latke::app

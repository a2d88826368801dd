// The command line and option files. This hides the parsers, which are slow to compile and which
// GPU compilers need not see.
#pragma once

#include <latke/core/error.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace latke::app {

/// A wrong call, which every rank finds alike.
class UsageError : public Error {
  using Error::Error;
};

/// Thrown instead of running.
struct Help {
  std::string text;
};

enum class Need { optional, required };

class Options {
 public:
  /// Adds --help and --config.
  Options(const std::string& program, const std::string& purpose,
          std::vector<std::string> arguments);

  /// A name without dashes is positional. `T` is std::string or a vector of them, std::uint64_t or
  /// an optional double; a bool makes a flag.
  template <class T>
  void add(const std::string& name, T& value, const std::string& help, Need need = Need::optional);

  void add_count(const std::string& name, std::optional<int>& count, int least,
                 const std::string& help, Need need = Need::optional);

  /// One or more words after the option, which may also be repeated. In an option file, a list of
  /// numbers is one word with commas.
  void add_words(const std::string& name, std::vector<std::string>& words, const std::string& help,
                 Need need = Need::optional);

  /// For an amount such as 8GiB or 500MB.
  void add_bytes(const std::string& name, double& bytes, const std::string& help);

  /// For seconds, or a time such as 11:30:00.
  void add_duration(const std::string& name, std::optional<double>& seconds,
                    const std::string& help);

  /// For a list of extents such as 8x8x8x16.
  void add_extents(const std::string& name, std::vector<int>& extents, const std::string& help,
                   Need need = Need::optional);

  void add_choice(const std::string& name, std::string& value,
                  const std::vector<std::string>& choices, const std::string& help,
                  Need need = Need::optional);

  /// Fills the values, or throws UsageError or Help.
  void parse();

  /// The call, for a file's history.
  const std::string& call() const { return call_; }

 private:
  std::shared_ptr<CLI::App> app_;
  std::vector<std::string> arguments_;
  std::string call_;
};

/// Reads a finite number, or throws a UsageError that names `option`.
double parse_number(const std::string& digits, const std::string& option);

/// The parts between commas or spaces.
std::vector<std::string> split_list(std::string list);

}  // namespace latke::app

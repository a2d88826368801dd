// The subcommands, and the groups of options that they share.
#pragma once

#include "program.hpp"

#include <latke/io/files.hpp>
#include <latke/kernels/gauge/action.hpp>

namespace latke::app {

void create(Options& options);
void flow(Options& options);
void info(Options& options);
void measure(Options& options);
void stats(Options& options);

/// Each group adds its options when it is made, and is read after `Options::parse`.
class CommonOptions {
 public:
  explicit CommonOptions(Options& options);

  Printer printer() const { return {json_, is_first_rank()}; }
  Geometry geometry(const std::vector<int>& extents) const;

 private:
  bool json_ = false;
  std::vector<int> ranks_;
};

class ActionOptions {
 public:
  explicit ActionOptions(Options& options);

  Action action() const;
  bool given() const { return !name_.empty() || !loops_.empty(); }

 private:
  std::string name_;
  std::vector<std::string> loops_;
};

struct InputOptions : LoadOptions {
  explicit InputOptions(Options& options);

  /// The lattice of each file. All are looked at before any work starts.
  std::vector<std::vector<int>> gauge_lattices(const std::vector<std::string>& files) const;
};

struct OutputOptions : SaveOptions {
  explicit OutputOptions(Options& options);

  void check(const std::string& path) const;
};

}  // namespace latke::app

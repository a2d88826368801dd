// The subcommands, and the groups of options that they share.
#pragma once

#include "program.hpp"

#include <latke/io/files.hpp>
#include <latke/kernels/gauge/action.hpp>

#include <format>

namespace latke::app {

void contract(Options& options);
void convert(Options& options);
void create(Options& options);
void flow(Options& options);
void hmc(Options& options);
void info(Options& options);
void measure(Options& options);
void stats(Options& options);

/// Each group adds its options when it is made, and is read after `Options::parse`.
class CommonOptions {
 public:
  explicit CommonOptions(Options& options);

  Printer printer() const { return {json_, is_first_rank()}; }
  Geometry geometry(const std::vector<int>& extents) const;

  /// A field for a file to be loaded into. The file is named if its lattice is refused.
  AnyField field_for(const std::string& file, const FileInfo& found, const SiteFormat& site) const;

  template <class Links>
  Links links_for(const std::string& file, const FileInfo& found) const {
    return Links(field_for(file, found, SiteTraits<typename Links::SiteType>::format()));
  }

 private:
  void check_ranks(const std::vector<int>& extents) const;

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
  explicit InputOptions(Options& options, Need lattice_need = Need::optional);

  /// All files are looked at before any work starts.
  std::vector<FileInfo> gauge_files(const std::vector<std::string>& files) const;

  /// Says so if the links had to be projected.
  template <class Real>
  void load_su3(Su3Field<Real>& links, const std::string& file, Printer& printer) const {
    if (const double defect = load(links, file, *this); defect > 0) {
      printer.message(text(file, ": projected the links to SU(3); they were off by up to ",
                           std::format("{:.2}", defect)));
    }
  }
};

struct OutputOptions : SaveOptions {
  explicit OutputOptions(Options& options);

  void check(const std::string& path) const { check_target(path, MPI_COMM_WORLD, *this); }
};

}  // namespace latke::app

// The folder of a Markov chain. One rank alone keeps it.
//
// The history is on disk before the checkpoint that it leads to, so it is never shorter than the
// last one. Trajectories after that checkpoint are run again, and give the same lines.
#pragma once

#include "printer.hpp"

#include <latke/io/detail/raw_file.hpp>

#include <filesystem>

namespace latke::app {

struct ChainHistory {
  std::vector<double> delta_h;
  std::vector<double> accepted;
  std::vector<double> plaquette;
};

std::string checkpoint_path(const std::string& folder, int trajectory);

/// Throws, naming the option, if a chain that was started with `stored` is now given `wanted`.
/// Both are JSON objects with a key for each parameter.
void require_same_chain(const std::string& stored, const std::string& wanted);

/// A whole number in such an object.
std::optional<int> chain_parameter(const std::string& stored, const std::string& option);

class ChainFolder {
 public:
  /// Holds the folder against other runs, if it has a history. Nothing changes until `begin`.
  explicit ChainFolder(std::filesystem::path folder);

  /// The trajectory of the last checkpoint, or 0.
  int last_checkpoint() const { return last_checkpoint_; }

  /// Those of a chain that has a history but no checkpoint. Empty for a new chain.
  std::string early_parameters() const;

  /// Reads the history up to the last checkpoint.
  void read_history();

  /// Makes the folder if need be, and drops what an ended run left after its last checkpoint.
  void begin(const std::string& parameters);

  void append(const Record& line);
  void sync() const;

  const ChainHistory& history() const { return history_; }
  /// False on a file system without locks.
  bool locked() const { return locked_; }

 private:
  void hold();
  void remember(const std::string& line);
  std::string history_path() const { return folder_ / "history.jsonl"; }
  std::string parameters_path() const { return folder_ / "chain.json"; }

  std::filesystem::path folder_;
  std::optional<detail::RawFile> file_;
  bool locked_ = true;
  int last_checkpoint_ = 0;
  std::int64_t history_bytes_ = 0;
  ChainHistory history_;
};

}  // namespace latke::app

#include "chain_folder.hpp"

#include <latke/io/detail/header_text.hpp>

#include <nlohmann/json.hpp>

#include <unistd.h>

#include <fstream>
#include <thread>

namespace latke::app {
namespace {

namespace fs = std::filesystem;
using detail::RawFile;
using nlohmann::json;

constexpr std::int64_t max_parameter_bytes = 1 << 16;

json parse_object(const std::string& written) {
  // Nothing here is nested, and the library prints and compares by recursion.
  const bool shallow =
      std::ranges::count(written, '[') < 1000 && std::ranges::count(written, '{') < 1000;
  json object = shallow ? json::parse(written, nullptr, false) : json();
  return object.is_object() ? object : json::object();
}

std::string spelled_option(const json& value) {
  return detail::printable(value.is_string() ? value.get<std::string>() : value.dump(), 200);
}

double history_number(const json& line, const char* key) {
  const json value = line.value(key, json());
  if (value.is_number()) return value.get<double>();
  if (value.is_boolean()) return value.get<bool>() ? 1 : 0;
  return detail::header_number<double>(key, spelled_option(value));
}

/// 0 unless it is a checkpoint's name.
int trajectory_in(const std::string& name) {
  const int number =
      detail::parsed<int>(fs::path(name).stem().extension().string().erase(0, 1)).value_or(0);
  return number > 0 && name == checkpoint_path("", number) ? number : 0;
}

}  // namespace

std::string checkpoint_path(const std::string& folder, int trajectory) {
  return fs::path(folder) / text("config.", trajectory, ".h5");
}

void require_same_chain(const std::string& stored, const std::string& wanted) {
  const json before = parse_object(stored);
  const auto now = nlohmann::ordered_json::parse(wanted);
  for (const auto& [option, value] : now.items()) {
    if (!before.contains(option)) throw Error("its record of the chain's parameters is damaged");
    if (before[option] == json(value)) continue;
    throw Error("its chain has other parameters: it was started with the ", option, ' ',
                spelled_option(before[option]), ", not ", spelled_option(value),
                "; give the same ones, or another --out");
  }
}

std::optional<int> chain_parameter(const std::string& stored, const std::string& option) {
  return detail::parsed<int>(parse_object(stored).value(option, json()).dump());
}

ChainFolder::ChainFolder(fs::path folder) : folder_(std::move(folder)) {
  if (!fs::exists(folder_)) return;
  if (!fs::is_directory(folder_)) throw Error(folder_.string(), ": it is not a folder");
  if (fs::exists(history_path())) hold();
  for (const auto& entry : fs::directory_iterator(folder_)) {
    last_checkpoint_ = std::max(last_checkpoint_, trajectory_in(entry.path().filename()));
  }
}

void ChainFolder::hold() {
  naming(history_path(), [&] { file_.emplace(history_path(), RawFile::Mode::create); });
  // A run that was just killed holds its lock for a moment longer.
  RawFile::Lock lock = file_->try_lock();
  for (int tries = 0; tries < 10 && lock == RawFile::Lock::held_elsewhere; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    lock = file_->try_lock();
  }
  if (lock == RawFile::Lock::held_elsewhere) {
    throw Error(folder_.string(), ": it is in use: another run holds its lock");
  }
  locked_ = lock == RawFile::Lock::taken;
}

std::string ChainFolder::early_parameters() const {
  if (!file_ || fs::is_empty(history_path())) return {};
  if (!fs::exists(parameters_path())) {
    throw Error(history_path(), ": it exists, with no checkpoint or chain.json to tell its chain");
  }
  return naming(parameters_path(),
                [&] { return RawFile(parameters_path()).bytes_at(0, max_parameter_bytes) + '\n'; });
}

void ChainFolder::remember(const std::string& line) {
  const json entry = parse_object(line);
  const std::size_t number = history_.plaquette.size() + 1;
  if (entry.value("trajectory", json()) != number) throw Error("it is not trajectory ", number);
  history_.delta_h.push_back(history_number(entry, "delta_h"));
  history_.accepted.push_back(history_number(entry, "accepted"));
  history_.plaquette.push_back(history_number(entry, "plaquette"));
  history_bytes_ += std::ssize(line) + 1;
}

void ChainFolder::read_history() {
  std::ifstream lines(history_path());
  std::array<char, 1 << 12> line{};
  for (int number = 1; number <= last_checkpoint_; ++number) {
    if (!lines.getline(line.data(), line.size())) {
      throw Error(history_path(), ": it is damaged: it lacks trajectory ", number, ", though ",
                  checkpoint_path("", last_checkpoint_), " exists");
    }
    naming(text(history_path(), ": line ", number, " is damaged"), [&] {
      remember({line.data(), static_cast<std::size_t>(lines.gcount() - (lines.eof() ? 0 : 1))});
    });
  }
}

void ChainFolder::begin(const std::string& parameters) {
  if (!file_) {
    detail::make_folder(folder_);
    hold();
    if (!fs::is_empty(history_path()))
      throw Error(folder_.string(), ": another run has just used it");
  }
  for (const auto& entry : fs::directory_iterator(folder_)) {
    const fs::path name = entry.path().filename();
    const std::string whole = name.stem().stem();
    const bool own = trajectory_in(whole) > 0 || whole == fs::path(parameters_path()).filename();
    if (own && name.extension() == detail::PartialFile::suffix) fs::remove(entry.path());
  }
  naming(parameters_path(), [&] {
    const detail::PartialFile partial(parameters_path(), getpid());
    RawFile(partial.path(), RawFile::Mode::create).write(0, parameters + '\n');
    partial.publish();
  });
  naming(history_path(), [&] {
    file_->resize(history_bytes_);
    // An editor may have dropped the last line's end.
    if (history_bytes_ > 0) file_->write(history_bytes_ - 1, "\n");
  });
}

void ChainFolder::append(const Record& line) {
  const std::string written = to_json_line(line);
  naming(history_path(), [&] {
    try {
      file_->write(history_bytes_, written + '\n');
    } catch (const Error&) {
      file_->resize(history_bytes_);
      throw;
    }
  });
  remember(written);
}

void ChainFolder::sync() const {
  naming(history_path(), [&] { file_->sync(); });
}

}  // namespace latke::app

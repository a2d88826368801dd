// Files as bytes. Nothing here is collective.
#pragma once

#include <cstdint>
#include <string>

namespace latke::detail {

/// A regular file, open at any offset.
class RawFile {
 public:
  /// `create` is `update` for a file that may not exist yet.
  enum class Mode { read, update, create };

  explicit RawFile(const std::string& path, Mode mode = Mode::read);
  ~RawFile();
  RawFile(const RawFile&) = delete;
  RawFile& operator=(const RawFile&) = delete;

  /// When it was opened.
  std::int64_t size() const { return size_; }
  void read(std::int64_t offset, std::int64_t bytes, void* to) const;
  /// So many bytes, or as many as there are.
  std::string bytes_at(std::int64_t offset, std::int64_t bytes) const;

  void write(std::int64_t offset, std::int64_t bytes, const void* from) const;
  void write(std::int64_t offset, const std::string& bytes) const;
  void resize(std::int64_t bytes) const;
  /// Takes the disk space now, so that a full disk is found before a library writes into it.
  void reserve(std::int64_t bytes) const;
  void sync() const;

  enum class Lock { taken, held_elsewhere, unsupported };
  /// Until the file is closed or the process ends, however it ends.
  Lock try_lock() const;

 private:
  int descriptor_;
  std::int64_t size_ = 0;
};

/// With its parents, unless it exists.
void make_folder(const std::string& path);

/// A file that is written under another name, so that it appears whole or not at all.
class PartialFile {
 public:
  static constexpr const char* suffix = ".partial";

  /// Ranks that write together give one `process`, and one of them is the owner.
  PartialFile(const std::string& path, int process, bool owner = true);
  /// The owner removes what was not published.
  ~PartialFile();
  PartialFile(const PartialFile&) = delete;
  PartialFile& operator=(const PartialFile&) = delete;

  const std::string& path() const { return partial_; }

  /// For the owner. After a crash there is the old file or the new one.
  void publish() const;

 private:
  std::string final_;
  std::string partial_;
  bool owner_;
};

}  // namespace latke::detail

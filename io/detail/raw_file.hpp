#pragma once

#include <cstdint>
#include <string>

namespace latke::detail {

/// A regular file, open for reading at any offset.
class RawFile {
 public:
  explicit RawFile(const std::string& path);
  ~RawFile();
  RawFile(const RawFile&) = delete;
  RawFile& operator=(const RawFile&) = delete;

  std::int64_t size() const { return size_; }
  void read(std::int64_t offset, std::int64_t bytes, void* to) const;
  /// The first bytes, or the whole of a shorter file.
  std::string head(std::int64_t bytes) const;

 private:
  int descriptor_;
  std::int64_t size_ = 0;
};

/// Takes the disk space now, so that a full disk is found before a library writes into it.
void reserve_disk_space(const std::string& path, std::int64_t bytes);

void sync_to_disk(const std::string& path);

/// Puts a finished file in its place, so that a crash leaves the old file or the new one.
void publish(const std::string& finished, const std::string& path);

}  // namespace latke::detail

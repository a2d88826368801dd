#include <latke/io/detail/raw_file.hpp>

#include <latke/core/error.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

namespace latke::detail {
namespace {

[[noreturn]] void fail(const char* attempt, int code) {
  throw Error("cannot ", attempt, ": ", std::strerror(code));
}

/// Opens the file, calls `use` on it and closes it. Returns the first error's code, or 0.
template <class Use>
int with_open(const std::string& path, int flags, const Use& use) {
  const int descriptor = open(path.c_str(), flags | O_CLOEXEC, 0666);
  if (descriptor < 0) return errno;
  const int code = use(descriptor) == 0 ? 0 : errno;
  return close(descriptor) == 0 || code != 0 ? code : errno;
}

}  // namespace

// Without O_NONBLOCK, opening a pipe would wait for its writer.
RawFile::RawFile(const std::string& path)
    : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) fail("open it", errno);
  struct stat status {};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    throw Error("it is not a regular file");
  }
  size_ = status.st_size;
}

RawFile::~RawFile() { close(descriptor_); }

void RawFile::read(std::int64_t offset, std::int64_t bytes, void* to) const {
  for (std::int64_t done = 0; done < bytes;) {
    const ssize_t got =
        pread(descriptor_, static_cast<char*>(to) + done, bytes - done, offset + done);
    if (got == 0) throw Error("it is truncated: it ends at byte ", offset + done);
    if (got < 0 && errno != EINTR) fail("read it", errno);
    if (got > 0) done += got;
  }
}

std::string RawFile::head(std::int64_t bytes) const {
  std::string start(std::min(bytes, size_), '\0');
  read(0, std::ssize(start), start.data());
  return start;
}

void reserve_disk_space(const std::string& path, std::int64_t bytes) {
  const int code = with_open(path, O_WRONLY | O_CREAT, [&](int descriptor) {
    return fallocate(descriptor, FALLOC_FL_KEEP_SIZE, 0, bytes);
  });
  if (code != 0 && code != EOPNOTSUPP) fail("write it", code);
}

void sync_to_disk(const std::string& path) {
  if (const int code = with_open(path, O_WRONLY, fsync); code != 0) fail("write it", code);
}

void publish(const std::string& finished, const std::string& path) {
  sync_to_disk(finished);
  if (rename(finished.c_str(), path.c_str()) != 0) fail("write it", errno);
  // Some file systems cannot sync a folder, and the file is whole either way.
  with_open(std::filesystem::absolute(path).parent_path(), O_RDONLY, fsync);
}

}  // namespace latke::detail

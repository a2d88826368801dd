#include <latke/io/detail/raw_file.hpp>

#include <latke/core/error.hpp>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

namespace latke::detail {
namespace {

[[noreturn]] void fail(const char* attempt, int code = errno) {
  throw Error("cannot ", attempt, ": ", std::strerror(code));
}

}  // namespace

// Without O_NONBLOCK, opening a pipe would wait for its other end.
RawFile::RawFile(const std::string& path, Mode mode)
    : descriptor_(open(path.c_str(),
                       (mode == Mode::read ? O_RDONLY : O_RDWR) |
                           (mode == Mode::create ? O_CREAT : 0) | O_CLOEXEC | O_NONBLOCK,
                       0666)) {
  if (descriptor_ < 0) fail(mode == Mode::read ? "open it" : "write it");
  struct stat status{};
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
    if (got < 0 && errno != EINTR) fail("read it");
    if (got > 0) done += got;
  }
}

std::string RawFile::bytes_at(std::int64_t offset, std::int64_t bytes) const {
  std::string found(std::clamp<std::int64_t>(size_ - offset, 0, bytes), '\0');
  read(offset, std::ssize(found), found.data());
  return found;
}

void RawFile::write(std::int64_t offset, std::int64_t bytes, const void* from) const {
  for (std::int64_t done = 0; done < bytes;) {
    const ssize_t put =
        pwrite(descriptor_, static_cast<const char*>(from) + done, bytes - done, offset + done);
    if (put < 0 && errno != EINTR) fail("write it");
    if (put > 0) done += put;
  }
}

void RawFile::write(std::int64_t offset, const std::string& bytes) const {
  write(offset, std::ssize(bytes), bytes.data());
}

void RawFile::resize(std::int64_t bytes) const {
  if (ftruncate(descriptor_, bytes) != 0) fail("write it");
}

void RawFile::reserve(std::int64_t bytes) const {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && static_cast<rlim_t>(bytes) > limit.rlim_cur) {
    fail("write it", EFBIG);
  }
  while (fallocate(descriptor_, FALLOC_FL_KEEP_SIZE, 0, bytes) != 0 && errno != EOPNOTSUPP) {
    if (errno != EINTR) fail("write it");
  }
}

void RawFile::sync() const {
  if (fsync(descriptor_) != 0) fail("write it");
}

RawFile::Lock RawFile::try_lock() const {
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return Lock::taken;
  return errno == EWOULDBLOCK ? Lock::held_elsewhere : Lock::unsupported;
}

void make_folder(const std::string& path) {
  std::error_code failure;
  std::filesystem::create_directories(path, failure);
  if (failure) throw Error(path, ": cannot make this folder: ", failure.message());
}

PartialFile::PartialFile(const std::string& path, int process, bool owner)
    : final_(path), partial_(text(path, '.', process, suffix)), owner_(owner) {
  // A killed run with the same process number may have left one.
  if (owner_) unlink(partial_.c_str());
}

PartialFile::~PartialFile() {
  if (owner_) unlink(partial_.c_str());
}

void PartialFile::publish() const {
  RawFile(partial_, RawFile::Mode::update).sync();
  if (rename(partial_.c_str(), final_.c_str()) != 0) fail("write it");
  // Some file systems cannot sync a folder, and the file is whole either way.
  const int folder =
      open(std::filesystem::absolute(final_).parent_path().c_str(), O_RDONLY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

}  // namespace latke::detail

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <random>
#include <system_error>
#include <utility>

#include "gramian/error.h"
#include "gramian/front/files.h"
#include "io/stream/deferred_termination.h"

namespace gramian {
namespace {

namespace fs = std::filesystem;

constexpr mode_t new_file_mode = 0666;
constexpr int max_links = 40;

[[noreturn]] void cannot_write(std::string_view name, int error) {
  throw FileError(fmt::format("cannot write {}: {}", name, std::generic_category().message(error)));
}

void write_all(int descriptor, std::string_view text, std::string_view name) {
  while (!text.empty()) {
    const ssize_t count = ::write(descriptor, text.data(), text.size());
    if (count >= 0) {
      text.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      cannot_write(name, errno);
    }
  }
}

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

/// Whether the path stands for a file that is open already, as /dev/fd/1 does.
bool names_descriptor(const fs::path& path) {
  std::error_code ignored;
  const std::string folder = fs::canonical(folder_of(path), ignored).string();
  return folder == "/dev/fd" || (folder.starts_with("/proc/") && folder.ends_with("/fd"));
}

/// The regular file, present or to be made, that `path` leads to; empty if it leads elsewhere.
/// Throws if it cannot be written.
fs::path file_to_replace(const fs::path& path) {
  const auto require = [&path](const fs::path& what, int permissions) {
    if (::access(what.c_str(), permissions) != 0) cannot_write(path.string(), errno);
  };
  if (path.empty()) cannot_write("a file without a name", ENOENT);
  std::error_code error;
  fs::path target = path;
  for (int links = 0; !names_descriptor(target); ++links) {
    const fs::file_status status = fs::symlink_status(target, error);
    if (fs::is_symlink(status)) {
      if (links == max_links) cannot_write(path.string(), ELOOP);
      target = target.parent_path() / fs::read_symlink(target, error);
      continue;
    }
    if (fs::is_directory(status)) cannot_write(path.string(), EISDIR);
    if (fs::exists(status)) {
      require(target, W_OK);
      if (!fs::is_regular_file(status)) break;
    } else if (error.value() != ENOENT) {
      cannot_write(path.string(), error.value());
    }
    require(folder_of(target), W_OK | X_OK);
    return target;
  }
  return {};
}

int open_directly(const fs::path& path) {
  struct stat file = {};
  struct stat output = {};
  // Opened anew, a redirected standard output would be truncated and then written twice over.
  if (::stat(path.c_str(), &file) == 0 && ::fstat(STDOUT_FILENO, &output) == 0 &&
      file.st_dev == output.st_dev && file.st_ino == output.st_ino) {
    return ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  }
  return ::open(path.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC);
}

std::string path_of(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

/// A file in `folder` that has no name yet, or -1 where there can be none, as on NFS and FAT.
int open_unnamed(const fs::path& folder) {
  const int descriptor = ::open(folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, new_file_mode);
  if (descriptor < 0 || ::access(path_of(descriptor).c_str(), F_OK) == 0) return descriptor;
  // Without /proc it could never be given a name.
  ::close(descriptor);
  return -1;
}

/// Waits until the disk has the file. Returns the error, or 0 if there is none or if the file
/// system cannot sync.
int sync_to_disk(int descriptor) {
  while (::fsync(descriptor) != 0) {
    if (errno != EINTR) return errno == EINVAL || errno == ENOTSUP || errno == ENOSYS ? 0 : errno;
  }
  return 0;
}

/// Makes a rename survive a power cut. A folder that cannot be read cannot be synced.
void sync_folder(const fs::path& folder, std::string_view name) {
  const int descriptor = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  const int error = sync_to_disk(descriptor);
  ::close(descriptor);
  if (error == 0) return;
  throw FileError(fmt::format("{} was written, but its folder cannot be synced: {}", name,
                              std::generic_category().message(error)));
}

}  // namespace

template <class Create>
void AtomicFile::name_temporary(Create create) {
  fs::path name =
      folder_of(target_) / fmt::format(".gramian-{}-{:08x}", ::getpid(), std::random_device()());
  deferral_ = std::make_unique<DeferredTermination>();
  if (!create(name.c_str())) cannot_write(name_, errno);
  temporary_ = std::move(name);
}

AtomicFile::AtomicFile(const fs::path& path)
    : name_(path.string()), target_(file_to_replace(path)) {
  if (target_.empty()) {
    descriptor_ = open_directly(path);
    if (descriptor_ < 0) cannot_write(name_, errno);
    return;
  }
  descriptor_ = open_unnamed(folder_of(target_));
  if (descriptor_ < 0) {
    name_temporary([this](const char* name) {
      descriptor_ = ::open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, new_file_mode);
      return descriptor_ >= 0;
    });
  }
  struct stat old = {};
  if (::stat(target_.c_str(), &old) == 0) {
    ::fchmod(descriptor_, old.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
  }
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

fs::path AtomicFile::check_writable(const fs::path& path) {
  const fs::path target = file_to_replace(path);
  return target.empty() ? path : target;
}

void AtomicFile::write(std::string_view text) {
  if (deferral_ && DeferredTermination::is_pending()) cannot_write(name_, EINTR);
  write_all(descriptor_, text, name_);
}

void AtomicFile::prepare() {
  if (descriptor_ < 0) return;
  const auto close_file = [this] {
    if (::close(std::exchange(descriptor_, -1)) != 0) cannot_write(name_, errno);
  };
  if (target_.empty()) return close_file();
  if (const int error = sync_to_disk(descriptor_)) cannot_write(name_, error);
  if (temporary_.empty()) {
    // A link cannot replace a file, so the target's own name will not do.
    name_temporary([source = path_of(descriptor_)](const char* name) {
      return ::linkat(AT_FDCWD, source.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    });
  }
  close_file();
}

void AtomicFile::commit() {
  prepare();
  if (target_.empty()) return;
  if (::rename(temporary_.c_str(), target_.c_str()) != 0) cannot_write(name_, errno);
  temporary_.clear();
  deferral_.reset();
  sync_folder(folder_of(target_), name_);
}

void write_standard_output(std::string_view text) {
  write_all(STDOUT_FILENO, text, "the standard output");
}

}  // namespace gramian

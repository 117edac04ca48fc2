#include "os/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <string>
#include <system_error>

namespace gramian::os {
namespace {

namespace fs = std::filesystem;

constexpr mode_t new_file_mode = 0666;
constexpr int max_links = 40;

int checked(int result) {
  if (result < 0) fail(errno);
  return result;
}

/// Whether the path stands for a file that is open already, as /dev/fd/1 does.
bool names_descriptor(const fs::path& path) {
  std::error_code ignored;
  const std::string folder = fs::canonical(folder_of(path), ignored).string();
  return folder == "/dev/fd" || (folder.starts_with("/proc/") && folder.ends_with("/fd"));
}

std::string path_of(int descriptor) { return "/proc/self/fd/" + std::to_string(descriptor); }

}  // namespace

std::optional<FileIdentity> identity_of(const fs::path& path) {
  struct stat file = {};
  const std::optional<int> stream = stream_named(path);
  if ((stream ? ::fstat(*stream, &file) : ::stat(path.c_str(), &file)) != 0) return std::nullopt;
  FileIdentity identity = {static_cast<std::uint64_t>(file.st_dev), file.st_ino};
  if (S_ISREG(file.st_mode)) identity.kind = FileIdentity::Kind::regular;
  if (S_ISCHR(file.st_mode)) identity.kind = FileIdentity::Kind::device;
  return identity;
}

int open_to_read(const fs::path& path) {
  return checked(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

fs::path file_to_replace(const fs::path& path) {
  std::error_code error;
  fs::path target = path;
  for (int links = 0; !names_descriptor(target); ++links) {
    const fs::file_status status = fs::symlink_status(target, error);
    if (fs::is_symlink(status)) {
      if (links == max_links) fail(ELOOP);
      target = target.parent_path() / fs::read_symlink(target, error);
      continue;
    }
    if (fs::is_directory(status)) fail(EISDIR);
    if (fs::exists(status)) {
      checked(::access(target.c_str(), W_OK));
      if (!fs::is_regular_file(status)) break;
    } else if (error.value() != ENOENT) {
      fail(error.value());
    }
    checked(::access(folder_of(target).c_str(), W_OK | X_OK));
    return target;
  }
  return {};
}

int open_in_place(const fs::path& path) {
  // Opened anew, a redirected standard output would be truncated and then written twice over.
  if (const auto file = identity_of(path); file && file == identity_of("/dev/stdout")) {
    return checked(::fcntl(standard_output, F_DUPFD_CLOEXEC, 0));
  }
  return checked(::open(path.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
}

int create_file(const fs::path& path) {
  return checked(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, new_file_mode));
}

std::optional<int> create_unnamed_file([[maybe_unused]] const fs::path& folder) {
#ifdef O_TMPFILE
  const int descriptor = ::open(folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, new_file_mode);
  if (descriptor < 0) return std::nullopt;
  if (::access(path_of(descriptor).c_str(), F_OK) == 0) return descriptor;
  // Without /proc it could never be given a name.
  ::close(descriptor);
#endif
  return std::nullopt;
}

void give_name(int unnamed_file, const fs::path& path) {
  const std::string source = path_of(unnamed_file);
  checked(::linkat(AT_FDCWD, source.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW));
}

void copy_permissions(const fs::path& original, int descriptor) {
  struct stat file = {};
  if (::stat(original.c_str(), &file) != 0) return;
  ::fchmod(descriptor, file.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
}

void write_all(int descriptor, std::string_view text) {
  // macOS refuses a write of 2 GiB or more.
  constexpr std::size_t most_at_once = std::size_t{1} << 30;
  while (!text.empty()) {
    const ssize_t count = ::write(descriptor, text.data(), text.substr(0, most_at_once).size());
    if (count >= 0) {
      text.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      fail(errno);
    }
  }
}

void sync_file(int descriptor) {
#ifdef F_FULLFSYNC
  // On macOS, fsync() alone leaves the bytes in the disk's own cache.
  if (::fcntl(descriptor, F_FULLFSYNC) == 0) return;
#endif
  while (::fsync(descriptor) != 0) {
    if (errno == EINVAL || errno == ENOTSUP || errno == ENOSYS) return;
    if (errno != EINTR) fail(errno);
  }
}

void close_file(int descriptor) { checked(::close(descriptor)); }

void abandon_file(int descriptor) { ::close(descriptor); }

void replace_file(const fs::path& source, const fs::path& target) {
  checked(::rename(source.c_str(), target.c_str()));
}

void sync_folder(const fs::path& folder) {
  const int descriptor = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  // A folder that cannot be read cannot be synced.
  if (descriptor < 0) return;
  try {
    sync_file(descriptor);
  } catch (const Failure&) {
    abandon_file(descriptor);
    throw;
  }
  abandon_file(descriptor);
}

}  // namespace gramian::os

// Files by descriptor. A function that cannot do its job throws Failure.
#ifndef GRAMIAN_OS_FILES_H
#define GRAMIAN_OS_FILES_H

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

#include "gramian/error.h"

namespace gramian::os {

constexpr int standard_input = 0;
constexpr int standard_output = 1;
constexpr int standard_error = 2;

/// A call to the system failed. The message is only the cause, so the caller adds the file's name.
class Failure : public Error {
 public:
  using Error::Error;
};

/// Throws the Failure for a value of errno.
[[noreturn]] void fail(int error);

/// The standard stream that a path such as /dev/stdout stands for. These names work on every
/// system.
std::optional<int> stream_named(const std::filesystem::path& path);

/// The folder that holds `path`.
std::filesystem::path folder_of(const std::filesystem::path& path);

/// What tells a file from every other, whatever names it has.
struct FileIdentity {
  enum class Kind { regular, device, other };
  std::uint64_t disk = 0;
  std::uint64_t number = 0;
  Kind kind = Kind::other;

  bool operator==(const FileIdentity&) const = default;
};

/// Nothing if there is no such file.
std::optional<FileIdentity> identity_of(const std::filesystem::path& path);

int open_to_read(const std::filesystem::path& path);

/// The regular file, present or to be made, that `path` leads to. It is empty if the path leads
/// elsewhere, such as to a device. Fails if it cannot be written.
std::filesystem::path file_to_replace(const std::filesystem::path& path);

/// Opens for writing what cannot be replaced, such as a device or a pipe.
int open_in_place(const std::filesystem::path& path);

/// Fails if the file exists.
int create_file(const std::filesystem::path& path);

/// A file in `folder` that vanishes with the process unless it is given a name. Only Linux has such
/// files, and not on NFS or FAT.
std::optional<int> create_unnamed_file(const std::filesystem::path& folder);

void give_name(int unnamed_file, const std::filesystem::path& path);

/// Does nothing if `original` is absent, or if the file system has no permissions.
void copy_permissions(const std::filesystem::path& original, int descriptor);

/// Line ends are written as they are.
void write_all(int descriptor, std::string_view text);

/// Waits until the disk has the file, unless the file system cannot tell.
void sync_file(int descriptor);

/// Fails if an earlier write turns out to have failed.
void close_file(int descriptor);

/// Closes a file whose content no longer matters.
void abandon_file(int descriptor);

/// Renames in one step, so that `target` is always either the old file or the new one.
void replace_file(const std::filesystem::path& source, const std::filesystem::path& target);

/// Makes a renaming in `folder` survive a power cut.
void sync_folder(const std::filesystem::path& folder);

}  // namespace gramian::os

#endif

#include "os/files.h"

#include <fcntl.h>
#include <io.h>

#include <cerrno>
#include <memory>
#include <vector>

#include "os/windows/system.h"

namespace gramian::os {
namespace {

namespace fs = std::filesystem;

constexpr DWORD share_all = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

struct CloseFile {
  void operator()(HANDLE file) const { ::CloseHandle(file); }
};
using OpenFile = std::unique_ptr<void, CloseFile>;

OpenFile adopt(HANDLE file) { return OpenFile(file == INVALID_HANDLE_VALUE ? nullptr : file); }

/// Null on failure. FILE_FLAG_BACKUP_SEMANTICS lets this open a folder too.
OpenFile try_open(const fs::path& path, DWORD access, DWORD creation = OPEN_EXISTING) {
  return adopt(::CreateFileW(path.c_str(), access, share_all, nullptr, creation,
                             FILE_FLAG_BACKUP_SEMANTICS, nullptr));
}

OpenFile open_or_fail(const fs::path& path, DWORD access, DWORD creation = OPEN_EXISTING) {
  OpenFile file = try_open(path, access, creation);
  if (!file) fail_with_last_error();
  return file;
}

int descriptor_for(OpenFile file) {
  const int descriptor =
      ::_open_osfhandle(reinterpret_cast<std::intptr_t>(file.get()), _O_BINARY | _O_NOINHERIT);
  if (descriptor < 0) fail(errno);
  static_cast<void>(file.release());
  return descriptor;
}

int duplicate(int descriptor) {
  const int copy = ::_dup(descriptor);
  if (copy < 0) fail(errno);
  return copy;
}

/// NUL, CON and named pipes all have full names that start with \\.\ and no drive.
bool names_device(const fs::path& path) {
  // Not fs::absolute(), which would turn the two backslashes at the start into one.
  std::wstring full(::GetFullPathNameW(path.c_str(), 0, nullptr, nullptr), L'\0');
  full.resize(
      ::GetFullPathNameW(path.c_str(), static_cast<DWORD>(full.size()), full.data(), nullptr));
  return full.starts_with(LR"(\\.\)") && full.find(L':') == std::wstring::npos;
}

/// The path of an open file, with its links followed.
fs::path final_path(HANDLE file) {
  std::wstring path(::GetFinalPathNameByHandleW(file, nullptr, 0, 0), L'\0');
  path.resize(::GetFinalPathNameByHandleW(file, path.data(), static_cast<DWORD>(path.size()), 0));
  if (path.empty()) fail_with_last_error();
  return path;
}

std::optional<FileIdentity> identity_of_handle(HANDLE file) {
  switch (::GetFileType(file)) {
    case FILE_TYPE_CHAR:
      return FileIdentity{.kind = FileIdentity::Kind::device};
    case FILE_TYPE_PIPE:
      // A pipe has no number, so its handle stands for it.
      return FileIdentity{.number = reinterpret_cast<std::uintptr_t>(file)};
    default:
      break;
  }
  BY_HANDLE_FILE_INFORMATION facts = {};
  if (!::GetFileInformationByHandle(file, &facts)) return std::nullopt;
  const bool is_folder = (facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
  return FileIdentity{facts.dwVolumeSerialNumber,
                      std::uint64_t{facts.nFileIndexHigh} << 32 | facts.nFileIndexLow,
                      is_folder ? FileIdentity::Kind::other : FileIdentity::Kind::regular};
}

/// A console shows bytes in a code page of its own, so it is given UTF-16.
void write_to_console(HANDLE console, std::string_view text) {
  const std::wstring wide = to_utf16(text);
  for (std::wstring_view rest = wide; !rest.empty();) {
    DWORD count = 0;
    if (!::WriteConsoleW(console, rest.data(), static_cast<DWORD>(rest.size()), &count, nullptr)) {
      fail_with_last_error();
    }
    rest.remove_prefix(count);
  }
}

}  // namespace

std::optional<FileIdentity> identity_of(const fs::path& path) {
  if (const auto stream = stream_named(path)) return identity_of_handle(handle_of(*stream));
  // Opening a named pipe would use up its connection.
  if (names_device(path)) return FileIdentity{.kind = FileIdentity::Kind::device};
  const OpenFile file = try_open(path, 0);
  return file ? identity_of_handle(file.get()) : std::nullopt;
}

int open_to_read(const fs::path& path) {
  if (const auto stream = stream_named(path)) return duplicate(*stream);
  return descriptor_for(open_or_fail(path, GENERIC_READ));
}

fs::path file_to_replace(const fs::path& path) {
  if (stream_named(path) || names_device(path)) return {};
  fs::path target = path;
  const DWORD attributes = ::GetFileAttributesW(path.c_str());
  if (attributes == INVALID_FILE_ATTRIBUTES) {
    if (::GetLastError() != ERROR_FILE_NOT_FOUND) fail_with_last_error();
  } else {
    if ((attributes & FILE_ATTRIBUTE_DIRECTORY) != 0) fail(EISDIR);
    // This also finds a file that a spreadsheet holds open, before any work is spent on it.
    const OpenFile file = open_or_fail(path, GENERIC_WRITE | DELETE);
    if ((attributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0) target = final_path(file.get());
  }
  open_or_fail(folder_of(target), FILE_ADD_FILE);
  return target;
}

int open_in_place(const fs::path& path) {
  if (const auto stream = stream_named(path)) return duplicate(*stream);
  return descriptor_for(open_or_fail(path, GENERIC_WRITE));
}

int create_file(const fs::path& path) {
  return descriptor_for(open_or_fail(path, GENERIC_WRITE, CREATE_NEW));
}

std::optional<int> create_unnamed_file(const fs::path& /*folder*/) { return std::nullopt; }

void give_name(int /*unnamed_file*/, const fs::path& /*path*/) { fail(ENOSYS); }

void copy_permissions(const fs::path& original, int descriptor) {
  DWORD size = 0;
  ::GetFileSecurityW(original.c_str(), DACL_SECURITY_INFORMATION, nullptr, 0, &size);
  std::vector<std::byte> rules(size);
  if (!::GetFileSecurityW(original.c_str(), DACL_SECURITY_INFORMATION, rules.data(), size, &size)) {
    return;
  }
  if (const OpenFile file = adopt(::ReOpenFile(handle_of(descriptor), WRITE_DAC, share_all, 0))) {
    ::SetKernelObjectSecurity(file.get(), DACL_SECURITY_INFORMATION, rules.data());
  }
}

void write_all(int descriptor, std::string_view text) {
  constexpr std::size_t most_at_once = std::size_t{1} << 30;
  const HANDLE file = handle_of(descriptor);
  if (DWORD mode = 0; ::GetConsoleMode(file, &mode)) return write_to_console(file, text);
  while (!text.empty()) {
    const auto size = static_cast<DWORD>(text.substr(0, most_at_once).size());
    DWORD count = 0;
    if (!::WriteFile(file, text.data(), size, &count, nullptr)) fail_with_last_error();
    text.remove_prefix(count);
  }
}

void sync_file(int descriptor) {
  if (::FlushFileBuffers(handle_of(descriptor))) return;
  const DWORD error = ::GetLastError();
  if (error != ERROR_INVALID_FUNCTION && error != ERROR_NOT_SUPPORTED) fail_with_last_error();
}

void close_file(int descriptor) {
  if (::_close(descriptor) != 0) fail(errno);
}

void abandon_file(int descriptor) { ::_close(descriptor); }

void replace_file(const fs::path& source, const fs::path& target) {
  constexpr DWORD flags = MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH;
  // A virus scanner holds a new file open for a moment, during which it cannot be moved.
  constexpr int most_tries = 40;
  constexpr DWORD pause_in_milliseconds = 50;
  for (int tries = 1; !::MoveFileExW(source.c_str(), target.c_str(), flags); ++tries) {
    const DWORD error = ::GetLastError();
    const bool is_held = error == ERROR_ACCESS_DENIED || error == ERROR_SHARING_VIOLATION;
    if (!is_held || tries == most_tries) fail_with_last_error();
    ::Sleep(pause_in_milliseconds);
  }
}

// replace_file() has waited for the disk already.
void sync_folder(const fs::path& /*folder*/) {}

}  // namespace gramian::os

#include "os/windows/system.h"

#include <io.h>

#include <array>
#include <cerrno>

#include "os/files.h"

namespace gramian::os {

void fail_with_last_error() {
  const DWORD error = ::GetLastError();
  // The usual causes are put in the words that other systems use.
  switch (error) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
      fail(ENOENT);
    case ERROR_ACCESS_DENIED:
      fail(EACCES);
    case ERROR_DISK_FULL:
      fail(ENOSPC);
    case ERROR_BROKEN_PIPE:
    case ERROR_NO_DATA:
      fail(EPIPE);
    case ERROR_SHARING_VIOLATION:
      throw Failure("Another program has the file open");
    default:
      break;
  }
  std::array<wchar_t, 512> buffer = {};
  const DWORD size = ::FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS,
                                      nullptr, error, 0, buffer.data(), buffer.size(), nullptr);
  std::string message = to_utf8({buffer.data(), size});
  message.erase(message.find_last_not_of(".\r\n") + 1);
  throw Failure(message.empty() ? "Windows error " + std::to_string(error) : message);
}

HANDLE handle_of(int descriptor) { return reinterpret_cast<HANDLE>(::_get_osfhandle(descriptor)); }

std::wstring to_utf16(std::string_view text) {
  const auto size = static_cast<int>(text.size());
  std::wstring wide(text.size(), L'\0');
  wide.resize(::MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size));
  return wide;
}

std::string to_utf8(std::wstring_view text) {
  const auto size = static_cast<int>(text.size());
  std::string bytes(3 * text.size(), '\0');
  bytes.resize(::WideCharToMultiByte(CP_UTF8, 0, text.data(), size, bytes.data(), 3 * size, nullptr,
                                     nullptr));
  return bytes;
}

}  // namespace gramian::os

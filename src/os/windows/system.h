// What the files of this folder share.
#ifndef GRAMIAN_OS_WINDOWS_SYSTEM_H
#define GRAMIAN_OS_WINDOWS_SYSTEM_H

#ifndef NOMINMAX
#define NOMINMAX
#endif
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <string>
#include <string_view>

namespace gramian::os {

/// Throws the Failure for what GetLastError() returns.
[[noreturn]] void fail_with_last_error();

/// The handle behind a descriptor of the C library.
HANDLE handle_of(int descriptor);

/// The system's UTF-16. Bytes that are not UTF-8 become the replacement character.
std::wstring to_utf16(std::string_view text);

std::string to_utf8(std::wstring_view text);

}  // namespace gramian::os

#endif

#include "os/streams.h"

#include <fcntl.h>
#include <io.h>

#include <new>

#include "os/files.h"
#include "os/windows/system.h"
// This header needs windows.h to come first.
#include <shellapi.h>

namespace gramian::os {

void prepare_streams() {
  // Otherwise a read would change line ends, and would stop at the byte 26.
  ::_setmode(standard_input, _O_BINARY);
  // The line of progress is erased by an escape sequence.
  const HANDLE errors = handle_of(standard_error);
  if (DWORD mode = 0; ::GetConsoleMode(errors, &mode)) {
    ::SetConsoleMode(errors, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  }
}

void disconnect(int descriptor) {
  const int unusable = ::_open("NUL", descriptor == standard_input ? _O_WRONLY : _O_RDONLY);
  if (unusable < 0 || unusable == descriptor) return;
  ::_dup2(unusable, descriptor);
  ::_close(unusable);
}

// The words that main() gets have lost every letter that the system's code page lacks.
std::vector<std::string> command_line(int /*argc*/, char** /*argv*/) {
  int count = 0;
  wchar_t** const wide = ::CommandLineToArgvW(::GetCommandLineW(), &count);
  if (wide == nullptr) throw std::bad_alloc();
  std::vector<std::string> words;
  for (int k = 0; k < count; ++k) words.push_back(to_utf8(wide[k]));
  ::LocalFree(wide);
  return words;
}

// _isatty() would take NUL for a terminal.
bool is_terminal(int descriptor) {
  DWORD mode = 0;
  return ::GetConsoleMode(handle_of(descriptor), &mode) != 0;
}

std::size_t terminal_width(int descriptor) {
  CONSOLE_SCREEN_BUFFER_INFO screen = {};
  if (!::GetConsoleScreenBufferInfo(handle_of(descriptor), &screen)) return 0;
  return static_cast<std::size_t>(screen.srWindow.Right - screen.srWindow.Left + 1);
}

// On Windows, a closed pipe never ends a program.
void surviving_closed_pipes(const std::function<void()>& work) { work(); }

}  // namespace gramian::os

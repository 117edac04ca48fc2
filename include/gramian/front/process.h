// The state of the whole process: its standard streams, its forks and its memory.

#ifndef GRAMIAN_FRONT_PROCESS_H
#define GRAMIAN_FRONT_PROCESS_H

#include <cstddef>
#include <exception>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "gramian/context.h"

namespace gramian {

/// To be called first in main(). A closed standard stream stays unusable, but no file can take its
/// descriptor. A write beyond the file size limit fails, instead of killing the program.
void prepare_standard_streams();

/// The words that main() was given, the program's name first. On Windows they are turned into
/// UTF-8.
std::vector<std::string> command_line(int argc, char** argv);

enum class StandardStream { input, output, error };

bool is_terminal(StandardStream stream);

/// Writes over the last line of the terminal that shows the standard error.
void redraw_status_line(std::string_view line);

/// Makes every later read or write of the descriptor fail, while keeping its number taken.
void disconnect(int descriptor);

/// A failure, even a closed pipe, is ignored: the user may have closed the stream on purpose.
void write_standard_error(std::string_view text);

/// The standard output of a program that still has files to save. A failure, even a closed pipe,
/// is held back until finish().
class OutputLog {
 public:
  void write(std::string_view text);

  /// To be called once the files are saved. Throws FileError if a write failed.
  void finish() const;

 private:
  std::exception_ptr failure_;
};

// A forked child inherits every lock in the state it was in, but only the thread that forked. So
// whatever outlives a call must not be guarded by a mutex of its own, nor be a function's static
// variable, whose first use takes a hidden lock.

/// Locks the one mutex that a child never inherits locked, because fork() waits for it. It is not
/// recursive, and is meant for short work.
[[nodiscard]] std::unique_lock<std::mutex> lock_against_forks();

/// The bytes that a call with this context may use.
std::size_t memory_budget_of(const Context& context);

}  // namespace gramian

#endif

// The standard streams, the terminal and the command line of a program.
#ifndef GRAMIAN_OS_STREAMS_H
#define GRAMIAN_OS_STREAMS_H

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace gramian::os {

/// Does the work of gramian::prepare_standard_streams().
void prepare_streams();

/// Makes every later read or write of the descriptor fail, while keeping its number taken.
void disconnect(int descriptor);

/// The words of the command line that main() was given. On Windows they are turned into UTF-8.
std::vector<std::string> command_line(int argc, char** argv);

bool is_terminal(int descriptor);

/// In characters, or 0 if it is not known.
std::size_t terminal_width(int descriptor);

/// Calls `work`, during which a write to a closed pipe fails. At other times such a write may end
/// the program quietly, which is what `svm-scale data | head` should do.
void surviving_closed_pipes(const std::function<void()>& work);

}  // namespace gramian::os

#endif

#include <fmt/format.h>

#include "gramian/error.h"
#include "gramian/front/files.h"
#include "gramian/front/process.h"
#include "os/files.h"
#include "os/streams.h"

namespace gramian {

void prepare_standard_streams() { os::prepare_streams(); }

std::vector<std::string> command_line(int argc, char** argv) {
  return os::command_line(argc, argv);
}

void disconnect(int descriptor) { os::disconnect(descriptor); }

bool is_terminal(StandardStream stream) { return os::is_terminal(static_cast<int>(stream)); }

void write_standard_output(std::string_view text) {
  try {
    os::write_all(os::standard_output, text);
  } catch (const os::Failure& cause) {
    throw FileError(fmt::format("cannot write the standard output: {}", cause.what()));
  }
}

void write_standard_error(std::string_view text) {
  try {
    os::surviving_closed_pipes([text] { os::write_all(os::standard_error, text); });
  } catch (const os::Failure&) {
    return;  // There is nowhere left to report this.
  }
}

void redraw_status_line(std::string_view line) {
  // A line that wraps could not be redrawn in place.
  if (const std::size_t width = os::terminal_width(os::standard_error)) {
    line = line.substr(0, width - 1);
  }
  write_standard_error(fmt::format("\r{}\033[K", line));
}

void OutputLog::write(std::string_view text) {
  if (failure_) return;
  try {
    os::surviving_closed_pipes([text] { write_standard_output(text); });
  } catch (const FileError&) {
    failure_ = std::current_exception();
  }
}

void OutputLog::finish() const {
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace gramian

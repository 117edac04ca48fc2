#include "os/streams.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>

#include "os/files.h"

namespace gramian::os {
namespace {

class IgnoreClosedPipes {
 public:
  IgnoreClosedPipes() : previous_(std::signal(SIGPIPE, SIG_IGN)) {}
  ~IgnoreClosedPipes() { static_cast<void>(std::signal(SIGPIPE, previous_)); }
  IgnoreClosedPipes(const IgnoreClosedPipes&) = delete;
  IgnoreClosedPipes& operator=(const IgnoreClosedPipes&) = delete;

 private:
  void (*previous_)(int);
};

}  // namespace

void prepare_streams() {
  for (const int descriptor : {standard_input, standard_output, standard_error}) {
    if (::fcntl(descriptor, F_GETFD) < 0) disconnect(descriptor);
  }
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
}

void disconnect(int descriptor) {
  // The descriptor of a folder can be neither read nor written.
#ifdef O_PATH
  const int unusable = ::open("/", O_PATH);
#else
  const int unusable = ::open("/", O_RDONLY);
#endif
  if (unusable < 0 || unusable == descriptor) return;
  ::dup2(unusable, descriptor);
  ::close(unusable);
}

std::vector<std::string> command_line(int argc, char** argv) { return {argv, argv + argc}; }

bool is_terminal(int descriptor) { return ::isatty(descriptor) != 0; }

std::size_t terminal_width(int descriptor) {
  winsize window = {};
  return ::ioctl(descriptor, TIOCGWINSZ, &window) == 0 ? window.ws_col : 0;
}

void surviving_closed_pipes(const std::function<void()>& work) {
  const IgnoreClosedPipes ignore;
  work();
}

}  // namespace gramian::os

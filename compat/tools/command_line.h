#ifndef GRAMIAN_COMPAT_TOOLS_COMMAND_LINE_H
#define GRAMIAN_COMPAT_TOOLS_COMMAND_LINE_H

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gramian/context.h"
#include "gramian/error.h"

namespace gramian::tools {

/// The command line is wrong, so the message points to the usage text.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// LIBSVM's syntax, which no option library has: options first, each with a fixed number of values
/// that may look like options, then the files. Faults throw UsageError naming the option.
class Arguments {
 public:
  explicit Arguments(std::span<const std::string> words) : words_(words.begin(), words.end()) {}

  /// Moves to the next option, if there is one.
  bool next_option();
  [[nodiscard]] std::string_view option() const { return option_; }

  /// The next value of the option.
  std::string_view text();
  double number();
  int whole_number(int least, int most);
  Device device();

  [[noreturn]] void refuse(std::string_view cause) const;

  /// What follows the options. `names` says what each file is; the first `required` must be there.
  std::vector<std::string_view> files(const std::vector<std::string_view>& names,
                                      std::size_t required);

  /// A number that is part of the option, as the label is in -w1.
  [[nodiscard]] double number_in(std::string_view word) const;

 private:
  std::vector<std::string_view> words_;
  std::size_t next_ = 0;
  std::string_view option_;
};

/// Prints "WARNING: ..." on the standard error.
void warn(std::string_view message);

struct Tool {
  std::string_view name;
  std::string_view usage;
  void (*run)(Arguments&);
};

/// Runs the tool, turns any exception into a message, and returns the exit status.
int run_tool(const Tool& tool, int argc, char** argv);

}  // namespace gramian::tools

#endif

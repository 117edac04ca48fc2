#ifndef GRAMIAN_CLI_COMMAND_H
#define GRAMIAN_CLI_COMMAND_H

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gramian/error.h"
#include "gramian/table.h"

namespace gramian::cli {

enum class ExitStatus { success = 0, failure = 1, usage = 2, refuted = 3 };

/// In place of a file's name: the standard input or output.
constexpr std::string_view standard_stream = "-";

/// The command line is wrong, so the message points to --help.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// A command line, with its values read. Each command uses some of the members.
struct Command {
  ExitStatus (*run)(const Command&) = nullptr;
  std::string data;
  std::string model;
  std::optional<std::string> output;
  std::optional<std::string> report;
  std::optional<std::string> background;
  TableOptions reading;
  FitRequest request;
  std::vector<std::string> kept;  ///< Columns that are copied to the output.
  CompressOptions compression;
  bool zero_based = false;  ///< Whether LIBSVM text gives its first feature the index 0.
  Context context;
  bool json = false;
  bool probabilities = false;
  bool p_values = false;
  std::optional<double> confidence_level;
  bool verbatim = false;
  std::size_t features = 0;  ///< The width of a LIBSVM model's rows, or 0 if it is not given.
};

/// Nothing if the help or the version was asked for, and has been printed. Throws UsageError.
std::optional<Command> read_command(const std::vector<std::string>& words);

ExitStatus run_fit(const Command& command);
ExitStatus run_predict(const Command& command);
ExitStatus run_explain(const Command& command);
ExitStatus run_eval(const Command& command);
ExitStatus run_compress(const Command& command);
ExitStatus run_info(const Command& command);
ExitStatus run_check(const Command& command);
ExitStatus run_plot(const Command& command);
ExitStatus run_export(const Command& command);

}  // namespace gramian::cli

#endif

#ifndef GRAMIAN_CLI_FILES_H
#define GRAMIAN_CLI_FILES_H

#include <string>
#include <string_view>

#include "command.h"
#include "gramian/front/files.h"

namespace gramian::cli {

/// Throws unless every output can be written, and is neither an input nor another output.
void check_outputs(const Command& command);

/// Whether the path is "-", or leads to the file or pipe that the standard output goes to.
bool is_standard_output(const std::optional<std::string>& path);

void save_text(const std::string& path, std::string_view text);

InputFile open_data(const Command& command);

/// Whether this is a model in LIBSVM's format.
bool is_libsvm_model(const std::string& path);

/// Says on the standard error which class the command's threshold is for, unless it names one.
void tell_threshold_class(const Command& command, const TableModel& model);

/// For a model of another kind, throws InputError saying what can use it. The command's threshold
/// replaces the model's own.
TableModel open_model(const Command& command);

}  // namespace gramian::cli

#endif

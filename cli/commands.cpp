// The commands that read a whole table, or none.

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "files.h"
#include "flag_values.h"
#include "gramian/front/files.h"
#include "gramian/front/process.h"
#include "gramian/front/report.h"
#include "gramian/table.h"
#include "results.h"
#include "terminal.h"

namespace gramian::cli {
namespace {

/// A table, and all that the user has been warned of since it was opened.
struct Input {
  Table table;
  Source source;
  std::vector<Warning> warnings = {};

  void warn(const std::vector<Warning>& more) {
    for (const Warning& warning : more) {
      const auto same = [&warning](const Warning& old) { return old.message == warning.message; };
      if (std::any_of(warnings.begin(), warnings.end(), same)) continue;
      warnings.push_back(warning);
      print_warnings({warning});
    }
  }
};

Input read_input(const Command& command, const TableOptions& options) {
  TableReader reader(open_data(command), options);
  Table table = reader.read_all();
  Source source = {table.source, reader.description(), table.size()};
  Input input = {std::move(table), std::move(source)};
  input.warn(reader.warnings());
  return input;
}

Input read_training_input(const Command& command) {
  TableOptions options = command.reading;
  if (!command.request.target.empty()) options.expected_columns = {command.request.target};
  return read_input(command, options);
}

/// The command's request, with one column in each name.
FitRequest request_for(const Command& command, const Table& table) {
  FitRequest request = command.request;
  request.column_types.clear();
  for (const auto& [names, type] : command.request.column_types) {
    for (const std::string_view name : split_names(names, table)) {
      if (request.column_types.emplace(name, type).first->second != type) {
        throw UsageError(fmt::format("the column '{}' is given two types", name));
      }
    }
  }
  request.cells.literal.clear();
  for (const std::string& names : command.request.cells.literal) {
    for (const std::string_view name : split_names(names, table)) {
      request.cells.literal.emplace_back(name);
    }
  }
  return request;
}

CheckResult check_matrix(const Command& command) {
  const FitRequest& request = command.request;
  if (!request.target.empty() || !request.column_types.empty() || !request.cells.literal.empty() ||
      !request.cells.missing.empty()) {
    throw UsageError(
        "a table needs --kernel; without it DATA is a matrix, and has no named columns");
  }
  InputFile file = open_data(command);
  const std::string name = file.name();
  Rows matrix;
  try {
    std::vector<Warning> warnings;
    matrix = read_matrix(std::move(file), command.reading, warnings);
    print_warnings(warnings);
    if (matrix.size() != matrix.columns()) {
      throw InputError(fmt::format("{} has {} rows and {} columns, so it is no square matrix", name,
                                   matrix.size(), matrix.columns()));
    }
  } catch (const InputError& cause) {
    throw InputError(
        fmt::format("{}\nTo check a kernel on the rows of a table, give --kernel.", cause.what()));
  }
  return {std::nullopt, check_kernel(Kernel::precomputed(), matrix, {.seed = command.request.seed},
                                     command.context)};
}

CheckResult check_on_table(const Kernel& kernel, const Command& command) {
  Input input = read_training_input(command);
  std::vector<Warning> warnings;
  try {
    MercerReport report = check_kernel(kernel, input.table, request_for(command, input.table),
                                       warnings, command.context);
    input.warn(warnings);
    return {kernel, std::move(report)};
  } catch (const InputError&) {
    input.warn(warnings);  // They may say why no column is left.
    throw;
  }
}

}  // namespace

ExitStatus run_fit(const Command& command) {
  if (is_standard_output(command.output) || is_standard_output(command.report)) {
    throw UsageError(
        "the model and the report need files, since the standard output has the scores");
  }
  check_outputs(command);
  Input input = read_training_input(command);
  OutputLog log;
  const auto tell = [&](const std::string& text) {
    if (!command.json) log.write(text);
  };
  const auto show_plan = [&](const FitPlan& plan) {
    tell(plan_text(input.source, plan));
    // With no file to save, a fit whose scores cannot be printed is of no use.
    if (!command.output && !command.report) log.finish();
    input.warn(plan.warnings);
  };
  ProgressBar progress("fitting");
  const TableFit fit =
      fit_table(input.table, request_for(command, input.table), progress.watch(command.context),
                {show_plan, [&](std::string_view stage) { progress.start_stage(stage); }});
  progress.erase();
  // First, so that no later failure can lose the work.
  if (command.output) save_model(fit.model, *command.output);
  input.warn(fit.warnings);
  tell_threshold_class(command, fit.model);
  tell(fit_text(fit));
  tell(command.output ? fmt::format("\nSaved the model as {}\n", printable(*command.output))
                      : "\nThe model was not saved; -o MODEL does that.\n");
  if (command.report) {
    progress.forget();
    progress.start_stage("drawing the report");
    save_text(*command.report, write_report(input.table, fit, command.context));
    progress.erase();
    tell(fmt::format("Wrote the report to {}\n", printable(*command.report)));
  }
  if (command.json) log.write(fit_json(command, input.source, fit, input.warnings));
  log.finish();
  return ExitStatus::success;
}

ExitStatus run_eval(const Command& command) {
  if (is_standard_output(command.report))
    throw UsageError("the report needs a file, since the standard output has the scores");
  check_outputs(command);
  const TableModel model = open_model(command);
  Input input = read_input(command, model.reading_options(command.reading));
  // A detector's report needs no target, though its scores do.
  const bool has_only_report =
      command.report && model.task() == TableTask::anomaly && !command.confidence_level &&
      (model.target().empty() || input.table.find(model.target()) == nullptr);
  // The scores come first, so that a report that fails cannot lose them.
  if (!has_only_report) {
    const Evaluation evaluation = model.evaluate(
        input.table, command.context, command.request.weight_column, command.confidence_level);
    input.warn(evaluation.predicted.warnings);
    write_standard_output(command.json
                              ? evaluation_json(input.source, model, evaluation, input.warnings)
                              : evaluation_text(input.source, model, evaluation));
  }
  if (command.report) {
    const Report report(model, input.table, command.request.weight_column, command.context);
    save_text(*command.report, report.write({}, command.context).document);
  }
  if (has_only_report) {
    write_standard_output(
        command.json
            ? plot_json(*command.report, input.source, input.warnings)
            : fmt::format(
                  "There is no target, and so there are no scores.\nWrote the report to {}\n",
                  printable(*command.report)));
  }
  return ExitStatus::success;
}

ExitStatus run_info(const Command& command) {
  check_outputs(command);
  const ModelSummary summary = summarise_file(command.model);
  write_standard_output(command.json ? summary_json(summary) : summary_text(summary));
  return ExitStatus::success;
}

ExitStatus run_check(const Command& command) {
  check_outputs(command);
  const std::vector<Kernel>& kernels = command.request.space.kernels;
  const CheckResult result = kernels.empty() || kernels[0].name() == "precomputed"
                                 ? check_matrix(command)
                                 : check_on_table(kernels[0], command);
  write_standard_output(command.json ? check_json(result) : check_text(result));
  return result.report.verdict == MercerReport::Verdict::refuted ? ExitStatus::refuted
                                                                 : ExitStatus::success;
}

ExitStatus run_plot(const Command& command) {
  const std::string path = command.output.value_or("");
  check_outputs(command);
  const auto extension = std::filesystem::path(path).extension();
  if (!extension.empty() && extension != ".svg" && extension != ".SVG") {
    throw UsageError(fmt::format("the picture is SVG, so {} should end in .svg", path));
  }
  if (command.json && path == standard_stream) {
    throw UsageError("--json and the picture cannot share the standard output");
  }
  const TableModel model = open_model(command);
  Input input = read_input(command, model.reading_options(command.reading));
  const Picture picture = draw_model(model, input.table, command.request.seed, command.context);
  input.warn(picture.warnings);
  save_text(path, picture.svg);
  if (command.json) write_standard_output(plot_json(path, input.source, input.warnings));
  return ExitStatus::success;
}

}  // namespace gramian::cli

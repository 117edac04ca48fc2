#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "files.h"
#include "flag_values.h"
#include "gramian/front/files.h"
#include "gramian/front/process.h"
#include "gramian/front/text.h"
#include "results.h"
#include "row_output.h"
#include "terminal.h"

namespace gramian::cli {
namespace {

constexpr std::size_t batch_rows = 16384;

/// The text around the numbers, which makes the output CSV or a JSON array.
struct Layout {
  std::string opening = {};
  std::string before_first_row = {};
  std::string before_row = {};
  std::vector<std::string> classes = {};
  std::vector<std::string> before_probability = {};
  std::string after_probabilities = {};
  std::vector<std::string> before_uncertainty = {};  ///< For each of uncertainty_names().
  /// A set is a JSON array of these names, since a name may hold any separator.
  std::vector<std::string> set_members = {};
  /// Turns that array into its text in the output.
  std::function<std::string(const std::string&)> quote_set = std::identity();
  std::vector<std::string> before_kept = {};
  /// Turns a kept cell into its text in the output.
  std::function<std::string(const std::string&)> quote = {};
  std::string after_row = {};
  std::string closing = {};
};

using Names = std::vector<std::string>;

/// The columns that --confidence or --p-values adds.
Names uncertainty_names(const TableModel& model, const Command& command) {
  if (command.p_values) return {"p_value"};
  if (!command.confidence_level) return {};
  return model.task() == TableTask::regression ? Names{"lower", "upper"} : Names{"set"};
}

/// The columns of --keep, each once and as the table spells it.
Names kept_names(const Table& table, const TableModel& model, const Command& command) {
  std::set<std::string> taken = {"prediction"};
  for (const std::string& name : uncertainty_names(model, command)) taken.insert(name);
  if (command.probabilities && command.json) taken.insert("probabilities");
  if (command.probabilities && !command.json) {
    for (const std::string& name : model.classes()) taken.insert("probability_" + name);
  }
  Names names = kept_columns(table, command);
  for (const std::string& name : names) {
    if (!taken.contains(name)) continue;
    throw InputError(fmt::format(
        "--keep cannot copy {}, since the output has a column of that name", quote_word(name)));
  }
  return names;
}

Layout csv_layout(const TableModel& model, const Names& kept, const Command& command) {
  Layout layout = {.opening = "prediction", .after_row = "\n"};
  const bool on_terminal = is_terminal(StandardStream::output);
  layout.quote = csv_quoter(command, "kept cells");
  for (const std::string& name : model.classes()) {
    const std::string label = on_terminal ? printable(name) : name;
    const bool guarded = !command.verbatim && is_formula(label);
    if (guarded) {
      print_warnings({{.message = fmt::format("the class {} is written with a ' before it, so that "
                                              "no spreadsheet runs it; --verbatim leaves that out",
                                              name)}});
    }
    layout.classes.push_back(csv_field(guarded ? '\'' + label : label));
    layout.set_members.push_back(json_string(label));
    if (!command.probabilities) continue;
    layout.opening += ',' + csv_field("probability_" + label);
    layout.before_probability.emplace_back(",");
  }
  layout.quote_set = csv_field;
  for (const std::string& name : uncertainty_names(model, command)) {
    layout.opening += ',' + name;
    layout.before_uncertainty.emplace_back(",");
  }
  for (const std::string& name : kept) {
    layout.opening += ',' + layout.quote(name);
    layout.before_kept.emplace_back(",");
  }
  layout.opening += '\n';
  return layout;
}

Layout json_layout(const TableModel& model, const Names& kept, const Command& command) {
  Layout layout = {.opening = "[",
                   .before_first_row = "\n{\"prediction\": ",
                   .before_row = ",\n{\"prediction\": ",
                   .after_probabilities = command.probabilities ? "}" : "",
                   .quote = json_string,
                   .after_row = "}",
                   .closing = "\n]\n"};
  for (const std::string& name : model.classes()) {
    layout.classes.push_back(json_string(name));
    if (!command.probabilities) continue;
    const char* const lead = layout.before_probability.empty() ? "\"probabilities\": {" : "";
    layout.before_probability.push_back(fmt::format(", {}{}: ", lead, layout.classes.back()));
  }
  layout.set_members = layout.classes;
  for (const std::string& name : uncertainty_names(model, command))
    layout.before_uncertainty.push_back(", " + json_string(name) + ": ");
  for (const std::string& name : kept)
    layout.before_kept.push_back(", " + json_string(name) + ": ");
  return layout;
}

void append_uncertainty(const Layout& layout, const TablePredictions& predicted, std::size_t row,
                        std::string& text) {
  const Names& before = layout.before_uncertainty;
  if (before.empty()) return;
  text += before[0];
  if (!predicted.confidence_level) {
    append_exact(text, predicted.p_values.at(row));
  } else if (layout.classes.empty()) {
    append_exact(text, predicted.intervals(row, 0));
    append_exact(text += before[1], predicted.intervals(row, 1));
  } else {
    std::vector<std::string_view> members;
    for (std::size_t c = 0; c < predicted.sets.columns; ++c) {
      if (predicted.sets(row, c) != 0) members.emplace_back(layout.set_members[c]);
    }
    text += layout.quote_set(fmt::format("[{}]", fmt::join(members, ", ")));
  }
}

TablePredictions predict_batch(const TableModel& model, const Table& batch,
                               const Command& command) {
  if (command.p_values) return model.predict_with_p_values(batch, command.context);
  if (!command.confidence_level) return model.predict(batch, command.context);
  return model.predict_with_confidence(batch, *command.confidence_level, command.context);
}

void append_rows(const Layout& layout, const TablePredictions& predicted,
                 const std::vector<const TableColumn*>& kept, bool are_first, std::string& text) {
  for (std::size_t row = 0; row < predicted.values.size(); ++row) {
    text += are_first && row == 0 ? layout.before_first_row : layout.before_row;
    if (layout.classes.empty()) {
      append_exact(text, predicted.values[row]);
    } else {
      text += layout.classes.at(static_cast<std::size_t>(predicted.values[row]));
    }
    for (std::size_t column = 0; column < layout.before_probability.size(); ++column) {
      append_exact(text += layout.before_probability[column], predicted.probabilities(row, column));
    }
    text += layout.after_probabilities;
    append_uncertainty(layout, predicted, row, text);
    for (std::size_t column = 0; column < kept.size(); ++column)
      text += layout.before_kept[column] + layout.quote(kept[column]->text(row));
    text += layout.after_row;
  }
}

}  // namespace

ExitStatus run_predict(const Command& command) {
  if (command.p_values && command.confidence_level)
    throw UsageError(
        "--p-values is for anomalies and --confidence is for the other tasks, so give only one");
  check_outputs(command);
  const TableModel model = open_model(command);
  if (command.probabilities && model.task() == TableTask::regression) {
    throw InputError(
        fmt::format("--proba needs classes, but {} is a regression model", command.model));
  }
  TableReader reader(open_data(command), row_reading(model, command));
  ProgressBar progress("predicting");
  Table batch = reader.read(batch_rows);
  const Names names = kept_names(batch, model, command);
  const Layout layout =
      command.json ? json_layout(model, names, command) : csv_layout(model, names, command);
  BatchWarnings warnings;
  // The opening waits for the first batch, so that a table that does not fit writes nothing.
  std::string text = layout.opening;
  for (std::size_t rows = 0;; batch = reader.read(batch_rows)) {
    // Even a header alone must have the columns.
    if (batch.size() == 0 && rows > 0) break;
    progress.erase();
    warnings.print(reader.warnings(), true);
    const TablePredictions predicted = predict_batch(model, batch, command);
    if (command.probabilities && predicted.probabilities.columns != model.classes().size()) {
      throw InputError(fmt::format("{} gives no probabilities", command.model));
    }
    progress.erase();
    std::vector<const TableColumn*> kept;
    kept.reserve(names.size());
    for (const std::string& name : names) kept.push_back(&batch.column(name));
    append_rows(layout, predicted, kept, rows == 0, text);
    warnings.print(predicted.warnings, rows == 0);
    write_standard_output(text);
    text.clear();
    if (batch.size() == 0) break;
    rows += batch.size();
    progress.start_stage(fmt::format("predicting: {} rows", rows));
  }
  progress.erase();
  write_standard_output(text + layout.closing);
  warnings.print_rest();
  return ExitStatus::success;
}

}  // namespace gramian::cli

#include "gramian/explain.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "explanation_output.h"
#include "files.h"
#include "gramian/front/files.h"
#include "row_output.h"
#include "terminal.h"

namespace gramian::cli {
namespace {

/// A row takes far longer to explain than to predict, so small batches cost nothing.
constexpr std::size_t most_rows_to_explain_at_once = 256;
constexpr std::size_t most_shares_at_once = std::size_t{1} << 22;

std::size_t rows_to_explain_at_once(const TableModel& model) {
  const std::size_t features = model.first_index() ? model.features() : model.columns().size();
  return std::clamp<std::size_t>(
      most_shares_at_once / (1 + features * (1 + model.classes().size())), 1,
      most_rows_to_explain_at_once);
}

std::optional<Table> read_background(const TableModel& model, const Command& command) {
  if (!command.background) return {};
  // Here a line of totals would spoil every row's values, so it is refused as in a fit.
  TableReader reader(InputFile(*command.background), model.reading_options(command.reading));
  Table table = reader.read_all();
  print_warnings(reader.warnings());
  return table;
}

}  // namespace

ExitStatus run_explain(const Command& command) {
  check_outputs(command);
  const TableModel model = open_model(command);
  const std::optional<Table> background = read_background(model, command);
  const TableExplainOptions options = {.background = background ? &*background : nullptr,
                                       .seed = command.request.seed};
  TableReader reader(open_data(command), row_reading(model, command));
  ProgressBar progress("explaining");
  BatchWarnings warnings;
  const std::unique_ptr<ExplanationWriter> writer = explanation_writer(model, command);
  for (std::size_t rows = 0;;) {
    const Table batch = reader.read(rows_to_explain_at_once(model));
    // Even a header alone must have the columns.
    if (batch.size() == 0 && rows > 0) break;
    progress.erase();
    warnings.print(reader.warnings(), true);
    const ExplainedBatch explained = {batch, rows, kept_columns(batch, command),
                                      model.predict(batch, command.context).values,
                                      explain(model, batch, options, command.context)};
    progress.erase();
    warnings.print(explained.explanation.warnings, rows == 0);
    write_standard_output(writer->text_of(explained));
    if (batch.size() == 0) break;
    rows += batch.size();
    progress.start_stage(fmt::format("explaining: {} rows", rows));
  }
  progress.erase();
  write_standard_output(writer->closing());
  warnings.print_rest();
  return ExitStatus::success;
}

}  // namespace gramian::cli

#include "row_output.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "flag_values.h"
#include "gramian/front/process.h"
#include "gramian/front/text.h"
#include "terminal.h"

namespace gramian::cli {
namespace {

constexpr std::size_t most_later_warnings = 20;

}  // namespace

TableOptions row_reading(const TableModel& model, const Command& command) {
  TableOptions reading = model.reading_options(command.reading);
  // An answer for a line of totals spoils no other, and keeps the output in step with the input.
  if (reading.doubtful_rows == DoubtfulRows::refuse) reading.doubtful_rows = DoubtfulRows::warn;
  return reading;
}

std::vector<std::string> kept_columns(const Table& table, const Command& command) {
  std::vector<std::string> names;
  for (const std::string& list : command.kept) {
    for (const std::string_view given : split_names(list, table)) {
      const std::string& name = table.column(given).name;
      if (std::ranges::find(names, name) == names.end()) names.push_back(name);
    }
  }
  return names;
}

std::function<std::string(const std::string&)> csv_quoter(const Command& command,
                                                          std::string what) {
  return [on_terminal = is_terminal(StandardStream::output), verbatim = command.verbatim,
          what = std::move(what), has_warned = false](const std::string& cell) mutable {
    const std::string text = on_terminal ? printable(cell) : cell;
    if (verbatim || !is_formula(text)) return csv_field(text);
    if (!std::exchange(has_warned, true)) {
      print_warnings(
          {{.message = fmt::format("{} such as {} are written with a ' before them, "
                                   "so that no spreadsheet runs them; --verbatim leaves that out",
                                   what, quote_word(cell))}});
    }
    return csv_field('\'' + text);
  };
}

void BatchWarnings::print(const std::vector<Warning>& warnings, bool of_first_batch) {
  for (const Warning& warning : warnings) {
    if (printed_.contains(warning.message)) continue;
    if (!of_first_batch && ++later_ > most_later_warnings) continue;
    printed_.insert(warning.message);
    print_warnings({warning});
  }
}

void BatchWarnings::print_rest() const {
  if (later_ <= most_later_warnings) return;
  print_warnings({{.message = fmt::format("{} more warnings about later rows are not shown",
                                          later_ - most_later_warnings)}});
}

}  // namespace gramian::cli

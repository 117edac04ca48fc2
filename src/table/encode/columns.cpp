#include "table/encode/columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "data/row_storage.h"
#include "gramian/error.h"
#include "table/cells/cells.h"
#include "table/cells/column_index.h"
#include "table/cells/dates.h"
#include "table/cells/labels.h"
#include "table/cells/numbers.h"
#include "table/cells/unicode_text.h"
#include "table/encode/column_warnings.h"

namespace gramian {
namespace {

struct Inference {
  ColumnType type = ColumnType::number;
  std::string reason = {};
  /// For a column that is left out: the flags that use it after all.
  std::string_view cure = {};
  /// For a column that is left out: its type if the table has nothing better.
  std::optional<ColumnType> last_resort = {};
  /// For a column that is used: why it may be an identifier all the same.
  std::string doubt = {};
};

Inference left_out(std::string reason, std::string_view cure,
                   std::optional<ColumnType> last_resort = {}) {
  return {ColumnType::ignored, std::move(reason), cure, last_resort};
}

bool is_identifier_name(const std::string& name) {
  const std::vector<std::string> words = words_of(name);
  if (words.empty() || words[0] == "unnamed" || words.back() == "id") return true;
  const std::set<std::string> names = {"index", "key", "no", "nr", "row", "rownumber", "rownames"};
  const bool camel_case = name.size() > 2 && name[name.size() - 3] >= 'a' &&
                          (name.ends_with("Id") || name.ends_with("ID"));
  return camel_case || names.contains(name_key(name));
}

/// `values` are those that are not missing, in the order of the rows.
Inference infer_numbers(std::vector<double> values, const Table& table, const TableColumn& column) {
  const std::size_t count = values.size();
  const auto [low, high] = std::ranges::minmax(values);
  if (low == high) {
    return count == table.size() ? left_out("constant", "--number uses it")
                                 : Inference{ColumnType::category, "one number, and missing cells"};
  }
  // Only whole numbers can be identifiers, and only if their range has room for most to differ.
  if (!std::ranges::all_of(values, [](double v) { return v == std::floor(v); })) return {};
  if (2 * (high - low + 1) < static_cast<double>(count)) return {};
  const bool in_order =
      std::ranges::is_sorted(values) || std::ranges::is_sorted(values, std::greater());
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  const bool all_differ = count > few_values && values.size() == count;
  const bool consecutive =
      all_differ && values.back() - values[0] + 1 == static_cast<double>(count);
  if (consecutive && (values[0] == 0 || values[0] == 1)) {
    return left_out("an identifier: it numbers the rows", "--number uses it", ColumnType::number);
  }
  if (10 * values.size() >= 9 * count && is_identifier_name(column.name)) {
    return left_out("an identifier, by its name and its differing values", "--number uses it",
                    ColumnType::number);
  }
  // Years and time stamps also count up, so the column is used, with a warning.
  if (consecutive) return {.doubt = "it counts up by one"};
  if (all_differ && in_order) return {.doubt = "its values all differ, and are in order"};
  return {};
}

bool are_sequences(const TextCells& values) {
  std::size_t letters = 0;
  for (const std::string& value : values) letters += value.size();
  const auto mostly_of = [&](std::string_view alphabet, std::size_t least_mean_length) {
    const auto fitting = std::count_if(values.begin(), values.end(), [&](std::string_view value) {
      return value.find_first_not_of(alphabet) == std::string_view::npos;
    });
    return letters >= least_mean_length * values.size() &&
           20 * static_cast<std::size_t>(fitting) >= 19 * values.size();
  };
  return mostly_of("ACGTUNacgtun-", 6) || mostly_of("ACDEFGHIKLMNPQRSTVWYX*-", 8) ||
         mostly_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ*-", 20) ||
         mostly_of("abcdefghijklmnopqrstuvwxyz*-", 20);
}

/// Codes such as A-17-B are not prose, so only spaces count between words in ASCII.
double mean_words(const TextCells& values) {
  std::size_t words = 0;
  for (const std::string& value : values) {
    const bool unspaced = 2 * count_characters(value) < value.size();
    words += unspaced ? words_of(value).size() / 2
                      : 1 + static_cast<std::size_t>(std::count(value.begin(), value.end(), ' '));
  }
  return static_cast<double>(words) / static_cast<double>(values.size());
}

/// The spellings of the cells for which `is_missing` is false, and how many such cells there are.
template <class IsMissing>
std::pair<TextCells, std::size_t> spellings_of(const TableColumn& column, IsMissing is_missing) {
  const DistinctCells spellings = column.cells.distinct();
  std::vector<Index> rows;
  std::size_t present = 0;
  for (std::size_t k = 0; k < spellings.counts.size(); ++k) {
    if (is_missing(spellings.values[k])) continue;
    present += static_cast<std::size_t>(spellings.counts[k]);
    rows.push_back(spellings.first_rows[k]);
  }
  return {column.cells.select(rows), present};
}

TextCells different_keys(const TextCells& labels) {
  TextCells keys;
  for (const std::string& label : labels) keys.push_back(label_key(label));
  return keys.distinct().values;
}

Inference infer_words(const Table& table, const TableColumn& column, const CellRules& rules) {
  const auto [values, present] =
      spellings_of(column, [&](const std::string& cell) { return rules.lacks_label(cell); });
  if (values.empty()) {
    return left_out("empty", "--literal uses it, with each spelling as a category");
  }
  if (values.size() == 1 && present == table.size()) {
    return left_out("constant", "--category uses it");
  }
  const TextCells keys = different_keys(values);
  const bool mostly_differ = 2 * keys.size() > present;
  const bool many = keys.size() > few_values;
  if (many && are_sequences(values) && (mostly_differ || keys.size() > 100)) {
    return {ColumnType::sequence};
  }
  const double words = mean_words(values);
  if ((mostly_differ && words >= 3 && (many || keys.size() == present)) ||
      (keys.size() > 100 && words >= 5)) {
    return {ColumnType::text};
  }
  if (mostly_differ && many) {
    const auto has_number = [&](std::string_view value) {
      return find_amount(value, column.decimal_mark) || is_missing(value);
    };
    return left_out("an identifier: most values differ",
                    std::ranges::all_of(values, has_number)
                        ? "--number uses the number in each cell, --category or --text the words"
                        : "--category or --text uses it",
                    ColumnType::text);
  }
  const TextCells labels = read_labels(column, rules).distinct().values;
  const auto count = std::ranges::count_if(labels, [](const auto& one) { return !one.empty(); });
  return {ColumnType::category, fmt::format("{} value{}", count, count == 1 ? "" : "s")};
}

/// Also sets the form in `rules`.
Inference infer_type(const Table& table, const TableColumn& column, CellRules& rules) {
  if (holds_bracketed_labels(column, rules)) return infer_words(table, column, rules);
  if (holds_numbers(column, rules)) {
    std::vector<double> numbers = read_numbers(table, column, rules);
    std::erase_if(numbers, [](double value) { return std::isnan(value); });
    return numbers.empty() ? infer_words(table, column, rules)
                           : infer_numbers(std::move(numbers), table, column);
  }
  const TextCells values =
      spellings_of(column, [&](const std::string& cell) { return rules.lacks_number(cell); }).first;
  const auto nearly_all = [&](auto fits) {
    const auto fitting = static_cast<std::size_t>(std::ranges::count_if(values, fits));
    return fitting > 1 && 10 * fitting >= 9 * values.size();
  };
  if (nearly_all(is_date)) return {ColumnType::date};
  if (values.size() > 1 && std::ranges::all_of(values, is_time_of_day)) {
    rules.form = CellForm::time_of_day;
    return {};
  }
  refuse_spoilt_numbers(table, column, rules, "or give the column to --category or --ignore");
  return infer_words(table, column, rules);
}

/// Also sets the form in `rules`.
Inference given_type(const TableColumn& column, ColumnType type, CellRules& rules) {
  if (rules.form == CellForm::literal && (type == ColumnType::number || type == ColumnType::date)) {
    throw InputError(fmt::format("the column {} is given to --literal, so it cannot be a {}",
                                 quote_cell(column.name), name_of(type)));
  }
  if (type == ColumnType::number) rules.form = form_for_numbers(column, rules);
  return {type, "as given"};
}

std::size_t count_missing(const Table& table, const TableColumn& column, const ColumnSpec& spec) {
  const bool is_quantity = spec.type == ColumnType::number || spec.type == ColumnType::date;
  if (column.cells.empty() && spec.rules.missing.empty()) {
    return static_cast<std::size_t>(
        std::ranges::count_if(column.numbers, [](double value) { return std::isnan(value); }));
  }
  std::size_t missing = 0;
  for (const Index row : column.cells.empty() ? all_indices(table.size())
                                              : rows_to_read_as_text(column, spec.rules)) {
    const std::string cell = column.text(row);
    if (is_quantity ? spec.rules.lacks_number(cell) : spec.rules.lacks_label(cell)) ++missing;
  }
  return missing;
}

/// A column whose type is chosen, but whose cells have not been checked against it.
struct TypedColumn {
  const TableColumn* column;
  CellRules rules;
  Inference inference;
  bool is_given;
};

ColumnSpec check_column(const Table& table, const TypedColumn& typed, ColumnWarnings& guesses,
                        std::vector<Warning>& warnings) {
  const TableColumn& column = *typed.column;
  const Inference& inference = typed.inference;
  ColumnSpec spec = {column.name, inference.type, inference.reason};
  CellRules& rules = spec.rules = typed.rules;
  const auto note = [&spec](std::string_view text) {
    spec.reason.append(spec.reason.empty() ? "" : "; ").append(text);
  };
  if (!inference.doubt.empty()) guesses.may_be_identifier(column, rules, inference.doubt);
  if (spec.type == ColumnType::ignored && !typed.is_given) {
    guesses.left_out(column, rules, inference.reason, inference.cure);
  } else if (spec.type == ColumnType::category) {
    guesses.check_categories(column, rules, typed.is_given);
  } else if (spec.type == ColumnType::number) {
    rules.unit = find_unit(column, rules);
    guesses.check_numbers(column, rules, read_numbers(table, column, rules, warnings));
    if (rules.form == CellForm::time_of_day) note("the time of day, in hours");
    if (rules.form == CellForm::without_units) note("the text around the numbers is dropped");
  } else if (spec.type == ColumnType::date) {
    spec.date_order = choose_date_order(table, column);
    guesses.check_dates(column, rules, read_dates(table, column, spec.date_order, rules));
    if (spec.date_order == DateOrder::day_first) note("day first");
    if (spec.date_order == DateOrder::month_first) note("month first");
  }
  spec.missing = count_missing(table, column, spec);
  return spec;
}

}  // namespace

std::string_view name_of(ColumnType type) {
  switch (type) {
    case ColumnType::number:
      return "number";
    case ColumnType::category:
      return "category";
    case ColumnType::text:
      return "text";
    case ColumnType::sequence:
      return "sequence";
    case ColumnType::date:
      return "date";
    case ColumnType::ignored:
      break;
  }
  return "ignored";
}

std::vector<ColumnSummary> summaries_of(const std::vector<ColumnSpec>& columns) {
  std::vector<ColumnSummary> summaries(columns.size());
  std::ranges::transform(columns, summaries.begin(), [](const ColumnSpec& column) {
    return ColumnSummary{column.name, column.type, column.reason, column.missing};
  });
  return summaries;
}

std::vector<ColumnSpec> infer_columns(const Table& table, std::string_view target,
                                      const std::map<std::string, ColumnType>& types,
                                      const CellRequest& cells, std::vector<Warning>& warnings) {
  const TableColumn* const target_column = target.empty() ? nullptr : &table.column(target);
  std::map<const TableColumn*, ColumnType> given_types;
  for (const std::string& name : cells.literal) {
    given_types[&table.column(name)] = ColumnType::category;
  }
  for (const auto& [name, type] : types) {
    const TableColumn* const column = &table.column(name);
    if (column == target_column && type != ColumnType::number) {
      throw InputError(fmt::format(
          "{} is the target, so it takes no column type but --number; --task says how it is read",
          quote_cell(name)));
    }
    given_types[column] = type;
  }
  if (table.features) return {};

  const ColumnIndex by_name(table);
  std::vector<TypedColumn> columns;
  for (const TableColumn& column : table.columns) {
    if (&by_name[column.name] == target_column) continue;  // Which refuses a repeated name.
    const auto given = given_types.find(&column);
    const bool is_given = given != given_types.end();
    CellRules rules = rules_for(cells, table, column);
    Inference inference =
        is_given ? given_type(column, given->second, rules) : infer_type(table, column, rules);
    columns.push_back({&column, std::move(rules), std::move(inference), is_given});
  }
  const bool none_used = std::ranges::all_of(
      columns, [](const TypedColumn& c) { return c.inference.type == ColumnType::ignored; });
  ColumnWarnings guesses(table, warnings);
  std::vector<ColumnSpec> specs;
  for (TypedColumn& column : columns) {
    if (const auto type = column.inference.last_resort; none_used && type) {
      column.inference = {.type = *type,
                          .reason = "like an identifier, but there is nothing else to learn from",
                          .doubt = "there is nothing else to learn from"};
    }
    specs.push_back(check_column(table, column, guesses, warnings));
  }
  guesses.finish();
  return specs;
}

}  // namespace gramian

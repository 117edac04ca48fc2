#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_set>

#include "gramian/error.h"
#include "table/cells.h"
#include "table/column_index.h"
#include "table/columns.h"
#include "table/unicode_text.h"

namespace gramian {
namespace {

// So few different values are categories, however few the rows.
constexpr std::size_t few_values = 12;

struct Inference {
  ColumnSpec spec;
  /// For a column that is set aside, its type if the table has nothing better.
  std::optional<ColumnType> last_resort = {};
};

Inference typed(ColumnType type, std::string reason = {}) {
  return {{.name = {}, .type = type, .reason = std::move(reason)}};
}

Inference set_aside(std::string reason, std::optional<ColumnType> last_resort = {}) {
  return {typed(ColumnType::ignored, std::move(reason)).spec, last_resort};
}

bool is_identifier_name(const std::string& name) {
  const std::vector<std::string> words = words_of(name);
  if (words.empty() || words[0] == "unnamed" || words.back() == "id") return true;
  const std::set<std::string> names = {"index", "key", "no", "nr", "row", "rownumber", "rownames"};
  const bool camel_case = name.size() > 2 && name[name.size() - 3] >= 'a' &&
                          (name.ends_with("Id") || name.ends_with("ID"));
  return camel_case || names.contains(name_key(name));
}

Inference infer_numbers(const Table& table, const TableColumn& column) {
  std::vector<double> values = read_numbers(table, column);
  std::erase_if(values, [](double value) { return std::isnan(value); });
  if (values.empty()) return set_aside("empty");
  std::sort(values.begin(), values.end());
  if (values.front() == values.back()) return set_aside("constant");
  const std::size_t count = values.size();
  values.erase(std::unique(values.begin(), values.end()), values.end());
  const bool whole =
      std::all_of(values.begin(), values.end(), [](double v) { return v == std::floor(v); });
  const bool counts_rows = count > few_values && values.size() == count &&
                           (values[0] == 0 || values[0] == 1) &&
                           values.back() - values[0] + 1 == static_cast<double>(count);
  if (whole && counts_rows)
    return set_aside("an identifier: it numbers the rows", ColumnType::number);
  if (whole && 10 * values.size() >= 9 * count && is_identifier_name(column.name)) {
    return set_aside("an identifier, by its name and its differing values", ColumnType::number);
  }
  return typed(ColumnType::number);
}

bool are_sequences(const std::vector<std::string_view>& values) {
  std::size_t letters = 0;
  for (const std::string_view value : values) letters += value.size();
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
double mean_words(const std::vector<std::string_view>& values) {
  std::size_t words = 0;
  for (const std::string_view value : values) {
    const bool unspaced = 2 * count_characters(value) < value.size();
    words += unspaced ? words_of(value).size() / 2
                      : 1 + static_cast<std::size_t>(std::count(value.begin(), value.end(), ' '));
  }
  return static_cast<double>(words) / static_cast<double>(values.size());
}

Inference infer_words(const Table& table, const TableColumn& column) {
  std::unordered_set<std::string_view> spellings;
  std::size_t present = 0;
  for (const std::string& cell : column.cells) {
    if (is_missing(cell)) continue;
    ++present;
    spellings.insert(cell);
  }
  const std::vector<std::string_view> values(spellings.begin(), spellings.end());
  const auto dates = static_cast<std::size_t>(std::count_if(values.begin(), values.end(), is_date));
  if (dates > 1 && 10 * dates >= 9 * values.size()) {
    Inference dated = typed(ColumnType::date);
    dated.spec.date_order = find_date_order(column);
    read_dates(table, column, dated.spec.date_order);
    if (dated.spec.date_order != DateOrder::unknown) {
      dated.spec.reason =
          dated.spec.date_order == DateOrder::day_first ? "day first" : "month first";
    }
    return dated;
  }
  refuse_spoilt_numbers(table, column, "or give the column to --category or --ignore");

  std::unordered_set<std::string> keys;
  for (const std::string_view value : values) keys.insert(label_key(value));
  if (values.size() == 1 && present == table.size()) return set_aside("constant");
  const bool mostly_differ = 2 * keys.size() > present;
  const bool many = keys.size() > few_values;
  if (many && are_sequences(values) && (mostly_differ || keys.size() > 100)) {
    return typed(ColumnType::sequence);
  }
  const double words = mean_words(values);
  if ((mostly_differ && words >= 3 && (many || keys.size() == present)) ||
      (keys.size() > 100 && words >= 5)) {
    return typed(ColumnType::text);
  }
  if (mostly_differ && many)
    return set_aside("an identifier: most values differ", ColumnType::text);
  return typed(ColumnType::category,
               fmt::format("{} value{}", keys.size(), keys.size() == 1 ? "" : "s"));
}

Inference given(const TableColumn& column, ColumnType type) {
  Inference inference = typed(type, "as given");
  if (type == ColumnType::date) inference.spec.date_order = find_date_order(column);
  return inference;
}

std::size_t count_missing(const TableColumn& column) {
  return static_cast<std::size_t>(
      std::count_if(column.cells.begin(), column.cells.end(), is_missing) +
      std::count_if(column.numbers.begin(), column.numbers.end(),
                    [](double value) { return std::isnan(value); }));
}

}  // namespace

std::vector<ColumnSpec> infer_columns(const Table& table, std::string_view target,
                                      const std::map<std::string, ColumnType>& overrides) {
  const TableColumn* const target_column = target.empty() ? nullptr : &table.column(target);
  std::map<const TableColumn*, ColumnType> given_types;
  for (const auto& [name, type] : overrides) {
    const TableColumn* const column = &table.column(name);
    if (column == target_column) {
      throw InputError(
          fmt::format("{} is the target, so it takes no column type; --task says how "
                      "it is read",
                      quote_cell(name)));
    }
    given_types[column] = type;
  }
  if (table.features) return {};

  const ColumnIndex by_name(table);
  std::vector<Inference> inferences;
  for (const TableColumn& column : table.columns) {
    if (&by_name[column.name] == target_column) continue;  // Which refuses a repeated name.
    const auto type = given_types.find(&column);
    Inference inference = type != given_types.end()      ? given(column, type->second)
                          : holds_numbers(table, column) ? infer_numbers(table, column)
                                                         : infer_words(table, column);
    inference.spec.name = column.name;
    inference.spec.missing = count_missing(column);
    inferences.push_back(std::move(inference));
  }
  const bool none_used = std::all_of(inferences.begin(), inferences.end(), [](const Inference& i) {
    return i.spec.type == ColumnType::ignored;
  });
  std::vector<ColumnSpec> columns;
  for (auto& [spec, last_resort] : inferences) {
    if (none_used && last_resort) {
      spec.type = *last_resort;
      spec.reason = "like an identifier, but there is nothing else to learn from";
    }
    columns.push_back(std::move(spec));
  }
  return columns;
}

}  // namespace gramian

#include "io/non_data_rows.h"

#include <algorithm>
#include <cmath>

#include "table/cells.h"
#include "table/unicode_text.h"

namespace gramian {
namespace {

bool names_a_total(std::string_view cell) {
  static const std::set<std::string> words = {
      "total",  "totals", "grand total", "subtotal", "sum",   "average", "mean", "summe",
      "gesamt", "totale", "totaal",      "suma",     "итого", "合計",    "合计"};
  constexpr std::size_t longest = 12;
  if (cell.ends_with(':')) cell.remove_suffix(1);
  return cell.size() <= longest && words.contains(fold(cell));
}

bool is_rule(const Record& row) {
  return row.filled() > 1 && std::all_of(row.cells.begin(), row.cells.end(), [](const auto& cell) {
           return cell.find_first_not_of("-=:[]()") == std::string::npos;
         });
}

}  // namespace

std::optional<std::string> NonDataRows::check(const Record& row, bool is_last, char decimal_mark) {
  const std::size_t above = rows_++;
  if (above == 0 && is_rule(row)) {
    return "the first row has only dashes; remove it if it belongs to the header, or write NA for "
           "missing values";
  }
  sums_.resize(std::max(sums_.size(), row.cells.size()));
  std::size_t sums = 0;
  for (std::size_t k = 0; k < row.cells.size(); ++k) {
    const double value = parse_amount(row.cells[k], decimal_mark).value_or(Amount{}).value;
    if (value == 0) continue;
    Sum& sum = sums_[k];
    if (sum.terms > 2 && std::abs(sum.value - value) <= 1e-6 * std::abs(value)) ++sums;
    sum = {sum.value + value, sum.terms + 1};
  }
  // A word that the rows above have used too is a category.
  const bool named =
      names_a_total(row.first_value()) && total_labels_.insert(fold(row.first_value())).second;
  const bool is_total =
      named ? sums > 0 || (is_last && above > 1 &&
                           std::any_of(row.cells.begin(), row.cells.end(), is_number))
            : is_last && above > 3 && sums > 1 && sums + 1 >= row.filled();
  if (is_total) return "this row sums up the others; remove it";
  return std::nullopt;
}

}  // namespace gramian

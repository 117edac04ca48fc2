#include "table/cells/dates.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <limits>

#include "data/arrays.h"
#include "gramian/error.h"
#include "table/cells/unicode_text.h"

namespace gramian {
namespace {

constexpr double seconds_a_day = 86400;

struct Part {
  int value = 0;
  std::size_t digits = 0;  ///< 0 for the name of a month.
};

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::optional<Part> take_number(std::string_view& text, std::size_t most_digits) {
  Part part;
  for (; part.digits < most_digits && !text.empty() && text[0] >= '0' && text[0] <= '9';
       text.remove_prefix(1)) {
    part = {10 * part.value + (text[0] - '0'), part.digits + 1};
  }
  return part.digits > 0 ? std::optional(part) : std::nullopt;
}

std::optional<Part> take_part(std::string_view& text) {
  constexpr std::array<std::string_view, 12> months = {
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  if (const std::optional<Part> number = take_number(text, 4)) return number;
  for (std::size_t k = 0; k < months.size(); ++k) {
    if (take(text, months[k]) || take(text, months[k].substr(0, 3))) {
      return Part{static_cast<int>(k) + 1};
    }
  }
  return std::nullopt;
}

/// Reads `h:m[:s[.fraction]][ am| pm][z| utc|±hh[:mm]]` as seconds after midnight in UTC.
std::optional<double> parse_time(std::string_view text) {
  const auto hours = take_number(text, 2);
  if (!take(text, ":")) return std::nullopt;
  const auto minutes = take_number(text, 2);
  const auto seconds = take(text, ":") ? take_number(text, 2) : Part{};
  if (!hours || !minutes || !seconds) return std::nullopt;
  if (hours->value > 24 || minutes->value > 59 || seconds->value > 60) return std::nullopt;
  double time = 3600 * hours->value + 60 * minutes->value + seconds->value;
  if (const auto fraction = take(text, ".") ? take_number(text, 9) : std::nullopt) {
    time += fraction->value / std::pow(10.0, static_cast<double>(fraction->digits));
  }
  take(text, " ");
  if (take(text, "am")) {
    if (hours->value == 12) time -= seconds_a_day / 2;
  } else if (take(text, "pm")) {
    if (hours->value < 12) time += seconds_a_day / 2;
  } else if (const bool east = take(text, "+"); east || take(text, "-")) {
    const auto zone_hours = take_number(text, 2);
    if (!zone_hours) return std::nullopt;
    take(text, ":");
    const int zone = 3600 * zone_hours->value + 60 * take_number(text, 2).value_or(Part{}).value;
    time += east ? -zone : zone;
  }
  return text.empty() || text == "z" || text == "utc" ? std::optional(time) : std::nullopt;
}

std::optional<double> days_of(Part year, Part month, Part day) {
  if (year.digits == 2) year.value += year.value < 69 ? 2000 : 1900;  // As POSIX has it.
  if ((year.digits != 2 && year.digits != 4) || month.digits > 2) return std::nullopt;
  if (day.digits == 0 || day.digits > 2) return std::nullopt;
  const auto date = std::chrono::year(year.value) / month.value / day.value;
  if (!date.ok()) return std::nullopt;
  return static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
}

std::optional<double> take_day(std::string_view& text, DateOrder order) {
  const auto first = take_part(text);
  if (!first || text.empty()) return std::nullopt;
  if (text[0] >= 'a' && text[0] <= 'z') {  // As in 05mar2019.
    const auto month = take_part(text);
    const auto year = take_number(text, 4);
    return month && year ? days_of(*year, *month, *first) : std::nullopt;
  }
  const std::string_view separator = text.substr(0, 1);
  if (separator.find_first_of("-/. ") != 0) return std::nullopt;
  text.remove_prefix(1);
  const auto second = take_part(text);
  if (!second) return std::nullopt;
  if (text.empty() && first->digits == 4 && second->digits == 2 && separator == "-") {
    return days_of(*first, *second, {1, 1});
  }
  if (first->digits == 0) take(text, ",");
  const auto third = take(text, separator) ? take_part(text) : std::nullopt;
  if (!third) return std::nullopt;
  if (first->digits == 0) return days_of(*third, *first, *second);
  if (separator == " " && second->digits != 0) return std::nullopt;
  if (first->digits == 4) return days_of(*first, *second, *third);
  const auto day_first = days_of(*third, *second, *first);
  if (second->digits == 0 || separator == "." || order == DateOrder::day_first) return day_first;
  const auto month_first = days_of(*third, *first, *second);
  return order == DateOrder::month_first || month_first == day_first ? month_first : std::nullopt;
}

}  // namespace

std::optional<double> parse_date(std::string_view cell, DateOrder order) {
  constexpr std::size_t longest = 48;
  if (cell.size() > longest) return std::nullopt;
  const std::string folded = fold(cell);
  std::string_view text = folded;
  const std::optional<double> day = take_day(text, order);
  if (!day || text.empty()) return day;
  if (!take(text, "t") && !take(text, " ") && !take(text, ", ") && !take(text, ":"))
    return std::nullopt;
  const std::optional<double> time = parse_time(text);
  return time ? std::optional(*day + *time / seconds_a_day) : std::nullopt;
}

bool is_date(std::string_view cell) {
  return parse_date(cell, DateOrder::day_first) || parse_date(cell, DateOrder::month_first);
}

std::optional<double> parse_time_of_day(std::string_view cell) {
  // A ratio or a score, such as 3:1, has no two digits of minutes.
  const std::size_t colon = cell.substr(0, 3).find(':');
  if (colon == std::string_view::npos) return std::nullopt;
  std::string_view rest = cell.substr(colon + 1);
  if (take_number(rest, 2).value_or(Part{}).digits != 2) return std::nullopt;
  const std::optional<double> seconds = parse_time(fold(cell));
  return seconds ? std::optional(*seconds / 3600) : std::nullopt;
}

bool is_time_of_day(std::string_view cell) { return parse_time_of_day(cell).has_value(); }

DateOrder choose_date_order(const Table& table, const TableColumn& column, DateOrder in_training) {
  if (table.date_order != DateOrder::unknown) return table.date_order;
  if (in_training != DateOrder::unknown) return in_training;
  const TextCells spellings = column.cells.distinct().values;
  for (const std::string& cell : spellings) {
    const bool day_first = parse_date(cell, DateOrder::day_first).has_value();
    if (day_first != parse_date(cell, DateOrder::month_first).has_value()) {
      return day_first ? DateOrder::day_first : DateOrder::month_first;
    }
  }
  return DateOrder::unknown;
}

std::vector<double> read_dates(const Table& table, const TableColumn& column, DateOrder order,
                               const CellRules& rules) {
  const DistinctCells spellings = as_text(column).distinct();
  std::vector<double> days(spellings.values.size(), std::numeric_limits<double>::quiet_NaN());
  for (std::size_t k = 0; k < days.size(); ++k) {
    const std::string cell = spellings.values[k];
    if (rules.lacks_number(cell)) continue;
    if (const std::optional<double> day = parse_date(cell, order)) {
      days[k] = *day;
      continue;
    }
    const std::string_view cause =
        !is_date(cell) ? "is not a date; write it as 2024-12-31, name it with --missing in training"
        : order == DateOrder::unknown
            ? "does not show whether the day or the month comes first; say which with --date-order "
              "dmy or mdy, write dates as 2024-12-31"
            : "has its day and month in another order than expected; give the file's order with "
              "--date-order dmy or mdy, write dates as 2024-12-31";
    throw InputError(fmt::format("{} {}, or train with the column given to --category or --ignore",
                                 describe_cell(table, column, spellings.first_rows[k]), cause));
  }
  return gather(days, spellings.places);
}

std::string date_text(double days) {
  constexpr double farthest = 1e7;  // Within the years that std::chrono has.
  const auto whole = static_cast<int>(std::floor(std::clamp(days, -farthest, farthest)));
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(whole))};
  return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

}  // namespace gramian

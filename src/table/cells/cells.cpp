#include "table/cells/cells.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>
#include <string>

#include "base/from_chars.h"
#include "table/cells/unicode_text.h"

namespace gramian {
namespace {

using Spellings = std::initializer_list<std::string_view>;

constexpr std::string_view no_break_space = "\u00A0";
constexpr std::string_view narrow_space = "\u202F";

std::string_view take_prefix(std::string_view& text, Spellings choices) {
  for (const std::string_view choice : choices) {
    if (!text.starts_with(choice)) continue;
    text.remove_prefix(choice.size());
    return choice;
  }
  return {};
}

std::string_view take_suffix(std::string_view& text, Spellings choices) {
  for (const std::string_view choice : choices) {
    if (!text.ends_with(choice)) continue;
    text.remove_suffix(choice.size());
    return choice;
  }
  return {};
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::find_if_not(text.begin(), text.end(), is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

bool is_spelled(std::string_view cell, Spellings spellings) {
  constexpr std::size_t longest = 9;
  if (cell.size() > longest || is_digit(cell.back())) return false;
  return std::find(spellings.begin(), spellings.end(), fold(cell)) != spellings.end();
}

std::optional<double> parse_plain(std::string_view text) {
  double value = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end || !std::isfinite(value)) return std::nullopt;
  return value;
}

/// A short cut for the commonest numbers with a decimal comma.
std::optional<double> parse_plain_with_comma(std::string_view text) {
  std::array<char, 32> with_point = {};
  if (text.size() > with_point.size() || text.find('.') != std::string_view::npos) {
    return std::nullopt;
  }
  std::ranges::replace_copy(text, with_point.begin(), ',', '.');
  return parse_plain({with_point.data(), text.size()});
}

/// The digits before the decimal mark, in groups of three, or of two and three as in India.
std::optional<std::string> take_whole_part(std::string_view& text, char decimal_mark) {
  std::string digits(take_digits(text));
  const std::string_view mark = decimal_mark == '.' ? "," : ".";
  const std::string_view separator =
      take_prefix(text, {mark, " ", no_break_space, narrow_space, "\u2009", "'", "\u2019"});
  if (separator.empty()) return digits;
  if (digits.empty() || digits.size() > 3 || digits[0] == '0') return std::nullopt;
  while (true) {
    const std::string_view group = take_digits(text);
    digits += group;
    const bool last = take_prefix(text, {separator}).empty();
    if (group.size() != 3 && (last || group.size() != 2 || separator != ",")) return std::nullopt;
    if (last) return digits;
  }
}

std::optional<Amount> parse_signed_amount(std::string_view cell, char decimal_mark) {
  if (const auto value = decimal_mark == '.' ? parse_plain(cell) : parse_plain_with_comma(cell)) {
    return Amount{*value};
  }
  if (std::none_of(cell.begin(), cell.end(), is_digit)) return std::nullopt;
  const Spellings signs = {"-", "+", "\u2212"};
  const Spellings symbols = {"%", "$", "\u20AC", "\u00A3", "\u00A5", "\u20B9"};
  std::string_view sign = take_prefix(cell, signs);
  std::string_view symbol = take_prefix(cell, symbols);
  if (symbol.empty()) symbol = take_suffix(cell, symbols);
  if (!symbol.empty()) cell = trim(cell);
  if (sign.empty()) sign = take_prefix(cell, signs);

  std::optional<std::string> plain = take_whole_part(cell, decimal_mark);
  if (!plain) return std::nullopt;
  if (cell.starts_with(decimal_mark)) {
    cell.remove_prefix(1);
    plain->append(".").append(take_digits(cell));
  }
  if (!cell.empty() && cell[0] != 'e' && cell[0] != 'E') return std::nullopt;
  const std::optional<double> size = parse_plain(plain->append(cell));
  if (!size) return std::nullopt;
  const double value = sign.empty() || sign == "+" ? *size : -*size;
  return Amount{symbol == "%" ? value / 100 : value, symbol};
}

/// Accountants write a negative amount as (5), ($5) or $(5).
std::optional<Amount> parse_bracketed_amount(std::string_view cell, char decimal_mark) {
  const std::size_t open = cell.find('(');
  const std::size_t close = cell.find(')', open);
  if (close == std::string_view::npos || cell.find_first_of("+-") != std::string_view::npos) {
    return std::nullopt;
  }
  const std::string_view before = cell.substr(0, open);
  const std::string_view after = cell.substr(close + 1);
  if (std::ranges::any_of(before, is_digit) || std::ranges::any_of(after, is_digit)) {
    return std::nullopt;
  }
  const std::string_view inside = trim(cell.substr(open + 1, close - open - 1));
  return parse_signed_amount(fmt::format("-{}{}{}", before, inside, after), decimal_mark);
}

bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

/// Takes a minus sign from the text before a number, unless it is a hyphen, as in A-17.
bool take_minus(std::string_view& before) {
  const Spellings minus = {"-", "\u2212"};
  if (!take_prefix(before, minus).empty()) return true;
  std::string_view rest = before;
  if (take_suffix(rest, minus).empty() || is_letter(rest.back())) return false;
  before = rest;
  return true;
}

}  // namespace

std::string_view trim(std::string_view cell) {
  const auto is_space = [](char c) { return static_cast<unsigned char>(c) <= ' '; };
  const Spellings wide_spaces = {no_break_space, narrow_space, "\u3000", "\uFEFF"};
  do {
    while (!cell.empty() && is_space(cell.front())) cell.remove_prefix(1);
    while (!cell.empty() && is_space(cell.back())) cell.remove_suffix(1);
    if (cell.empty() || ((cell.front() | cell.back()) & 0x80) == 0) break;
  } while (!take_prefix(cell, wide_spaces).empty() || !take_suffix(cell, wide_spaces).empty());
  return cell;
}

bool is_missing_label(std::string_view cell) {
  return cell.empty() ||
         is_spelled(cell, {"na", "n/a", "n.a.", "nan", "-nan", "null", "?", "#n/a", "#na", "<na>",
                           "(null)"}) ||
         cell == "\\N" || cell == "NaT";
}

bool is_missing(std::string_view cell) {
  return is_missing_label(cell) || is_spelled(cell, {"none", "nil", "missing", "(blank)", "-", "--",
                                                     "\u2013", "\u2014", "."});
}

std::optional<Amount> parse_amount(std::string_view cell, char decimal_mark) {
  const std::optional<Amount> amount = parse_signed_amount(cell, decimal_mark);
  return amount ? amount : parse_bracketed_amount(cell, decimal_mark);
}

std::optional<Amount> find_amount(std::string_view cell, char decimal_mark) {
  constexpr std::string_view digits = "0123456789";
  std::size_t first = cell.find_first_of(digits);
  if (first == std::string_view::npos) return std::nullopt;
  std::size_t last = cell.find_last_of(digits);
  // The last digit of "5 m2" belongs to the unit, but that of "5e2" does not.
  if (last > first && is_letter(cell[last - 1]) && (cell[last - 1] | 0x20) != 'e') {
    last = cell.find_last_of(digits, last - 1);
  }
  // The point of ".5" belongs to the number, but that of "Rs.5" does not.
  if (first > 0 && (cell[first - 1] == '.' || cell[first - 1] == ',') &&
      (first == 1 || !is_letter(cell[first - 2]))) {
    --first;
  }
  const auto size = parse_signed_amount(cell.substr(first, last + 1 - first), decimal_mark);
  if (!size) return std::nullopt;
  std::string_view before = cell.substr(0, first);
  std::string_view after = cell.substr(last + 1);
  const bool bracketed = (before.starts_with('(') || before.ends_with('(')) &&
                         (!take_suffix(after, {")"}).empty() || !take_prefix(after, {")"}).empty());
  if (bracketed && take_prefix(before, {"("}).empty()) before.remove_suffix(1);
  // Some ledgers write the sign last. The hyphen of "3-room" is none.
  const bool sign_is_last = after == "-" || after.starts_with("- ");
  if (sign_is_last) after.remove_prefix(1);
  const bool negative = take_minus(before) || bracketed || sign_is_last;
  take_prefix(before, {"+"});
  return Amount{negative ? -size->value : size->value, trim(trim(after).empty() ? before : after)};
}

std::optional<double> parse_bare_number(std::string_view cell, char decimal_mark) {
  constexpr double largest_exact = 9007199254740991;
  const std::optional<Amount> amount = parse_signed_amount(cell, decimal_mark);
  if (!amount || !amount->symbol.empty() || std::abs(amount->value) > largest_exact) {
    return std::nullopt;
  }
  return amount->value;
}

std::optional<double> parse_bare_number(std::string_view cell) {
  const std::optional<double> number = parse_bare_number(cell, '.');
  return number ? number : parse_bare_number(cell, ',');
}

std::optional<bool> parse_truth(std::string_view cell) {
  if (cell.empty() || !is_spelled(cell, {"true", "false"})) return std::nullopt;
  return is_spelled(cell, {"true"});
}

std::string shortest_text(double value) {
  return std::isnan(value) ? "" : fmt::format("{}", value == 0 ? 0 : value);
}

bool is_number(std::string_view cell) { return parse_amount(cell, '.') || parse_amount(cell, ','); }

bool has_two_readings(std::string_view cell) {
  if (cell.find_first_of(".,") == std::string_view::npos) return false;
  const std::optional<Amount> with_comma = find_amount(cell, ',');
  const std::optional<Amount> with_point = with_comma ? find_amount(cell, '.') : std::nullopt;
  return with_comma && with_point && with_comma->value != with_point->value;
}

}  // namespace gramian

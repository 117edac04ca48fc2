#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/from_chars.h"
#include "gramian/error.h"
#include "gramian/front/text.h"

namespace gramian {
namespace {

using Digits = std::array<char, 32>;

void append_digits(std::string& text, const Digits& digits, const char* end) {
  text.append(digits.data(), static_cast<std::size_t>(end - digits.data()));
}

/// Tells underflow from overflow, which std::from_chars reports alike.
bool is_tiny(std::string_view number) {
  const std::string_view mantissa = number.substr(0, number.find_first_of("eE"));
  const auto point = static_cast<double>(std::min(mantissa.find('.'), mantissa.size()));
  const auto first_digit = static_cast<double>(mantissa.find_first_of("123456789"));
  const std::string_view exponent = number.substr(mantissa.size());
  double power = 0;
  for (const char c : exponent) {
    if (is_digit(c)) power = 10 * power + (c - '0');
  }
  if (exponent.find('-') != std::string_view::npos) power = -power;
  return point - first_digit + power < 0;
}

bool is_control(char c) { return static_cast<unsigned char>(c) < ' '; }

[[noreturn]] void refuse_number(std::string_view word) {
  std::string_view hint;
  if (std::any_of(word.begin(), word.end(), is_control)) {
    hint = "; this looks like binary data or UTF-16, not plain text";
  } else if (word.find(',') != std::string_view::npos) {
    hint = "; a comma is neither a decimal point nor a separator here";
  }
  throw InputError(fmt::format("{} is not a number{}", quote_word(word), hint));
}

}  // namespace

double parse_number(std::string_view word) {
  std::string_view number = word;
  if (number.starts_with('+') && !number.starts_with("+-")) number.remove_prefix(1);
  const char* const end = number.data() + number.size();
  double value = 0;
  const auto [stop, error] = from_chars(number.data(), end, value);
  if (error == std::errc::invalid_argument || stop != end) refuse_number(word);
  if (error == std::errc::result_out_of_range) {
    if (is_tiny(number)) return 0;
    throw InputError(fmt::format("{} overflows: the limit is 1.8e308", quote_word(word)));
  }
  if (!std::isfinite(value)) {
    throw InputError(fmt::format("{} is not a finite number", quote_word(word)));
  }
  return value;
}

std::int64_t parse_whole_number(std::string_view word, std::int64_t least, std::int64_t most) {
  const double value = parse_number(word);
  if (value != std::floor(value) || value < static_cast<double>(least) ||
      value > static_cast<double>(most)) {
    throw InputError(
        fmt::format("{} is not a whole number from {} to {}", quote_word(word), least, most));
  }
  return static_cast<std::int64_t>(value);
}

std::vector<std::string_view> split_words(std::string_view line) {
  line = line.substr(0, line.find('#'));
  std::vector<std::string_view> words;
  for (std::size_t begin = line.find_first_not_of(" \t"); begin != std::string_view::npos;) {
    const std::size_t end = std::min(line.find_first_of(" \t", begin), line.size());
    words.push_back(line.substr(begin, end - begin));
    begin = line.find_first_not_of(" \t", end);
  }
  return words;
}

std::string quote_word(std::string_view word) {
  constexpr std::size_t longest = 40;
  std::string text = "'";
  for (const char c : word.substr(0, longest)) {
    const auto byte = static_cast<unsigned char>(c);
    text += is_control(c) || byte > '~' ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
  }
  return text + (word.size() > longest ? "...'" : "'");
}

void append_exact(std::string& text, double value) {
  Digits digits;
  append_digits(text, digits, fmt::format_to(digits.data(), FMT_COMPILE("{}"), value));
}

void append_label(std::string& text, double label) {
  // From here on fmt writes an exponent, and every double is whole.
  constexpr double exponent_form = 1e16;
  if (std::abs(label) >= exponent_form) {
    text += fmt::format("{:.0f}", label);
  } else {
    append_exact(text, label == 0 ? 0 : label);
  }
}

void append_rounded(std::string& text, double value, int digits) {
  Digits out;
  const auto written =
      std::to_chars(out.data(), out.data() + out.size(), value, std::chars_format::general, digits);
  append_digits(text, out, written.ptr);
}

void append_index(std::string& text, std::size_t index) {
  Digits digits;
  append_digits(text, digits, fmt::format_to(digits.data(), FMT_COMPILE("{}:"), index));
}

}  // namespace gramian

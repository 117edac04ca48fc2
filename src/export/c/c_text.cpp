#include "export/c/c_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "export/precision.h"
#include "kernel/kernel_node.h"

namespace gramian {
namespace {

constexpr std::size_t c_line_length = 100;
/// C99 promises no longer string literal.
constexpr std::size_t longest_c_string = 4095;

}  // namespace

std::string_view c_type(CReal real) { return real == CReal::single ? "float" : "double"; }

std::string c_number(double value, CReal real) {
  const bool is_single = real == CReal::single;
  if (std::isnan(value)) return is_single ? "NAN" : "(double)NAN";
  if (std::isinf(is_single ? static_cast<float>(value) : value)) {
    return fmt::format("{}HUGE_VAL{}", value < 0 ? "-" : "", is_single ? "F" : "");
  }
  std::string text =
      is_single ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{}", value);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return is_single ? text + 'f' : text;
}

std::string c_string(std::string_view text) {
  std::string literal = "\"";
  char previous = 0;
  for (const char c : text) {
    const bool marks_comment = (previous == '*' && c == '/') || (previous == '/' && c == '*');
    if (c == '"' || c == '\\' || (c == '?' && previous == '?')) {
      // Two question marks would start a trigraph.
      literal += {'\\', c};
    } else if (c < ' ' || c > '~' || marks_comment) {
      // An octal escape ends after three digits, whereas a hexadecimal one would run on.
      literal += fmt::format("\\{:03o}", static_cast<unsigned char>(c));
    } else {
      literal += c;
    }
    previous = c;
  }
  return literal + '"';
}

std::string c_words(std::string_view text) {
  std::string words;
  for (const char c : text) {
    if (is_name_character(c) && c != '_') {
      words += c;
    } else if (!words.empty() && words.back() != '_') {
      words += '_';
    }
  }
  if (words.ends_with('_')) words.pop_back();
  return words;
}

std::string in_capitals(std::string text) {
  for (char& c : text) {
    if (c >= 'a' && c <= 'z') c = static_cast<char>(c - 'a' + 'A');
  }
  return text;
}

std::string UniqueNames::take(const std::string& wanted) {
  std::string name = wanted;
  for (int copy = 2; !taken_.insert(name).second; ++copy) name = fmt::format("{}_{}", wanted, copy);
  return name;
}

CText::CText(const std::string& name, CReal real)
    : real_(real),
      fields_(
          {{"name", name}, {"NAME", in_capitals(name)}, {"f", real == CReal::single ? "f" : ""}}) {}

std::string CText::expand(std::string_view pattern, const Fields& fields) const {
  std::string text;
  for (std::size_t start = 0; (start = pattern.find('@')) != std::string_view::npos;) {
    const std::size_t end = pattern.find('@', start + 1);
    const std::string field(pattern.substr(start + 1, end - start - 1));
    text += pattern.substr(0, start);
    text += fields.contains(field) ? fields.at(field) : fields_.at(field);
    pattern.remove_prefix(end + 1);
  }
  return text.append(pattern);
}

template <class Item>
void CText::add_items(std::string_view declaration, std::size_t count, const Item& item) {
  text_ += fmt::format("{}[{}] = {{", declaration, std::max<std::size_t>(count, 1));
  std::size_t column = c_line_length;
  for (std::size_t k = 0; k < count; ++k) {
    const std::string next = item(k);
    if (column + next.size() + 2 > c_line_length) {
      text_ += "\n ";
      column = 1;
    }
    text_ += ' ' + next + ',';
    column += next.size() + 2;
  }
  text_ += count == 0 ? "0};\n" : "\n};\n";
}

void CText::add_array(std::string_view type, std::string_view name,
                      std::span<const std::string> items) {
  add_items(fmt::format("static const {} {}", type, name), items.size(),
            [items](std::size_t k) { return items[k]; });
}

void CText::add_numbers(std::string_view name, std::span<const double> values, CReal real) {
  const CReal stored = are_floats(values) ? CReal::single : real;
  add_items(fmt::format("static const {} {}", c_type(stored), name), values.size(),
            [&](std::size_t k) { return values[k] == 0 ? "0" : c_number(values[k], stored); });
}

void CText::add_indices(std::string_view name, std::span<const std::size_t> values) {
  const std::size_t largest = values.empty() ? 0 : std::ranges::max(values);
  const int bits = largest <= UINT8_MAX ? 8 : largest <= UINT16_MAX ? 16 : 32;
  add_items(fmt::format("static const uint{}_t {}", bits, name), values.size(),
            [values](std::size_t k) { return std::to_string(values[k]); });
}

void CText::add_strings(std::string_view linkage, const std::string& name,
                        std::span<const std::string> texts) {
  std::vector<std::string> items;
  for (const std::string& text : texts) {
    if (text.size() <= longest_c_string) {
      items.push_back(c_string(text));
      continue;
    }
    items.push_back(fmt::format("{}_{}", name, items.size()));
    add_items("static const char " + items.back(), text.size() + 1, [&text](std::size_t k) {
      return fmt::format("'\\{:o}'", static_cast<unsigned char>(text[k]));
    });
  }
  add_items(fmt::format("{}const char *const {}", linkage, name), items.size(),
            [&items](std::size_t k) { return items[k]; });
}

}  // namespace gramian

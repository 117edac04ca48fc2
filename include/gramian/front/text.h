#ifndef GRAMIAN_FRONT_TEXT_H
#define GRAMIAN_FRONT_TEXT_H

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "gramian/context.h"
#include "gramian/error.h"

namespace gramian {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }

/// A finite decimal number with an optional sign. One too small for a double is 0.
/// Throws InputError, quoting the word and naming the cause.
double parse_number(std::string_view word);

/// As parse_number, for a whole number within [least, most].
std::int64_t parse_whole_number(std::string_view word, std::int64_t least, std::int64_t most);

/// The words of a line, up to a `#` comment.
std::vector<std::string_view> split_words(std::string_view line);

/// A word for a message: in quotes, cut short, and with unprintable bytes spelled out.
std::string quote_word(std::string_view word);

/// The fewest digits that read back as the same double.
void append_exact(std::string& text, double value);

/// As append_exact, but a whole number never has an exponent, since LIBSVM reads labels with %d.
void append_label(std::string& text, double label);

/// As printf's %.*g.
void append_rounded(std::string& text, double value, int digits);

/// `index:`
void append_index(std::string& text, std::size_t index);

/// A kernel's text for people to read, with each long list of weights cut to its first few. If it
/// has weights, its numbers are rounded too.
std::string shorten_weights(std::string_view kernel);

/// Whether a spreadsheet would compute something from it. A signed number or word, such as -1 or
/// +ve, can do no harm, and is left for the programs that compare labels.
bool is_formula(std::string_view text);

/// The text, in quotes if it holds a separator, a quote or a line end.
std::string csv_field(const std::string& text);

/// Counts the code points of UTF-8 text.
std::size_t count_characters(std::string_view text);

inline Device device_named(std::string_view name) {
  if (name == "cpu") return Device::cpu;
  if (name == "cuda") return Device::cuda;
  throw InputError("the device must be cpu or cuda, not \"" + std::string(name) + '"');
}

}  // namespace gramian

#endif

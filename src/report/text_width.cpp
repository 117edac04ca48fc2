#include "report/text_width.h"

#include <algorithm>

namespace gramian::report {
namespace {

/// The width, as a share of the font's size, of the character that begins with this byte.
double width_of_byte(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  if (byte >= 0xf0) return 1.3;   // Emoji.
  if (byte >= 0xe0) return 1;     // Ideographs and most other scripts.
  if (byte >= 0xc0) return 0.72;  // Accents, Greek and Cyrillic.
  if (byte >= 0x80) return 0;     // The rest of a character.
  const auto is_among = [letter](std::string_view letters) {
    return letters.find(letter) != std::string_view::npos;
  };
  if (is_among(" !'(),-./:;I[]fijlrt|")) return 0.34;
  if (is_among("%@MWmw")) return 0.95;
  return letter >= 'A' && letter <= 'Z' ? 0.75 : 0.58;
}

}  // namespace

double text_width(std::string_view text, double font_size) {
  double width = 0;
  for (const char letter : text) width += width_of_byte(letter);
  return width * font_size;
}

std::string fit_text(std::string_view text, double pixels, double font_size) {
  if (text_width(text, font_size) <= pixels) return std::string(text);
  double room = pixels / font_size - 1;
  std::size_t end = 0;
  for (; end < text.size(); ++end) {
    room -= width_of_byte(text[end]);
    if (room < 0) break;
  }
  return std::string(text.substr(0, end)) + "…";
}

std::string fit_name(std::string_view text, double pixels, double font_size) {
  if (text_width(text, font_size) <= pixels) return std::string(text);
  std::string_view tail;
  double width = 0;
  for (std::size_t start = text.size(); start-- > 0 && width <= pixels / 2;) {
    const double letter = width_of_byte(text[start]) * font_size;
    width += letter;
    if (letter > 0 && width <= pixels / 2) tail = text.substr(start);
  }
  return fit_text(text, pixels - text_width(tail, font_size), font_size) + std::string(tail);
}

std::vector<std::string> wrap_text(std::string_view text, double pixels, double font_size) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    const std::string word = fit_name(text.substr(0, text.find(' ')), pixels, font_size);
    text.remove_prefix(std::min(text.find(' '), text.size() - 1) + 1);
    if (!lines.empty() && text_width(lines.back() + ' ' + word, font_size) <= pixels) {
      lines.back() += ' ' + word;
    } else {
      lines.push_back(word);
    }
  }
  return lines;
}

}  // namespace gramian::report

#ifndef GRAMIAN_REPORT_PAGE_HTML_H
#define GRAMIAN_REPORT_PAGE_HTML_H

#include <string>
#include <string_view>
#include <vector>

#include "report/colours.h"

// The parts that the page is built from. A parameter named `html` is markup. All others are text,
// and are escaped here.

namespace gramian::report::html {

/// Nothing if `html` is empty.
std::string section(std::string_view heading, std::string_view html);
std::string subheading(std::string_view text);
std::string paragraph(std::string_view text, std::string_view kind = "");
std::string code(std::string_view text);
std::string list(const std::vector<std::string>& items);
/// Folded away until the reader opens it.
std::string folded(std::string_view summary, std::string_view html);

/// A box with a title above `html` and a caption beneath it.
std::string figure(std::string_view title, std::string_view html, std::string_view caption,
                   std::string_view kind = "");
/// Figures side by side, as many as fit.
std::string figures(std::string_view html);
/// Shows whichever of two pictures suits the screen.
std::string by_width(std::string_view narrow_html, std::string_view wide_html);

struct Row {
  std::vector<std::string> cells;
  bool is_marked = false;
};
/// In a table of the kind "numbers", the columns after the first are set to the right.
std::string table(const std::vector<std::string>& headings, const std::vector<Row>& rows,
                  std::string_view kind = "");

struct Bar {
  std::string label;
  double value = 0;
  std::string text = {};  ///< The value, for the reader.
};
/// Bars start at a common zero. If they are signed, their colour says which way they point.
std::string bars(const std::vector<Bar>& bars, bool are_signed);
constexpr Colour up_colour = 0xd55e00;
constexpr Colour down_colour = 0x0072b2;

struct Key {
  Colour colour = 0;
  std::string text;
};
/// A legend that wraps as text does.
std::string keys(const std::vector<Key>& keys);

struct Card {
  std::string value;
  std::string label;
};
std::string cards(const std::vector<Card>& cards);

}  // namespace gramian::report::html

#endif

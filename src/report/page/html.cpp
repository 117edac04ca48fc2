#include "report/page/html.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/markup.h"

namespace gramian::report::html {
namespace {

std::string element(std::string_view tag, std::string_view kind, std::string_view html) {
  return fmt::format("<{0}{1}>{2}</{0}>\n", tag,
                     kind.empty() ? "" : fmt::format(" class=\"{}\"", kind), html);
}

}  // namespace

std::string section(std::string_view heading, std::string_view html) {
  if (html.empty()) return "";
  return element("section", "", element("h2", "", escape(heading)) + std::string(html));
}

std::string subheading(std::string_view text) { return element("h3", "", escape(text)); }

std::string paragraph(std::string_view text, std::string_view kind) {
  return text.empty() ? "" : element("p", kind, escape(text));
}

std::string code(std::string_view text) { return element("pre", "", escape(text)); }

std::string list(const std::vector<std::string>& items) {
  std::string html;
  for (const std::string& item : items) html += element("li", "", escape(item));
  return element("ul", "", html);
}

std::string folded(std::string_view summary, std::string_view html) {
  return element("details", "", element("summary", "", escape(summary)) + std::string(html));
}

std::string figure(std::string_view title, std::string_view html, std::string_view caption,
                   std::string_view kind) {
  return element("figure", kind,
                 fmt::format("{}{}{}", title.empty() ? "" : element("h4", "", escape(title)), html,
                             caption.empty() ? "" : element("figcaption", "", escape(caption))));
}

std::string figures(std::string_view html) {
  return html.empty() ? "" : element("div", "figures", html);
}

std::string by_width(std::string_view narrow_html, std::string_view wide_html) {
  return element("div", "on-narrow", narrow_html) + element("div", "on-wide", wide_html);
}

std::string table(const std::vector<std::string>& headings, const std::vector<Row>& rows,
                  std::string_view kind) {
  const auto row_of_cells = [](const Row& row, std::string_view tag) {
    std::string cells;
    for (const std::string& cell : row.cells) cells += element(tag, "", escape(cell));
    return element("tr", row.is_marked ? "marked" : "", cells);
  };
  std::string html = headings.empty() ? "" : row_of_cells({headings}, "th");
  for (const Row& row : rows) html += row_of_cells(row, "td");
  return element("div", "sheet", element("table", kind, html));
}

std::string bars(const std::vector<Bar>& bars, bool are_signed) {
  // Halves, so that the range cannot overflow.
  double low = 0;
  double high = 0;
  for (const Bar& bar : bars) {
    low = std::min(low, bar.value / 2);
    high = std::max(high, bar.value / 2);
  }
  const auto percent = [&](double half) { return high > low ? 100 * (half / (high - low)) : 0; };
  std::string html;
  for (const Bar& bar : bars) {
    const Colour colour = !are_signed ? muted : bar.value > 0 ? up_colour : down_colour;
    html += fmt::format(
        "<span class=\"label\">{}</span><span class=\"track\"><span style=\"margin-left:{:.1f}%;"
        "width:{:.1f}%;background:{}\"></span></span><span class=\"value\">{}</span>\n",
        escape(bar.label), percent(std::min(bar.value / 2, 0.0) - low),
        percent(std::abs(bar.value / 2)), hex(colour), escape(bar.text));
  }
  return element("div", "bars", html);
}

std::string keys(const std::vector<Key>& keys) {
  std::string html;
  for (const Key& key : keys) {
    html += fmt::format("<span><span style=\"background:{}\"></span>{}</span>\n", hex(key.colour),
                        escape(key.text));
  }
  return element("div", "keys", html);
}

std::string cards(const std::vector<Card>& cards) {
  std::string html;
  for (const Card& card : cards)
    html += element("div", "card", element("b", "", escape(card.value)) + escape(card.label));
  // Only an even number is ever split over two lines, so that no card is left alone.
  return element("div", cards.size() % 2 == 0 ? "cards even" : "cards", html);
}

}  // namespace gramian::report::html

#include "report/page/document.h"

#include <fmt/format.h>

#include <string>

#include "report/markup.h"

namespace gramian::report {
namespace {

// & stands for the report's own element, so that no rule reaches into a notebook around it. Widths
// are measured on that element too. Rules that seem needless undo those of notebooks.
constexpr std::string_view style_rules = R"(
& { container-type: inline-size; width: 100%; background: #f5f7fa; color: #1f2933;
  font: 15px/1.5 Helvetica, Arial, sans-serif; text-align: left; overflow-wrap: anywhere; }
&, & * { box-sizing: border-box; }
& .page { max-width: 1104px; margin: 0 auto; padding: 24px 12px 40px; }
& h1 { margin: 0; font-size: 26px; line-height: 1.25; font-weight: 700; }
& h2 { margin: 40px 0 8px; font-size: 21px; font-weight: 700; }
& h3 { margin: 24px 0 6px; font-size: 16px; font-weight: 700; }
& h4 { margin: 0 0 6px; font-size: 15px; font-weight: 700; }
& p { max-width: 50em; margin: 6px 0 12px; color: #52606d; text-align: left; }
& pre { width: fit-content; max-width: 100%; margin: 0 0 12px; padding: 8px 12px; color: inherit;
  background: #e9edf2; border-radius: 6px; font: 13px/1.5 monospace; white-space: pre-wrap; }
& figure, & .card, & .sheet, & .verdict { margin: 0; background: #fff; border: 1px solid #e1e5ea;
  border-radius: 8px; break-inside: avoid; }
& .verdict { margin: 16px 0 12px; padding: 12px 18px; }
& .verdict p { margin: 6px 0; color: inherit; }
& .verdict .headline { font-size: 20px; line-height: 1.35; font-weight: 700; }
& .doubts { background: #fff8e6; border-color: #f0d58c; }
& .doubts h3 { margin-top: 4px; }
& ul { max-width: 52em; margin: 0; padding-left: 20px; }
& li { margin: 4px 0; }
& .cards { display: grid; grid-auto-flow: column; grid-auto-columns: minmax(0, 1fr); gap: 12px;
  margin: 12px 0; }
& .card { padding: 10px 12px; color: #52606d; font-size: 13px; overflow-wrap: break-word; }
& .card b { display: block; color: #1f2933; font-size: 22px; font-weight: 600; }
& .figures { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(320px, 100%), 1fr));
  gap: 14px; margin: 14px 0; }
& figure { min-width: 0; padding: 12px; }
& figure.whole { grid-column: 1 / -1; }
& figure > svg, & .on-narrow > svg, & .on-wide > svg { display: block; width: 100%;
  max-width: 400px; height: auto; margin: 0 auto; }
& .on-wide { display: none; }
& .on-wide > svg { max-width: 900px; }
& figcaption, & figure p { margin: 8px 0 0; color: #52606d; font-size: 13px; }
& figure p { margin: 0 0 8px; }
& figure .quote { padding-left: 8px; border-left: 3px solid #cbd2d9; }
& .keys { display: flex; flex-wrap: wrap; gap: 0 14px; margin: 6px 0; font-size: 13px; }
& .keys span span { display: inline-block; width: 10px; height: 10px; margin-right: 5px;
  border-radius: 2px; }
& .bars { display: grid; grid-template-columns: fit-content(50%) minmax(0, 1fr) auto; gap: 5px 8px;
  align-items: center; font-size: 13px; line-height: 1.25; }
& .track span { display: block; min-width: 1px; height: 12px; border-radius: 2px; }
& .value { color: #52606d; text-align: right; white-space: nowrap; }
& .sheet { max-width: 760px; margin: 10px 0 14px; overflow-x: auto; }
& figure .sheet { margin: 0; border: 0; }
& table { width: 100%; margin: 0; border: 0; border-collapse: collapse; table-layout: auto;
  color: inherit; font-size: 13px; }
& table tr { border: 0; background: none; }
& table tr + tr { border-top: 1px solid #eef1f4; }
& table tr.marked { background: #e8f2f9; font-weight: 600; }
& th, & td { padding: 6px 5px; border: 0; text-align: left; vertical-align: top; }
& th { color: #52606d; font-weight: 600; overflow-wrap: normal; }
& td:first-child { min-width: 5.5em; }
& .numbers th + th, & .numbers td + td { text-align: right; overflow-wrap: normal; }
& .columns td:nth-child(2), & .columns td:nth-child(3) { overflow-wrap: normal; }
& .classes th, & .classes td { padding: 6px 3px; }
& .pairs td:first-child { width: 38%; }
& summary { display: list-item; margin: 8px 0; color: #0072b2; cursor: pointer; }
@container (max-width: 560px) {
  & .cards.even { grid-auto-flow: row; grid-template-columns: repeat(2, minmax(0, 1fr)); }
}
@container (min-width: 780px) {
  & .on-narrow { display: none; }
  & .on-wide { display: block; }
  & table, & .whole .bars { font-size: 14px; }
  & section > .sheet th, & section > .sheet td { padding: 7px 14px; }
  & figure.double { grid-column: span 2; }
}
)";

std::string scoped_style() {
  std::string style;
  for (const char letter : style_rules) {
    if (letter == '&') {
      style += "div.gramian-report";
    } else {
      style += letter;
    }
  }
  return style;
}

}  // namespace

ReportPage page_around(std::string_view title, std::string_view html) {
  const std::string style = fmt::format("<style>{}</style>\n", scoped_style());
  // The other two classes keep a notebook from taking the text between two $ for a formula.
  const std::string body = fmt::format(
      "<div class=\"gramian-report tex2jax_ignore mathjax_ignore\">\n<div class=\"page\">\n"
      "<h1>{}</h1>\n{}</div>\n</div>\n",
      escape(title), html);
  return {fmt::format("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                      "<title>{}</title>\n{}</head>\n"
                      "<body style=\"margin:0;background:#f5f7fa\">\n{}</body>\n</html>\n",
                      escape(title), style, body),
          style + body};
}

}  // namespace gramian::report

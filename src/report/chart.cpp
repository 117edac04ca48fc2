#include "report/chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "report/markup.h"
#include "report/text_width.h"

namespace gramian::report {
namespace {

// In pixels.
constexpr double legend_width = 176;
constexpr double line_height = 20;
constexpr double least_tick_spacing = 15;
constexpr double path_tolerance = 0.12;
constexpr double letter_size = 12;
constexpr double smallest_letter_size = 10;

/// The room for one tick's text, and for one column of the legend.
double tick_room(bool is_narrow) { return is_narrow ? 78 : 120; }
double legend_room(bool is_narrow) { return is_narrow ? narrow_width / 2 - 6 : legend_width - 4; }

std::vector<Tick> fitted_ticks(const Axis& axis, int count, bool is_narrow) {
  std::vector<Tick> ticks = axis.ticks(count);
  // A number that is cut would be another number.
  if (axis.lanes.empty()) return ticks;
  for (Tick& tick : ticks) tick.text = fit_name(tick.text, tick_room(is_narrow), letter_size);
  return ticks;
}

double widest(const std::vector<Tick>& ticks) {
  double width = 0;
  for (const Tick& tick : ticks) width = std::max(width, text_width(tick.text, letter_size));
  return width;
}

/// Keeps every few lanes' ticks, so that their texts do not overlap.
void thin_out(std::vector<Tick>& ticks, double pixels) {
  const auto every = static_cast<std::size_t>(
      std::ceil(static_cast<double>(ticks.size()) * least_tick_spacing / pixels));
  std::vector<Tick> kept;
  for (std::size_t i = 0; i < ticks.size(); i += every) kept.push_back(ticks[i]);
  ticks = std::move(kept);
}

std::string attributes(const Paint& paint) {
  std::string text = fmt::format(R"(class="{}" fill="{}")", paint.name, paint.fill);
  if (paint.stroke != "none") {
    text += fmt::format(R"( stroke="{}" stroke-width="{}")", paint.stroke, paint.width);
  }
  if (paint.opacity < 1) text += fmt::format(R"( opacity="{}")", paint.opacity);
  if (paint.dashed) text += R"( stroke-dasharray="5 4")";
  return text;
}

std::string key_attributes(Paint paint) {
  paint.name = "key";
  return attributes(paint);
}

std::string text_at(double x, double y, std::string_view text, std::string_view more = "") {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\"{}{}>{}</text>\n", x, y,
                     more.empty() ? "" : " ", more, escape(text));
}

std::string muted_text(double x, double y, std::string_view text, std::string_view more) {
  return text_at(x, y, text, fmt::format(R"(fill="{}" {})", hex(muted), more));
}

bool is_dark(Colour colour) {
  return 3 * (colour >> 16) + 6 * (colour >> 8 & 0xff) + (colour & 0xff) < 1350;
}

}  // namespace

Chart::Chart(Frame frame) : frame_(std::move(frame)), margin_(is_narrow() ? 2 : 20) {
  write_heading();
  foot_ = top_ + frame_.height;
  y_ticks_ = fitted_ticks(y(), is_narrow() ? 5 : 6, is_narrow());
  left_ = margin_ + 28 + widest(y_ticks_);
  right_ = frame_.width - margin_ - (is_narrow() ? 8 : frame_.has_legend ? legend_width : 0);
  choose_x_ticks();
  bottom_ = foot_ - margin_ / 2 - 44 - (slants_x_ticks_ ? 0.71 * widest(x_ticks_) : 0);
  thin_out(y_ticks_, bottom_ - top_);
}

void Chart::write_heading() {
  top_ = margin_ / 2 + 6;
  if (!frame_.shows_title) return;
  const auto add = [this](std::string_view text, double size, const std::string& looks) {
    // Bold letters are wider.
    const double measured_size = size > letter_size ? 1.1 * size : size;
    const double room = frame_.width - 2 * margin_;
    std::vector<std::string> lines = {fit_text(text, room, measured_size)};
    if (is_narrow()) lines = wrap_text(shorten(text, 110), room, measured_size);
    for (const std::string& line : lines) {
      heading_ += text_at(margin_, top_ + size - 2, line, looks);
      top_ += 1.35 * size;
    }
  };
  add(frame_.title, 16, R"(font-size="16" font-weight="600")");
  add(frame_.subtitle, letter_size, fmt::format(R"(fill="{}" class="subtitle")", hex(muted)));
  top_ += 12;
}

void Chart::choose_x_ticks() {
  const double room = right_ - left_;
  const auto is_crowded = [&] {
    if (x_ticks_.size() < 2) return false;
    const double step = std::abs(x().share(x_ticks_[1].value) - x().share(x_ticks_[0].value));
    return widest(x_ticks_) + 8 > step * room;
  };
  // Where a scale's texts would touch, it has fewer ticks. Lanes are slanted instead.
  for (int count = is_narrow() ? 5 : 7; count > 0; --count) {
    x_ticks_ = fitted_ticks(x(), count, is_narrow());
    if (!x().lanes.empty() || !is_crowded()) break;
  }
  slants_x_ticks_ = is_crowded();
  if (slants_x_ticks_) {
    left_ = std::max(left_, 0.71 * widest(x_ticks_));
    thin_out(x_ticks_, (right_ - left_) / 1.25);
  } else if (!x_ticks_.empty()) {
    // The last text may reach past the axis, but not past the picture.
    const Tick& last = x_ticks_.back();
    const double beyond =
        text_width(last.text, letter_size) / 2 - (1 - x().share(last.value)) * room;
    right_ = std::min(right_, frame_.width - beyond - 1);
  }
}

Point Chart::unit_size() const {
  return {(right_ - left_) / std::abs(x().high - x().low),
          (bottom_ - top_) / std::abs(y().high - y().low)};
}

Point Chart::pixel(Point point) const {
  const auto near = [](double share) { return share > -10 ? std::min(share, 10.0) : -10; };
  return {std::lerp(left_, right_, near(x().share(point.x))),
          std::lerp(bottom_, top_, near(y().share(point.y)))};
}

void Chart::grid_lines() {
  std::vector<Line> grid;
  grid.reserve(x_ticks_.size() + y_ticks_.size());
  for (const Tick& tick : x_ticks_) grid.push_back({{tick.value, y().low}, {tick.value, y().high}});
  for (const Tick& tick : y_ticks_) grid.push_back({{x().low, tick.value}, {x().high, tick.value}});
  lines(grid, {.name = "grid", .stroke = hex(faint)});
}

void Chart::lines(const std::vector<Line>& lines, const Paint& paint) {
  std::string path;
  for (Line line : lines) {
    for (Point& point : line) point = pixel(point);
    char step = 'M';
    for (const Point point : simplify(line, path_tolerance)) {
      path += fmt::format("{}{:.1f} {:.1f}", std::exchange(step, 'L'), point.x, point.y);
    }
  }
  if (!path.empty()) shapes_ += fmt::format("<path {} d=\"{}\"/>\n", attributes(paint), path);
}

void Chart::circles(const std::vector<Point>& centres, double radius, const Paint& paint) {
  if (centres.empty()) return;
  shapes_ += fmt::format("<g {}>", attributes(paint));
  for (const Point centre : centres) {
    const Point place = pixel(centre);
    shapes_ +=
        fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{:.2g}"/>)", place.x, place.y, radius);
  }
  shapes_ += "</g>\n";
}

void Chart::cell(Point centre, Colour colour, std::string_view text, std::string_view tooltip) {
  const Point place = pixel(centre);
  const Point size = unit_size();
  shapes_ += fmt::format(
      R"(<rect class="cell" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}" )"
      "stroke=\"#fff\"><title>{}</title></rect>\n",
      place.x - size.x / 2, place.y - size.y / 2, size.x, size.y, hex(colour), escape(tooltip));
  if (text.empty()) return;
  const double font_size = std::min({14.0, size.y - 2, (size.x - 2) / text_width(text, 1)});
  if (font_size < smallest_letter_size) return;
  shapes_ += text_at(
      place.x, place.y + 0.35 * font_size, text,
      fmt::format(R"(text-anchor="middle" font-size="{:.1f}" fill="{}" pointer-events="none")",
                  font_size, hex(is_dark(colour) ? white : ink)));
}

void Chart::legend_entry(const std::string& symbol, std::string_view text) {
  legend_.push_back(
      {fmt::format("<g transform=\"translate(9 8)\">{}</g>", symbol) +
           text_at(25, 12, fit_name(text, legend_room(is_narrow()) - 25, letter_size)),
       line_height});
}

void Chart::legend_heading(std::string_view text) {
  legend_.push_back({text_at(0, 12, fit_name(text, legend_room(is_narrow()), 1.1 * letter_size),
                             R"(font-weight="600")"),
                     line_height, true});
}

void Chart::legend_circle(std::string_view text, double radius, const Paint& paint) {
  legend_entry(fmt::format(R"(<circle {} r="{:.2g}"/>)", key_attributes(paint), radius), text);
}

void Chart::legend_line(std::string_view text, const Paint& paint) {
  legend_entry(fmt::format(R"(<path {} d="M-9 0H9"/>)", key_attributes(paint)), text);
}

void Chart::legend_patch(std::string_view text, const Paint& paint) {
  legend_entry(fmt::format(R"(<path {} d="M-8-6H8V6H-8Z"/>)", key_attributes(paint)), text);
}

void Chart::legend_ramp(const Axis& values) {
  constexpr int steps = 40;
  const double step_height = is_narrow() ? 2.5 : 4;
  const double foot = 6 + steps * step_height;
  std::string shapes;
  for (int step = 0; step < steps; ++step) {
    // Each reaches under the one before, so that no seam shows.
    shapes += fmt::format(R"(<rect y="{:.1f}" width="14" height="{}" fill="{}"/>)",
                          foot - (step + 1) * step_height, step_height + 1,
                          hex(ramp((step + 0.5) / steps)));
  }
  for (const Tick& tick : values.ticks(is_narrow() ? 3 : 5)) {
    const double y = foot - values.share(tick.value) * steps * step_height;
    shapes += fmt::format(R"(<path d="M14 {:.1f}h4" stroke="{}"/>)", y, hex(muted));
    shapes += muted_text(22, y + 4, tick.text, R"(font-size="11")");
  }
  legend_.push_back({shapes, foot + line_height / 2});
}

void Chart::legend_note(std::string_view text) {
  LegendItem note = {.shapes = "", .height = 6, .is_note = true};
  const double room = is_narrow() ? frame_.width - 2 * margin_ : legend_room(false);
  for (const std::string& line : wrap_text(text, room, 11)) {
    note.shapes += muted_text(0, note.height + 11, line, R"(font-size="11")");
    note.height += 15;
  }
  legend_.push_back(std::move(note));
}

std::pair<std::string, double> Chart::legend() const {
  std::string shapes;
  const Point start = is_narrow() ? Point{margin_, foot_ + 6} : Point{right_ + margin_, top_};
  Point next = start;
  double lowest = foot_;
  const auto place = [&](const LegendItem& item) {
    shapes += fmt::format("<g transform=\"translate({:.1f} {:.1f})\">{}</g>\n", next.x, next.y,
                          item.shapes);
    next.y += item.height;
    lowest = std::max(lowest, next.y + margin_);
  };
  // Beneath a narrow picture, the second heading begins a second column, and notes come last.
  for (const LegendItem& item : legend_) {
    if (item.is_heading && next.y > start.y) {
      const bool moves_over = is_narrow() && next.x == start.x;
      next =
          moves_over ? Point{narrow_width / 2, start.y} : Point{next.x, next.y + line_height / 2};
    }
    if (!is_narrow() || !item.is_note) place(item);
  }
  next = {start.x, lowest};
  for (const LegendItem& item : legend_) {
    if (is_narrow() && item.is_note) place(item);
  }
  return {fmt::format("<g class=\"legend\">\n{}</g>\n", shapes), std::ceil(lowest)};
}

std::string Chart::x_axis() const {
  std::string text;
  for (const Tick& tick : x_ticks_) {
    const double at = pixel({tick.value, y().low}).x;
    text += fmt::format(R"(<path d="M{:.1f} {:.1f}v4" stroke="{}"/>)", at, bottom_, hex(muted));
    const std::string placing =
        slants_x_ticks_
            ? fmt::format(R"*(text-anchor="end" transform="rotate(-45 {:.1f} {:.1f})")*", at,
                          bottom_ + 12)
            : R"(text-anchor="middle")";
    text += muted_text(at, bottom_ + 18, tick.text, placing);
  }
  return fmt::format("<g class=\"x-axis\">{}{}</g>\n", text,
                     text_at((left_ + right_) / 2, foot_ - margin_ / 2 - 6,
                             fit_name(x().label, right_ - left_ + 16, 13),
                             R"(text-anchor="middle" font-size="13")"));
}

std::string Chart::y_axis() const {
  std::string text;
  for (const Tick& tick : y_ticks_) {
    const double at = pixel({x().low, tick.value}).y;
    text += fmt::format(R"(<path d="M{:.1f} {:.1f}h-4" stroke="{}"/>)", left_, at, hex(muted));
    text += muted_text(left_ - 8, at + 4, tick.text, R"(text-anchor="end")");
  }
  return fmt::format(
      "<g class=\"y-axis\">{}{}</g>\n", text,
      text_at(-(top_ + bottom_) / 2, margin_ + 11, fit_name(y().label, bottom_ - top_ + 12, 13),
              R"*(text-anchor="middle" font-size="13" transform="rotate(-90)")*"));
}

std::string Chart::svg() const {
  const auto [legend_shapes, height] = legend();
  const std::string area = fmt::format(R"(x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}")",
                                       left_, top_, right_ - left_, bottom_ - top_);
  std::string text = fmt::format(
      R"(<svg width="{0}" height="{1}" viewBox="0 0 {0} {1}" role="img" font-size="12" fill="{2}" )"
      "font-family=\"Helvetica, Arial, sans-serif\">\n<title>{3}</title>\n"
      "<rect width=\"{0}\" height=\"{1}\" fill=\"#fff\"/>\n{4}",
      frame_.width, height, hex(ink), escape(frame_.title), heading_);
  // An inner picture cuts off its shapes without an id, which would clash within a page.
  text += fmt::format(
      "<svg {} viewBox=\"{:.1f} {:.1f} {:.1f} {:.1f}\" fill-rule=\"evenodd\" "
      "stroke-linejoin=\"round\">\n{}</svg>\n",
      area, left_, top_, right_ - left_, bottom_ - top_, shapes_);
  text += fmt::format("<rect {} fill=\"none\" stroke=\"{}\"/>\n", area, hex(rule));
  return text + x_axis() + y_axis() + legend_shapes + "</svg>\n";
}

std::string as_svg_file(std::string element) {
  element.insert(element.find(' '), R"( xmlns="http://www.w3.org/2000/svg")");
  return element;
}

}  // namespace gramian::report

#ifndef GRAMIAN_REPORT_CHART_H
#define GRAMIAN_REPORT_CHART_H

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "report/axis.h"
#include "report/colours.h"
#include "report/contours.h"

namespace gramian::report {

/// How a shape is painted. `name` becomes its class, by which a style sheet can find it.
struct Paint {
  std::string_view name;
  std::string fill = "none";
  std::string stroke = "none";
  double width = 1;
  double opacity = 1;
  bool dashed = false;
};

/// In pixels. A narrow picture fits a phone without shrinking, and has its legend beneath it.
constexpr double narrow_width = 320;
constexpr double wide_width = 820;

struct Frame {
  std::string title;
  std::string subtitle;
  Axis x;
  Axis y;
  double width = wide_width;
  double height = 474;  ///< Of the axes and their labels.
  bool has_legend = true;
  /// If not, the title is only for screen readers, and the page gives the picture a caption.
  bool shows_title = true;
};

/// An SVG with two axes and a legend. Shapes are given in the axes' units, cut off at their ends,
/// and painted in order. All text is escaped here.
class Chart {
 public:
  explicit Chart(Frame frame);

  [[nodiscard]] const Axis& x() const { return frame_.x; }
  [[nodiscard]] const Axis& y() const { return frame_.y; }
  [[nodiscard]] bool is_narrow() const { return frame_.width < wide_width; }
  /// The size in pixels of one unit along each axis.
  [[nodiscard]] Point unit_size() const;

  void grid_lines();
  void lines(const std::vector<Line>& lines, const Paint& paint);
  void circles(const std::vector<Point>& centres, double radius, const Paint& paint);
  /// A unit square with a tooltip, and with `text` if that fits.
  void cell(Point centre, Colour colour, std::string_view text, std::string_view tooltip);

  void legend_heading(std::string_view text);
  void legend_circle(std::string_view text, double radius, const Paint& paint);
  void legend_line(std::string_view text, const Paint& paint);
  void legend_patch(std::string_view text, const Paint& paint);
  void legend_ramp(const Axis& values);
  /// Wrapped to the legend's width.
  void legend_note(std::string_view text);

  /// The element, for a page. A file needs as_svg_file() too.
  [[nodiscard]] std::string svg() const;

 private:
  /// A part of the legend that stays together.
  struct LegendItem {
    std::string shapes;
    double height = 0;
    bool is_heading = false;
    bool is_note = false;
  };

  void write_heading();
  void choose_x_ticks();
  [[nodiscard]] Point pixel(Point point) const;
  /// The legend, and how far down it reaches.
  [[nodiscard]] std::pair<std::string, double> legend() const;
  [[nodiscard]] std::string x_axis() const;
  [[nodiscard]] std::string y_axis() const;
  void legend_entry(const std::string& symbol, std::string_view text);

  Frame frame_;
  std::vector<Tick> x_ticks_;
  std::vector<Tick> y_ticks_;
  bool slants_x_ticks_ = false;
  double margin_ = 0;
  double top_ = 0;
  double foot_ = 0;  ///< Under the label of the x axis.
  double left_ = 0;
  double right_ = 0;
  double bottom_ = 0;
  std::string heading_;
  std::string shapes_;
  std::vector<LegendItem> legend_;
};

std::string as_svg_file(std::string element);

}  // namespace gramian::report

#endif

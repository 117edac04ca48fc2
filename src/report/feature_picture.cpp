#include <fmt/format.h>

#include <algorithm>

#include "analysis/kernel_sample.h"
#include "data/arrays.h"
#include "data/row_storage.h"
#include "gramian/error.h"
#include "gramian/front/pictures.h"
#include "report/chart.h"
#include "report/model_chart.h"

namespace gramian {
namespace {

/// The same model, but that answers of the wrong shape are refused. They come from a caller's code.
DrawnModel with_checked_answers(const DrawnModel& model) {
  const std::size_t classes = model.classes.size();
  DrawnModel checked = model;
  checked.predict = [&model, classes](const Rows& rows) {
    std::vector<double> values = model.predict(rows);
    const auto is_known = [classes](double v) { return classes == 0 || (v >= 0 && v < classes); };
    if (values.size() != rows.size() || !std::ranges::all_of(values, is_known))
      throw InputError("a picture needs one predicted class or number for each row");
    return values;
  };
  checked.decide = [&model, classes](const Rows& rows) {
    Matrix values = model.decide(rows);
    const std::size_t columns =
        model.decides_by_pairs || classes == 2 ? classes * (classes - 1) / 2 : classes;
    if (values.rows != rows.size() || values.columns != columns)
      throw InputError(fmt::format("a picture needs {} decision values for each row", columns));
    return values;
  };
  return checked;
}

}  // namespace

std::string draw_features(const DrawnModel& model, const std::vector<std::string>& names,
                          const Rows& rows, const std::vector<double>& values) {
  using namespace report;
  if (names.empty() || names.size() > 2 || rows.columns() != names.size() || rows.size() == 0)
    throw InputError("a picture needs at least one row, of one or two features");
  if (!values.empty() && values.size() != rows.size())
    throw InputError(fmt::format("there are {} rows but {} targets", rows.size(), values.size()));
  if (model.support_sides.size() != model.support_vectors.size())
    throw InputError("a picture needs the side of each support vector");
  const DrawnModel checked = with_checked_answers(model);
  const std::vector<Index> shown = sample_of(all_indices(rows.size()), most_points, 0);
  Scene scene = {ColumnView::of_features(names), rows.select(shown), rows.size(),
                 gather(values, shown)};
  set_scene(scene, checked, nullptr, 0, {});
  return as_svg_file(model_chart(checked, scene, backdrop_of(checked, scene), wide_width));
}

}  // namespace gramian

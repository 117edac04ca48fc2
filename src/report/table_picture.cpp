#include "report/table_picture.h"

#include <fmt/format.h>

#include "analysis/kernel_sample.h"
#include "data/row_storage.h"
#include "gramian/error.h"
#include "report/chart.h"
#include "report/markup.h"
#include "report/model_chart.h"
#include "report/model_text.h"

namespace gramian::report {
namespace {

std::vector<double> sides_of_centres(const ModelData& svm) {
  std::vector<double> sides;
  for (std::size_t c = 0; c < svm.classes.size(); ++c) {
    sides.insert(sides.end(), svm.support_counts[c], static_cast<double>(c));
  }
  if (!svm.classes.empty()) return sides;
  for (const double weight : svm.coefficients.values) sides.push_back(weight > 0 ? 1 : -1);
  return sides;
}

DrawnModel drawn_model(const TableModelData& model, const TablePicture::Options& options,
                       const Context& context) {
  DrawnModel drawn = {model.task, shown_name(options.names, model.target), model.classes,
                      machine_text(model)};
  if (const auto method = model.machine.expansion().approximation();
      method != ApproximateMethod::none)
    drawn.description += fmt::format(" (approximate, {})", name_of(method));
  if (const auto c = value_named(model.parameters, "C"))
    drawn.description += " · C = " + number_text(*c, 3);
  drawn.description += " · " + short_text(model.machine.kernel());
  drawn.predict = [&model, &context](const Rows& rows) {
    return model.predict_encoded(rows, context).values;
  };
  drawn.decide = [&model, &context](const Rows& rows) {
    return model.machine.evaluate(rows, {.decision_values = true}, context).decision_values;
  };
  const auto* svm = std::get_if<Model>(&model.machine.model);
  drawn.decides_by_pairs = svm != nullptr && model.task == TableTask::classification;
  if (options.is_slice) drawn.description = "the other columns are held at typical values";
  if (svm == nullptr || svm->data().functions || options.is_slice) return drawn;
  drawn.has_margins = drawn.decides_by_pairs;
  drawn.support_vectors = svm->data().support_vectors;
  drawn.support_sides = sides_of_centres(svm->data());
  drawn.epsilon = value_named(model.parameters, "epsilon").value_or(0);
  drawn.tolerance = svm->data().tolerance * model.target_scale.scale;
  return drawn;
}

}  // namespace

TablePicture::TablePicture(const TableModelData& model, const Table& table, const Options& options,
                           const Context& context)
    : model_(drawn_model(model, options, context)) {
  if (table.size() == 0) throw InputError(fmt::format("{}: there are no rows", table.source));
  const Table shown = table.select(sample_of(all_indices(table.size()), most_points, options.seed));
  scene_ = {options.columns, model.encoder.encode(shown, warnings_, model.target),
            options.all_rows};
  if (model.find_target(shown) != nullptr) scene_.values = model.read_target(shown, warnings_);
  set_scene(scene_, model_, &model.machine.kernel(), options.seed, context);
  scene_.x.label = shown_name(options.names, scene_.x.label);
  scene_.y.label = shown_name(options.names, scene_.y.label);
  backdrop_ = backdrop_of(model_, scene_);
}

std::string TablePicture::svg(double width) const {
  return model_chart(model_, scene_, backdrop_, width);
}

Picture picture_file(const TableModel& model, const Table& table, TablePicture::Options options,
                     const Context& context) {
  check_lengths(table);
  options.columns = ColumnView::of(model.data().encoder);
  const TablePicture picture(model.data(), table, options, context);
  return {as_svg_file(picture.svg(wide_width)), picture.warnings()};
}

}  // namespace gramian::report

namespace gramian {

Picture draw_model(const TableModel& model, const Table& table, std::uint64_t seed,
                   const Context& context, const ColumnNames& names) {
  return report::picture_file(model, table,
                              {.all_rows = table.size(), .names = names, .seed = seed}, context);
}

}  // namespace gramian

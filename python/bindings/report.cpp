#include "gramian/front/report.h"

#include "arrays.h"
#include "call.h"
#include "gramian/front/files.h"
#include "gramian/front/pictures.h"

namespace gramian::python {
namespace {

Report report_of_rows(const TableModel& model, const Table& table, const std::string& weight_column,
                      const Call& call) {
  return run(call, long_work,
             [&](const Context& context) { return Report(model, table, weight_column, context); });
}

/// The two callables may be called on another thread than this one.
std::pair<std::string, std::string> write_page(const Report& report, const nb::callable& respell,
                                               const nb::callable& threshold_code,
                                               const ColumnNames& names, const Call& call) {
  const ReportWording wording = {
      [&respell](const std::string& message) {
        const nb::gil_scoped_acquire held;
        return nb::cast<std::string>(respell(message));
      },
      [&threshold_code](Threshold threshold) {
        const nb::gil_scoped_acquire held;
        return nb::cast<std::string>(threshold_code(threshold.positive, threshold.probability));
      },
      names};
  ReportPage page =
      run(call, long_work, [&](const Context& context) { return report.write(wording, context); });
  return {std::move(page.document), std::move(page.element)};
}

std::string picture_of_fit(const Report& report, const ColumnNames& names, const Call& call) {
  return run(call, long_work,
             [&](const Context& context) { return report.picture(names, context); });
}

nb::tuple picture_of_rows(const TableModel& model, const Table& table, const ColumnNames& names,
                          const Call& call) {
  const Picture picture = run(call, long_work, [&](const Context& context) {
    return draw_model(model, table, 0, context, names);
  });
  return nb::make_tuple(picture.svg, picture.warnings);
}

void make_drawn_model(DrawnModel* self, const std::string& task) {
  new (self) DrawnModel();
  for (const TableTask known : {TableTask::regression, TableTask::anomaly}) {
    if (name_of(known) == task) self->task = known;
  }
}

OutputArray<double> dense_array(const Rows& rows) {
  Matrix dense = {rows.size(), rows.columns(), std::vector<double>(rows.size() * rows.columns())};
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (const auto [column, value] : rows.entries(row)) dense(row, column) = value;
  }
  return to_array(std::move(dense));
}

/// Keeps the GIL. Nearly all the time goes to the callables, which release it themselves.
std::string draw_estimator(DrawnModel model, const nb::callable& predict,
                           const nb::callable& decide, const std::vector<std::string>& names,
                           const Rows& rows, const InputArray<double>& values) {
  model.predict = [&predict](const Rows& points) {
    return to_vector(nb::cast<InputArray<double>>(predict(dense_array(points))));
  };
  model.decide = [&decide](const Rows& points) {
    return to_matrix(nb::cast<InputArray<double, 2>>(decide(dense_array(points))));
  };
  return draw_features(model, names, rows, to_vector(values));
}

void save_text_file(const std::filesystem::path& path, const std::string& text) {
  AtomicFile file(path);
  file.write(text);
  file.commit();
}

}  // namespace

void bind_report(nb::module_& module) {
  nb::class_<Report>(module, "Report")
      .def_static(
          "of_fit", [](const Table& table, const TableFit& fit) { return Report(table, fit); },
          WithoutGil())
      .def_static("of_rows", report_of_rows)
      .def("write", write_page)
      .def("picture", picture_of_fit);
  nb::class_<DrawnModel>(module, "DrawnModel")
      .def("__init__", make_drawn_model)
      .def_rw("target", &DrawnModel::target)
      .def_rw("classes", &DrawnModel::classes)
      .def_rw("description", &DrawnModel::description)
      .def_rw("decides_by_pairs", &DrawnModel::decides_by_pairs)
      .def_rw("has_margins", &DrawnModel::has_margins)
      .def_rw("epsilon", &DrawnModel::epsilon)
      .def_rw("tolerance", &DrawnModel::tolerance)
      .def_rw("shows_rows", &DrawnModel::shows_rows)
      .def("set_support",
           [](DrawnModel& model, const Rows& vectors, const InputArray<double>& sides) {
             model.support_vectors = vectors;
             model.support_sides = to_vector(sides);
           })
      .def("draw", draw_estimator);
  module.def("draw_table", picture_of_rows);
  module.def("count_centres", [](const TableModel& model) { return model.centres().size(); });
  module.def("save_text", save_text_file, WithoutGil());
}

}  // namespace gramian::python


#include "arrays.h"
#include "call.h"
#include "gramian/front/sections.h"
#include "gramian/table.h"

namespace gramian::python {
namespace {

std::vector<std::pair<std::string, std::string_view>> columns_of(const TableModel& model) {
  std::vector<std::pair<std::string, std::string_view>> columns;
  for (const ColumnSummary& column : model.columns()) {
    columns.emplace_back(column.name, name_of(column.type));
  }
  return columns;
}

/// The place of the positive class, and the probability from which it is predicted.
std::optional<std::pair<std::size_t, double>> threshold_of(const TableModel& model) {
  const std::optional<Threshold> threshold = model.threshold();
  if (!threshold) return {};
  return std::pair(threshold->positive, threshold->probability);
}

nb::tuple predict_table(const TableModel& model, const Table& table, const Call& call) {
  TablePredictions predicted =
      run(call, operations(table.size(), model.centres()),
          [&](const Context& context) { return model.predict(table, context); });
  return nb::make_tuple(to_array(std::move(predicted.values)),
                        to_array(std::move(predicted.probabilities)),
                        to_array(std::move(predicted.anomaly_scores)), predicted.warnings);
}

/// The intervals or the sets, and the warnings.
nb::tuple predict_with_confidence(const TableModel& model, const Table& table, double level,
                                  const Call& call) {
  TablePredictions predicted = run(
      call, operations(table.size(), model.centres()),
      [&](const Context& context) { return model.predict_with_confidence(table, level, context); });
  Matrix& made = model.task() == TableTask::regression ? predicted.intervals : predicted.sets;
  return nb::make_tuple(to_array(std::move(made)), predicted.warnings);
}

nb::tuple predict_p_values(const TableModel& model, const Table& table, const Call& call) {
  TablePredictions predicted =
      run(call, operations(table.size(), model.centres()),
          [&](const Context& context) { return model.predict_with_p_values(table, context); });
  return nb::make_tuple(to_array(std::move(predicted.p_values)), predicted.warnings);
}

/// With the keys of the program's JSON.
nb::object calibration_of(const TableModel& model) {
  const std::optional<CalibrationSummary> calibration = model.calibration();
  if (!calibration) return nb::none();
  nb::dict summary;
  summary["rows"] = calibration->rows;
  summary["effective_rows"] = calibration->effective_rows;
  summary["highest_level"] = calibration->highest_level;
  summary["by_time"] = calibration->is_by_time;
  if (const auto& rate = calibration->false_alarm_rate) summary["false_alarm_rate"] = *rate;
  summary["measured"] = nb::none();
  if (const auto& coverage = calibration->measured_coverage) {
    nb::dict measured;
    measured["level"] = calibration->measured_level;
    measured["coverage"] = *coverage;
    measured["rows"] = calibration->measured_rows;
    summary["measured"] = measured;
  }
  return summary;
}

/// The places of the columns that the engine would take for the wanted names.
std::vector<std::ptrdiff_t> find_columns(const std::vector<std::string>& names,
                                         const std::vector<std::string>& wanted) {
  Table header = {.source = "X"};
  header.columns.reserve(names.size());
  for (const std::string& own : names) header.columns.push_back({own});
  std::vector<std::ptrdiff_t> places;
  places.reserve(wanted.size());
  for (const std::string& name : wanted) {
    places.push_back(&header.column(name) - header.columns.data());
  }
  return places;
}

std::ptrdiff_t find_column(const std::vector<std::string>& names, const std::string& name) {
  return find_columns(names, {name})[0];
}

}  // namespace

void bind_table_model(nb::module_& module) {
  nb::class_<Table>(module, "Table")
      .def("__init__", [](Table* self) { new (self) Table{.source = "X"}; })
      .def("add_cells",
           [](Table& table, std::string name, const std::vector<std::string>& cells) {
             table.columns.push_back({std::move(name), cells});
           })
      .def("add_numbers",
           [](Table& table, std::string name, const InputArray<double>& numbers) {
             table.columns.push_back({std::move(name), {}, to_vector(numbers)});
           })
      .def("set_features", [](Table& table, const Rows& rows) { table.features = rows; })
      .def("set_day_first",
           [](Table& table, bool day_first) {
             table.date_order = day_first ? DateOrder::day_first : DateOrder::month_first;
           })
      .def_static("find_column", find_column)
      .def_static("find_columns", find_columns);
  nb::class_<TableModel>(module, "TableModel")
      .def_static("get", get_table_model, WithoutGil())
      .def("put", [](const TableModel& model, Sections& sections) { put_model(model, sections); })
      .def_prop_ro("task", [](const TableModel& model) { return name_of(model.task()); })
      .def_prop_ro("target", &TableModel::target)
      .def_prop_ro("classes", &TableModel::classes)
      .def_prop_ro("parameters", &TableModel::parameters)
      .def_prop_ro("facts", &TableModel::facts)
      .def_prop_ro("machine", [](const TableModel& model) { return name_of(model.machine()); })
      .def_prop_ro("approximation",
                   [](const TableModel& model) { return name_of(model.approximation()); })
      .def("kernel", [](const TableModel& model) { return model.kernel(); })
      .def("threshold", threshold_of)
      .def("columns", columns_of)
      .def("first_index", &TableModel::first_index)
      .def("calibration", calibration_of)
      .def("predict_with_confidence", predict_with_confidence)
      .def("p_values", predict_p_values)
      .def("predict", predict_table);
}

}  // namespace gramian::python

#include <initializer_list>

#include "call.h"
#include "gramian/error.h"
#include "gramian/table.h"

namespace gramian::python {
namespace {

template <class Enum>
Enum value_named(const std::string& name, std::initializer_list<Enum> values) {
  for (const Enum value : values) {
    if (name_of(value) == name) return value;
  }
  throw InputError("the name \"" + name + "\" is not known");
}

void set_table_task(FitRequest& request, const std::string& name) {
  using enum TableTask;
  request.task = value_named(name, {classification, regression, anomaly});
}

void set_table_machine(FitRequest& request, const std::string& name) {
  using enum MachineKind;
  request.machine = value_named(name, {svm, perceptron, ridge, logistic});
}

void set_column_type(FitRequest& request, const std::string& column, const std::string& name) {
  using enum ColumnType;
  request.column_types[column] =
      value_named(name, {number, category, text, sequence, ignored, date});
}

/// The two callables may be called on another thread than this one.
TableFit fit_observed(const Table& table, const FitRequest& request, const nb::callable& on_plan,
                      const nb::callable& on_stage, const Call& call) {
  const auto pass_plan = [&on_plan](const FitPlan& plan) {
    const nb::gil_scoped_acquire held;
    on_plan(std::vector(plan.warnings));
  };
  const auto pass_stage = [&on_stage](std::string_view stage) {
    const nb::gil_scoped_acquire held;
    on_stage(stage);
  };
  return run(call, long_work, [&](const Context& context) {
    return fit_table(table, request, context, {pass_plan, pass_stage});
  });
}

nb::tuple choice_tuple(const TableFit& fit) {
  const MachineChoice& choice = fit.choice;
  return nb::make_tuple(choice.winner, choice.reason, choice.metric, choice.scores, choice.rows);
}

NamedValues<double> held_out_scores(const TableFit& fit) {
  return fit.held_out ? fit.held_out->scores : NamedValues<double>();
}

}  // namespace

void bind_table_fit(nb::module_& module) {
  nb::class_<FitRequest>(module, "FitRequest")
      .def(nb::init<>())
      .def_rw("target", &FitRequest::target)
      .def_rw("space", &FitRequest::space)
      .def_rw("seed", &FitRequest::seed)
      .def_rw("learn_kernel", &FitRequest::learn_kernel)
      .def_rw("metric", &FitRequest::metric)
      .def_rw("balance_classes", &FitRequest::balance_classes)
      .def("set_class_factor", [](FitRequest& request, const std::string& name,
                                  double factor) { request.class_factors[name] = factor; })
      .def_rw("weight_column", &FitRequest::weight_column)
      .def_rw("group_column", &FitRequest::group_column)
      .def_rw("time_column", &FitRequest::time_column)
      .def_rw("threshold", &FitRequest::threshold)
      .def_rw("positive_class", &FitRequest::positive_class)
      .def_rw("time_limit", &FitRequest::time_limit)
      .def("set_approximation",
           [](FitRequest& request, const std::string& text) {
             request.approximate = parse_approximation(text);
           })
      .def("set_task", set_table_task)
      .def("set_machine", set_table_machine)
      .def("set_column_type", set_column_type)
      .def("add_literal",
           [](FitRequest& request, std::string column) {
             request.cells.literal.push_back(std::move(column));
           })
      .def("add_missing", [](FitRequest& request, std::string entry) {
        request.cells.missing.push_back(std::move(entry));
      });
  nb::class_<TableFit>(module, "TableFit")
      .def("model", [](const TableFit& fit) { return fit.model; })
      .def("choice", choice_tuple)
      .def("held_out_scores", held_out_scores)
      .def("baselines", [](const TableFit& fit) { return fit.baselines; })
      .def("warnings", [](const TableFit& fit) { return fit.warnings; });
  module.def("fit_table", fit_observed);
}

}  // namespace gramian::python

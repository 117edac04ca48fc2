#include "gramian/model.h"

#include "arrays.h"
#include "call.h"

namespace gramian::python {
namespace {

Predictions evaluate(const Model& model, const Rows& rows, Outputs outputs, const Call& call) {
  const ModelData& data = model.data();
  return run(call, operations(rows.size(), data.support_vectors, data.classes.size()),
             [&](const Context& context) { return model.evaluate(rows, outputs, context); });
}

auto predict(const Model& model, const Rows& rows, const Call& call) {
  return to_array(evaluate(model, rows, {}, call).labels);
}

auto decision_values(const Model& model, const Rows& rows, const Call& call) {
  return to_array(evaluate(model, rows, {.decision_values = true}, call).decision_values);
}

nb::tuple probabilities(const Model& model, const Rows& rows, const Call& call) {
  Predictions result = evaluate(model, rows, {.probabilities = true}, call);
  return nb::make_tuple(to_array(std::move(result.probabilities)),
                        to_array(std::move(result.most_probable)),
                        to_array(std::move(result.labels)));
}

template <auto Member>
auto part(const Model& model) {
  return model.data().*Member;
}

template <auto Member>
auto array_part(const Model& model) {
  return to_array(model.data().*Member);
}

}  // namespace

void bind_model(nb::module_& module) {
  nb::enum_<Formulation>(module, "Formulation")
      .value("c_svc", Formulation::c_svc)
      .value("nu_svc", Formulation::nu_svc)
      .value("one_class", Formulation::one_class)
      .value("epsilon_svr", Formulation::epsilon_svr)
      .value("nu_svr", Formulation::nu_svr);
  nb::class_<Warning>(module, "EngineWarning")
      .def_prop_ro(
          "about_convergence",
          [](const Warning& warning) { return warning.kind == Warning::Kind::convergence; })
      .def_ro("message", &Warning::message);
  nb::class_<FitReport>(module, "FitReport")
      .def_ro("iterations", &FitReport::iterations)
      .def_ro("kkt_gap", &FitReport::kkt_gap)
      .def_ro("converged", &FitReport::converged);
  nb::class_<Model>(module, "Model")
      .def("formulation", part<&ModelData::formulation>)
      .def("kernel", part<&ModelData::kernel>)
      .def("tolerance", part<&ModelData::tolerance>)
      .def("reports", part<&ModelData::reports>)
      .def("warnings", part<&ModelData::warnings>)
      .def("support_vectors", part<&ModelData::support_vectors>)
      .def("support_counts", part<&ModelData::support_counts>)
      .def("support_indices", array_part<&ModelData::support_indices>)
      .def("classes", array_part<&ModelData::classes>)
      .def("coefficients", array_part<&ModelData::coefficients>)
      .def("rho", array_part<&ModelData::rho>)
      .def("probability_a", array_part<&ModelData::probability_a>)
      .def("probability_b", array_part<&ModelData::probability_b>)
      .def("expansion", [](const Model& model) { return model.expansion(); })
      .def("has_probabilities", &Model::has_probabilities)
      .def("with_sorted_classes", &Model::with_sorted_classes, WithoutGil())
      .def("predict", predict)
      .def("decision_values", decision_values)
      .def("probabilities", probabilities);
  module.def("one_against_rest", [](const InputArray<double, 2>& values, std::size_t classes) {
    return to_array(one_against_rest(to_matrix(values), classes));
  });
}

}  // namespace gramian::python

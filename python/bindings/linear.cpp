#include "gramian/linear.h"

#include "arrays.h"
#include "call.h"

namespace gramian::python {

void bind_linear(nb::module_& module) {
  nb::enum_<LinearLoss>(module, "LinearLoss")
      .value("hinge", LinearLoss::hinge)
      .value("squared_hinge", LinearLoss::squared_hinge)
      .value("crammer_singer", LinearLoss::crammer_singer)
      .value("epsilon_insensitive", LinearLoss::epsilon_insensitive)
      .value("squared_epsilon_insensitive", LinearLoss::squared_epsilon_insensitive);
  nb::enum_<LinearPenalty>(module, "LinearPenalty")
      .value("l2", LinearPenalty::l2)
      .value("l1", LinearPenalty::l1);
  nb::class_<LinearOptions>(module, "LinearOptions")
      .def(nb::init<>())
      .def_rw("loss", &LinearOptions::loss)
      .def_rw("penalty", &LinearOptions::penalty)
      .def_rw("c", &LinearOptions::c)
      .def_rw("epsilon", &LinearOptions::epsilon)
      .def_rw("intercept_scaling", &LinearOptions::intercept_scaling)
      .def_rw("class_weights", &LinearOptions::class_weights)
      .def_rw("tolerance", &LinearOptions::tolerance)
      .def_rw("max_iterations", &LinearOptions::max_iterations)
      .def_rw("seed", &LinearOptions::seed);
  nb::class_<LinearModel>(module, "LinearModel")
      .def("__init__",
           [](LinearModel* self, const InputArray<double, 2>& weights,
              const InputArray<double>& intercepts, const InputArray<double>& classes,
              std::int64_t iterations, double duality_gap) {
             new (self) LinearModel{to_matrix(weights), to_vector(intercepts), to_vector(classes),
                                    iterations, duality_gap};
           })
      .def("weights", [](const LinearModel& model) { return to_array(model.weights); })
      .def("intercepts", [](const LinearModel& model) { return to_array(model.intercepts); })
      .def("classes", [](const LinearModel& model) { return to_array(model.classes); })
      .def_ro("iterations", &LinearModel::iterations)
      .def_ro("duality_gap", &LinearModel::duality_gap)
      .def("warnings", [](const LinearModel& model) { return model.warnings; })
      .def("put", [](const LinearModel& model, Sections& sections) { put_model(model, sections); })
      .def_static("get", get_linear_model);
  module.def("train_linear", [](const Rows& rows, const InputArray<double>& targets,
                                const InputArray<double>& weights, const LinearOptions& options,
                                const Call& call) {
    const Dataset data = {rows, to_vector(targets), to_vector(weights)};
    constexpr std::size_t usual_passes = 100;
    return run(call, operations(usual_passes, rows),
               [&](const Context& context) { return train_linear(data, options, context); });
  });
}

}  // namespace gramian::python

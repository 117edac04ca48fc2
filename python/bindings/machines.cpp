
#include "arrays.h"
#include "call.h"
#include "gramian/front/cells.h"
#include "gramian/front/sections.h"

namespace gramian::python {
namespace {

auto evaluate_expansion(const Expansion& expansion, const Rows& rows, const Call& call) {
  return to_array(run(call,
                      operations(rows.size(), expansion.centres(), expansion.offsets().size()),
                      [&](const Context& context) { return expansion(rows, context); }));
}

template <class Machine>
nb::class_<Machine> bind_machine(nb::module_& module, const char* name,
                                 Machine (*get)(const Sections&, const NamedFunctions&)) {
  return nb::class_<Machine>(module, name)
      .def("warnings", [](const Machine& model) { return model.warnings; })
      .def("put", [](const Machine& model, Sections& sections) { put_model(model, sections); })
      .def_static("get", [get](const Sections& sections, const nb::dict& callables) {
        return get(sections, to_functions(callables));
      });
}

void bind_expansion(nb::module_& module) {
  nb::class_<Expansion>(module, "Expansion")
      .def("with_parts",
           [](const Expansion& self, const Kernel& kernel, const Rows& centres) {
             return Expansion(kernel, centres, self.coefficients(), self.offsets());
           })
      .def("kernel", [](const Expansion& self) { return self.kernel(); })
      .def("centres", [](const Expansion& self) { return self.centres(); })
      .def("coefficients", [](const Expansion& self) { return to_array(self.coefficients()); })
      .def("offsets", [](const Expansion& self) { return to_array(self.offsets()); })
      .def("approximation", [](const Expansion& self) { return name_of(self.approximation()); })
      .def("has_several_cells", has_several_cells)
      .def("__call__", evaluate_expansion)
      .def("put", put_expansion)
      .def_static("get", [](const Sections& sections, const std::string& prefix,
                            const nb::dict& callables) {
        return get_expansion(sections, prefix, to_functions(callables));
      });
}

void bind_ridge(nb::module_& module) {
  nb::class_<RidgeOptions>(module, "RidgeOptions")
      .def(nb::init<>())
      .def_rw("kernel", &RidgeOptions::kernel)
      .def_rw("alpha", &RidgeOptions::alpha)
      .def_rw("tolerance", &RidgeOptions::tolerance)
      .def_rw("max_iterations", &RidgeOptions::max_iterations)
      .def_rw("seed", &RidgeOptions::seed)
      .def_prop_rw("approximate", get_approximation<RidgeOptions>, set_approximation<RidgeOptions>);
  bind_machine(module, "RidgeModel", get_ridge_model)
      .def("expansion", [](const RidgeModel& model) { return model.predict; })
      .def_ro("iterations", &RidgeModel::iterations);
  module.def("train_ridge", [](const Rows& rows, const InputArray<double, 2>& targets,
                               const InputArray<double>& weights, const RidgeOptions& options,
                               const Call& call) {
    const Matrix table = to_matrix(targets);
    const std::vector<double> row_weights = to_vector(weights);
    return run(call, operations(rows.size(), rows, rows.size()), [&](const Context& context) {
      return train_ridge(rows, table, row_weights, options, context);
    });
  });
}

void bind_pca(nb::module_& module) {
  nb::class_<PcaOptions>(module, "PcaOptions")
      .def(nb::init<>())
      .def_rw("kernel", &PcaOptions::kernel)
      .def_rw("components", &PcaOptions::components)
      .def_rw("remove_zero_components", &PcaOptions::remove_zero_components)
      .def_rw("tolerance", &PcaOptions::tolerance)
      .def_rw("max_iterations", &PcaOptions::max_iterations)
      .def_rw("seed", &PcaOptions::seed);
  bind_machine(module, "PcaModel", get_pca_model)
      .def("expansion", [](const PcaModel& model) { return model.transform; })
      .def("eigenvalues", [](const PcaModel& model) { return to_array(model.eigenvalues); })
      .def("eigenvectors", [](const PcaModel& model) { return to_array(model.eigenvectors); })
      .def("coordinates",
           [](const PcaModel& model) { return to_array(training_coordinates(model)); })
      .def("pre_image",
           [](const PcaModel& model, const Rows& coordinates, const Rows& rows, double alpha,
              const Call& call) {
             return run(call, operations(rows.size(), rows, rows.size()),
                        [&](const Context& context) {
                          return train_pre_image(model, coordinates, rows, alpha, context);
                        });
           })
      .def_ro("iterations", &PcaModel::iterations);
  module.def("train_pca", [](const Rows& rows, const PcaOptions& options, const Call& call) {
    return run(call, operations(rows.size(), rows, rows.size()),
               [&](const Context& context) { return train_pca(rows, options, context); });
  });
}

void bind_perceptron(nb::module_& module) {
  nb::class_<PerceptronOptions>(module, "PerceptronOptions")
      .def(nb::init<>())
      .def_rw("kernel", &PerceptronOptions::kernel)
      .def_rw("classes", &PerceptronOptions::classes)
      .def_rw("epochs", &PerceptronOptions::epochs)
      .def_rw("fit_intercept", &PerceptronOptions::fit_intercept)
      .def_rw("shuffle", &PerceptronOptions::shuffle)
      .def_rw("seed", &PerceptronOptions::seed);
  bind_machine(module, "PerceptronModel", get_perceptron_model)
      .def("expansion", [](const PerceptronModel& model) { return model.decide; })
      .def("classes", [](const PerceptronModel& model) { return to_array(model.classes); })
      .def_ro("epochs", &PerceptronModel::epochs)
      .def_ro("mistakes", &PerceptronModel::mistakes)
      .def("predict",
           [](const PerceptronModel& model, const Rows& rows, const Call& call) {
             return to_array(
                 run(call, operations(rows.size(), model.decide.centres(), model.classes.size()),
                     [&](const Context& context) { return model.predict(rows, context); }));
           })
      .def("continued",
           [](const PerceptronModel& model, const Rows& rows, const InputArray<double>& labels,
              const PerceptronOptions& options, const Call& call) {
             const Dataset data = {rows, to_vector(labels)};
             return run(call,
                        operations(rows.size(), rows, 1) +
                            operations(rows.size(), model.decide.centres(), model.classes.size()),
                        [&](const Context& context) {
                          return continue_training(model, data, options, context);
                        });
           });
  module.def("train_perceptron", [](const Rows& rows, const InputArray<double>& labels,
                                    const PerceptronOptions& options, const Call& call) {
    const Dataset data = {rows, to_vector(labels)};
    return run(call, operations(rows.size(), rows, 1),
               [&](const Context& context) { return train_perceptron(data, options, context); });
  });
}

void bind_logistic(nb::module_& module) {
  nb::class_<LogisticOptions>(module, "LogisticOptions")
      .def(nb::init<>())
      .def_rw("kernel", &LogisticOptions::kernel)
      .def_rw("c", &LogisticOptions::c)
      .def_rw("class_weights", &LogisticOptions::class_weights)
      .def_rw("tolerance", &LogisticOptions::tolerance)
      .def_rw("max_iterations", &LogisticOptions::max_iterations)
      .def_rw("seed", &LogisticOptions::seed)
      .def_prop_rw("approximate", get_approximation<LogisticOptions>,
                   set_approximation<LogisticOptions>);
  const auto predicting = [](auto method) {
    return [method](const LogisticModel& model, const Rows& rows, const Call& call) {
      return to_array(run(call,
                          operations(rows.size(), model.decide.centres(), model.classes.size()),
                          [&](const Context& context) { return (model.*method)(rows, context); }));
    };
  };
  bind_machine(module, "LogisticModel", get_logistic_model)
      .def("expansion", [](const LogisticModel& model) { return model.decide; })
      .def("classes", [](const LogisticModel& model) { return to_array(model.classes); })
      .def_ro("iterations", &LogisticModel::iterations)
      .def_ro("gap", &LogisticModel::gap)
      .def("predict", predicting(&LogisticModel::predict))
      .def("probabilities", predicting(&LogisticModel::probabilities))
      .def("log_probabilities", predicting(&LogisticModel::log_probabilities));
  module.def("train_logistic", [](const Rows& rows, const InputArray<double>& labels,
                                  const InputArray<double>& weights, const LogisticOptions& options,
                                  const Call& call) {
    const Dataset data = {rows, to_vector(labels), to_vector(weights)};
    return run(call, operations(rows.size(), rows, rows.size()),
               [&](const Context& context) { return train_logistic(data, options, context); });
  });
}

}  // namespace

void bind_machines(nb::module_& module) {
  bind_expansion(module);
  bind_ridge(module);
  bind_pca(module);
  bind_perceptron(module);
  bind_logistic(module);
}

}  // namespace gramian::python

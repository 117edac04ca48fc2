
#include "arrays.h"
#include "call.h"
#include "gramian/learn_kernel.h"
#include "gramian/train.h"

namespace gramian::python {
namespace {

Model train_model(const Rows& rows, const InputArray<double>& targets,
                  const InputArray<double>& weights, const Options& options, const Call& call) {
  const Dataset data = {rows, to_vector(targets), to_vector(weights)};
  return run(call, operations(rows.size(), rows),
             [&](const Context& context) { return train(data, options, context); });
}

Kernel learn_weights(const Rows& rows, const InputArray<double>& targets,
                     const InputArray<double>& weights, bool classifies,
                     const InputArray<Index>& groups, std::uint64_t seed, const Call& call) {
  const Dataset data = {rows, to_vector(targets), to_vector(weights)};
  const KernelLearningOptions options = {classifies, to_vector(groups), seed};
  return run(call, long_work,
             [&](const Context& context) { return learn_kernel(data, options, context); });
}

}  // namespace

void bind_training(nb::module_& module) {
  nb::class_<Options>(module, "Options")
      .def("__init__",
           [](Options* options) { new (options) Options{.class_order = ClassOrder::sorted}; })
      .def_rw("formulation", &Options::formulation)
      .def_rw("kernel", &Options::kernel)
      .def_rw("c", &Options::c)
      .def_rw("nu", &Options::nu)
      .def_rw("epsilon", &Options::epsilon)
      .def_rw("tolerance", &Options::tolerance)
      .def_rw("class_weights", &Options::class_weights)
      .def_rw("class_names", &Options::class_names)
      .def_rw("probability", &Options::probability)
      .def_rw("shrinking", &Options::shrinking)
      .def_rw("max_iterations", &Options::max_iterations)
      .def_rw("seed", &Options::seed)
      .def_prop_rw("approximate", get_approximation<Options>, set_approximation<Options>);
  module.def("train", train_model);
  module.def("learn_kernel", learn_weights);
}

}  // namespace gramian::python

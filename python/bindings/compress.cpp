#include "gramian/compress.h"

#include "arrays.h"
#include "call.h"
#include "gramian/front/compression_figures.h"
#include "gramian/table.h"

namespace gramian::python {
namespace {

/// With the keys of the program's JSON.
nb::dict figures_of(const Compression& compression) {
  nb::dict figures;
  put_figures(compression, figures);
  return figures;
}

template <class Machine>
CompressedModel compress_rows(const Machine& model, const Rows& rows,
                              const InputArray<double>& targets, const InputArray<double>& weights,
                              const CompressOptions& options, const Call& call) {
  const Dataset data = {rows, to_vector(targets), to_vector(weights)};
  return run(call, long_work,
             [&](const Context& context) { return compress(model, data, options, context); });
}

std::pair<TableModel, std::vector<Warning>> compress_table(const TableModel& model,
                                                           const Table& table,
                                                           const CompressOptions& options,
                                                           const Call& call) {
  TableCompression made = run(call, long_work, [&](const Context& context) {
    return compress(model, table, options, context);
  });
  return {std::move(made.model), std::move(made.warnings)};
}

void bind_compressed_model(nb::module_& module) {
  const auto predicting = [](auto method) {
    return [method](const CompressedModel& model, const Rows& rows, const Call& call) {
      const Expansion& functions = model.expansion();
      return to_array(run(call,
                          operations(rows.size(), functions.centres(), functions.offsets().size()),
                          [&](const Context& context) { return (model.*method)(rows, context); }));
    };
  };
  nb::class_<CompressedModel>(module, "CompressedModel")
      .def_static("get", [](const Sections& sections) { return get_compressed_model(sections); })
      .def("put",
           [](const CompressedModel& model, Sections& sections) { put_model(model, sections); })
      .def("warnings", [](const CompressedModel& model) { return model.warnings(); })
      .def("expansion", [](const CompressedModel& model) { return model.expansion(); })
      .def("classes", [](const CompressedModel& model) { return to_array(model.classes()); })
      .def("figures", [](const CompressedModel& model) { return figures_of(model.compression()); })
      .def_prop_ro("is_one_class", &CompressedModel::is_one_class)
      .def_prop_ro("has_probabilities", &CompressedModel::has_probabilities)
      .def_prop_ro("decides_by_pairs", &CompressedModel::decides_by_pairs)
      .def("predict", predicting(&CompressedModel::predict))
      .def("decision_values", predicting(&CompressedModel::decision_values))
      .def("probabilities", predicting(&CompressedModel::probabilities));
}

}  // namespace

void bind_compress(nb::module_& module) {
  nb::class_<CompressOptions>(module, "CompressOptions")
      .def(nb::init<>())
      .def_rw("vectors", &CompressOptions::vectors)
      .def_rw("max_loss", &CompressOptions::max_loss)
      .def_rw("training", &CompressOptions::training)
      .def_rw("seed", &CompressOptions::seed);
  bind_compressed_model(module);
  module.def("compress", compress_rows<Model>);
  module.def("compress", compress_rows<RidgeModel>);
  module.def("compress", compress_rows<LogisticModel>);
  module.def("compress", compress_rows<PerceptronModel>);
  module.def("compress", compress_rows<CompressedModel>);
  module.def("compress_table", compress_table);
  module.def("table_centres", [](const TableModel& model) { return model.centres(); });
  module.def("table_compression", [](const TableModel& model) -> nb::object {
    const std::optional<Compression>& compression = model.compression();
    if (!compression) return nb::none();
    return figures_of(*compression);
  });
}

}  // namespace gramian::python

#include "gramian/explain.h"

#include "arrays.h"
#include "call.h"
#include "gramian/table.h"

namespace gramian::python {
namespace {

/// Moves the matrices into an array of functions × rows × features. They may fill much of the
/// memory, so each is freed as soon as it has been copied.
OutputArray<double> take_stacked(std::vector<Matrix>& matrices) {
  const std::size_t rows = matrices.empty() ? 0 : matrices[0].rows;
  const std::size_t columns = matrices.empty() ? 0 : matrices[0].columns;
  std::vector<double> all;
  for (Matrix& matrix : matrices) {
    Matrix taken = std::exchange(matrix, {});
    if (all.empty()) {
      all = std::move(taken.values);
      all.reserve(matrices.size() * rows * columns);
    } else {
      all.insert(all.end(), taken.values.begin(), taken.values.end());
    }
  }
  return to_array(std::move(all), {matrices.size(), rows, columns});
}

template <class Functions>
Explanation explain_rows(const Functions& functions, const Rows& rows,
                         const std::optional<Rows>& background, const Call& call) {
  return run(call, long_work, [&](const Context& context) {
    return explain(functions, rows, background.value_or(Rows()), {}, context);
  });
}

Explanation explain_table(const TableModel& model, const Table& table, Table* background,
                          const Call& call) {
  if (background != nullptr) background->source = "background";  // For messages.
  return run(call, long_work, [&](const Context& context) {
    return explain(model, table, {.background = background}, context);
  });
}

}  // namespace

void bind_explain(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<WordValue>(module, "WordValue")
      .def_ro("feature", &WordValue::feature)
      .def_ro("word", &WordValue::word)
      .def_ro("values", &WordValue::values)
      .def_ro("standard_errors", &WordValue::standard_errors);
  nb::class_<Explanation>(module, "Explanation")
      .def("take_values", [](Explanation& self) { return take_stacked(self.values); })
      .def("take_standard_errors",
           [](Explanation& self) { return take_stacked(self.standard_errors); })
      .def("base_values", [](const Explanation& self) { return to_array(self.base_values); })
      .def("adjustments", [](const Explanation& self) { return to_array(self.adjustments); })
      .def("words", [](const Explanation& self) { return self.words; })
      .def("warnings", [](const Explanation& self) { return self.warnings; })
      .def_ro("feature_names", &Explanation::feature_names)
      .def_ro("feature_indices", &Explanation::feature_indices)
      .def_prop_ro("features", [](const Explanation& self) { return self.values.at(0).columns; })
      .def_prop_ro("is_exact", &Explanation::is_exact);
  module.def("explain", explain_rows<Expansion>, "model"_a, "rows"_a, "background"_a.none(),
             "call"_a);
  module.def("explain", explain_rows<LinearModel>, "model"_a, "rows"_a, "background"_a.none(),
             "call"_a);
  module.def("explain_table", explain_table, "model"_a, "table"_a, "background"_a.none(), "call"_a);
}

}  // namespace gramian::python

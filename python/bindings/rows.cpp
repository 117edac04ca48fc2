
#include <span>

#include "arrays.h"
#include "gramian/front/parts.h"

namespace gramian::python {
namespace {

template <class T>
Rows view(const InputArray<T, 2>& array) {
  const auto owner = std::make_shared<const InputArray<T, 2>>(array);
  const nb::gil_scoped_release released;
  // Each call from Python makes its rows afresh.
  return as_unchanging(Rows::view(std::span(array.data(), array.size()), array.shape(1), owner));
}

Rows sparse(const InputArray<std::int64_t>& offsets, const InputArray<Index>& indices,
            const InputArray<double>& values, std::size_t columns) {
  return Rows::sparse(to_vector(offsets), to_vector(indices), to_vector(values), columns);
}

OutputArray<double> values_of(const Rows& rows) {
  const StoredValues stored = stored_values(rows);
  std::vector<double> values(stored.doubles.begin(), stored.doubles.end());
  values.insert(values.end(), stored.floats.begin(), stored.floats.end());
  return to_array(std::move(values));
}

template <auto Member>
auto array_of(const Rows& rows) {
  const auto values = stored_values(rows).*Member;
  return to_array(std::vector(values.begin(), values.end()));
}

}  // namespace

void bind_rows(nb::module_& module) {
  nb::class_<Rows>(module, "Rows")
      .def_static("view", view<double>, nb::arg("values").noconvert())
      .def_static("view", view<float>, nb::arg("values").noconvert())
      .def_static("sparse", sparse, WithoutGil())
      .def_static("strings", [](const nb::list& texts) { return Rows::strings(to_strings(texts)); })
      .def_prop_ro("size", &Rows::size)
      .def_prop_ro("columns", &Rows::columns)
      .def_prop_ro("is_sparse", &Rows::is_sparse)
      .def_prop_ro("is_text", &Rows::is_text)
      .def("text", &Rows::text)
      .def("select",
           [](const Rows& rows, const InputArray<Index>& ids) {
             return rows.select({ids.data(), ids.size()});
           })
      .def("moments", entry_moments, WithoutGil())
      .def("values", values_of)
      .def("indices", array_of<&StoredValues::indices>)
      .def("offsets", array_of<&StoredValues::offsets>);
  module.def("scale_gamma", scale_gamma);
}

}  // namespace gramian::python

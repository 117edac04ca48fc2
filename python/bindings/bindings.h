#ifndef GRAMIAN_PYTHON_BINDINGS_H
#define GRAMIAN_PYTHON_BINDINGS_H

#include <nanobind/nanobind.h>
// Every file must see the same conversions, or a type would be converted in two ways.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "gramian/front/parts.h"
#include "gramian/front/sections.h"

// This map is bound as a class, and is not copied into a dict.
NB_MAKE_OPAQUE(gramian::Sections)

namespace gramian::python {

namespace nb = nanobind;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

/// Each callable takes two Rows and returns a matrix of doubles. This needs the GIL, but the
/// results may be called and dropped without it.
NamedFunctions to_functions(const nb::dict& callables);

inline nb::bytes to_bytes(const std::string& text) { return nb::bytes(text.data(), text.size()); }

/// Takes a list of bytes.
inline std::vector<std::string> to_strings(const nb::list& list) {
  std::vector<std::string> strings;
  for (const nb::handle item : list) {
    const auto bytes = nb::cast<nb::bytes>(item);
    strings.emplace_back(bytes.c_str(), bytes.size());
  }
  return strings;
}

// Python sees the member `approximate` of any options as the text that parse_approximation() reads.
template <class AnyOptions>
std::string get_approximation(const AnyOptions& options) {
  const auto [method, size] = options.approximate;
  return std::string(name_of(method)) + (size > 0 ? ":" + std::to_string(size) : "");
}
template <class AnyOptions>
void set_approximation(AnyOptions& options, std::string_view text) {
  options.approximate = parse_approximation(text);
}

// Each adds its part of gramian._core, which _core.pyi describes.
void bind_call(nb::module_& module);
void bind_rows(nb::module_& module);
void bind_kernel(nb::module_& module);
void bind_model(nb::module_& module);
void bind_training(nb::module_& module);
void bind_incremental(nb::module_& module);
void bind_tuning(nb::module_& module);
void bind_cluster(nb::module_& module);
void bind_export(nb::module_& module);
void bind_files(nb::module_& module);
void bind_machines(nb::module_& module);
void bind_linear(nb::module_& module);
void bind_analysis(nb::module_& module);
void bind_report(nb::module_& module);
void bind_compress(nb::module_& module);
void bind_table_model(nb::module_& module);
void bind_table_fit(nb::module_& module);
void bind_explain(nb::module_& module);

}  // namespace gramian::python

#endif

#ifndef GRAMIAN_PYTHON_BINDINGS_H
#define GRAMIAN_PYTHON_BINDINGS_H

#include <nanobind/nanobind.h>

namespace gramian::python {

namespace nb = nanobind;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

// Each adds its part of gramian._core, which _core.pyi describes.
void bind_call(nb::module_& module);
void bind_rows(nb::module_& module);
void bind_kernel(nb::module_& module);
void bind_model(nb::module_& module);
void bind_training(nb::module_& module);
void bind_tuning(nb::module_& module);
void bind_cluster(nb::module_& module);
void bind_files(nb::module_& module);
void bind_machines(nb::module_& module);
void bind_analysis(nb::module_& module);
void bind_table_model(nb::module_& module);

}  // namespace gramian::python

#endif

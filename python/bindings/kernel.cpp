#include "gramian/kernel.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "bindings.h"

namespace gramian::python {

void bind_kernel(nb::module_& module) {
  nb::class_<Kernel>(module, "Kernel")
      .def_static("linear", &Kernel::linear)
      .def_static("poly", &Kernel::poly)
      .def_static("rbf", &Kernel::rbf)
      .def_static("sigmoid", &Kernel::sigmoid)
      .def_static("precomputed", &Kernel::precomputed)
      .def_prop_ro("name", &Kernel::name)
      .def("parameter", &Kernel::parameter)
      .def("__str__", &Kernel::str);
}

}  // namespace gramian::python

#include "gramian/kernel.h"

#include "arrays.h"
#include "call.h"

namespace gramian::python {
namespace {

KernelFunction to_function(nb::handle callable) {
  // The engine copies and drops kernels on threads that do not hold the GIL.
  const std::shared_ptr<PyObject> held(callable.inc_ref().ptr(), [](PyObject* object) {
    if (!nb::is_alive()) return;
    const nb::gil_scoped_acquire acquired;
    Py_DECREF(object);
  });
  return [held](const Rows& left, const Rows& right) {
    const nb::gil_scoped_acquire acquired;
    return to_matrix(
        nb::cast<InputArray<double, 2>>(nb::handle(held.get())(Rows(left), Rows(right))));
  };
}

nb::dict given_parameters(const Kernel& kernel) {
  nb::dict given;
  for (const auto& [name, value] : outermost_part(kernel).parameters) given[nb::cast(name)] = value;
  return given;
}

auto matrix(const Kernel& kernel, const Rows& left, const Rows& right, const Call& call) {
  return to_array(run(call, operations(left.size(), right),
                      [&](const Context& context) { return kernel(left, right, context); }));
}

}  // namespace

NamedFunctions to_functions(const nb::dict& callables) {
  NamedFunctions functions;
  for (const auto& [name, callable] : callables) {
    functions.emplace(nb::cast<std::string>(name), to_function(callable));
  }
  return functions;
}

void bind_kernel(nb::module_& module) {
  nb::class_<Kernel>(module, "Kernel")
      .def_static("make", make_kernel)
      .def_static("function",
                  [](std::string name, nb::handle callable) {
                    return Kernel::function(std::move(name), to_function(callable));
                  })
      .def_static(
          "parse",
          [](std::string_view text, const nb::dict& functions) {
            return Kernel::parse(text, to_functions(functions));
          },
          nb::arg("text"), nb::arg("functions") = nb::dict())
      .def_prop_ro("name", &Kernel::name)
      .def_prop_ro("operands", [](const Kernel& kernel) { return kernel.operands(); })
      .def_prop_ro("columns", [](const Kernel& kernel) { return outermost_part(kernel).columns; })
      .def_prop_ro("function_name",
                   [](const Kernel& kernel) { return outermost_part(kernel).function_name; })
      .def_prop_ro("weights", [](const Kernel& kernel) { return kernel.weights(); })
      .def("parameter", &Kernel::parameter)
      .def("given_parameters", given_parameters)
      .def("leaves_gamma_out", leaves_gamma_out)
      .def("with_defaults", &Kernel::with_defaults)
      .def("with_column_names", &Kernel::with_column_names)
      .def("matrix", matrix)
      .def("__add__", [](const Kernel& left, const Kernel& right) { return left + right; })
      .def("__mul__", [](const Kernel& left, const Kernel& right) { return left * right; })
      .def("__str__", &Kernel::str);
}

}  // namespace gramian::python

#include <cstring>
#include <exception>

#include "bindings.h"
#include "gramian/error.h"

#ifdef GRAMIAN_WITH_PROGRAM
#include "program.h"
#endif

namespace gramian::python {
namespace {

/// A message may quote a path or a line of a file, and neither need be UTF-8.
void set_error(PyObject* type, const Error& error) {
  const auto size = static_cast<Py_ssize_t>(std::strlen(error.what()));
  const nb::object message = nb::steal(PyUnicode_DecodeUTF8(error.what(), size, "replace"));
  if (message.is_valid()) PyErr_SetObject(type, message.ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    set_error(PyExc_ValueError, error);
  } catch (const FileError& error) {
    set_error(PyExc_OSError, error);
  }
}

}  // namespace
}  // namespace gramian::python

NB_MODULE(_core, module) {
  using namespace gramian::python;
  nb::register_exception_translator(translate);
  module.attr("version") = GRAMIAN_VERSION;
  bind_call(module);
  bind_rows(module);
  bind_kernel(module);
  bind_model(module);
  bind_training(module);
  bind_tuning(module);
  bind_cluster(module);
  bind_files(module);
  bind_export(module);
  bind_incremental(module);
  bind_machines(module);
  bind_linear(module);
  bind_analysis(module);
  bind_report(module);
  bind_table_model(module);
  bind_compress(module);
  bind_table_fit(module);
  bind_explain(module);
#ifdef GRAMIAN_WITH_PROGRAM
  // Only cli/_gramian_program.py calls this.
  module.def("run_program", [](const nanobind::list& words) {
    return gramian::cli::run_program(to_strings(words));
  });
#endif
}

#include "gramian/front/export.h"

#include "bindings.h"

namespace gramian::python {

void bind_export(nb::module_& module) {
  module.def(
      "export_sections",
      [](const Sections& sections, const std::filesystem::path& path) {
        export_sections(sections, path);
      },
      WithoutGil());
  module.def("onnx_part", [](const Sections& sections, const std::string& prefix) {
    return to_bytes(onnx_part(sections, prefix));
  });
}

}  // namespace gramian::python

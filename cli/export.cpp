#include "gramian/front/export.h"

#include "files.h"
#include "gramian/libsvm_format.h"

namespace gramian::cli {

ExitStatus run_export(const Command& command) {
  const std::filesystem::path path = command.output.value_or("");
  gramian::check_outputs({{command.model, "model"}}, exported_files(path));
  Sections sections;
  if (is_libsvm_model(command.model)) {
    const FirstIndex first = command.zero_based ? FirstIndex::zero : FirstIndex::one;
    put_model(load_libsvm_model(command.model, first, command.context), sections);
  } else if (command.features > 0 || command.zero_based) {
    throw UsageError("--features and --zero-based are only for a LIBSVM model");
  } else {
    sections = load_sections(command.model);
  }
  export_sections(sections, path, command.features);
  return ExitStatus::success;
}

}  // namespace gramian::cli

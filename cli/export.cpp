#include "gramian/front/export.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>

#include "files.h"
#include "gramian/libsvm_format.h"
#include "terminal.h"

namespace gramian::cli {
namespace {

/// The type that the comment at the top of an exported header names.
std::string arithmetic_in(const std::filesystem::path& header) {
  constexpr std::string_view label = " * Arithmetic: ";
  std::ifstream file(header);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(label)) return line.substr(label.size());
  }
  return {};
}

void print_written(const std::vector<std::filesystem::path>& files) {
  std::vector<std::string> parts;
  std::string arithmetic;
  for (const std::filesystem::path& file : files) {
    parts.push_back(printable(file.string()));
    // A pipe or a device has no size, and cannot be read back.
    if (!std::filesystem::is_regular_file(file)) continue;
    parts.back() += fmt::format(" ({} bytes)", std::filesystem::file_size(file));
    if (file.extension() == ".h") arithmetic = arithmetic_in(file);
  }
  write_standard_output(
      fmt::format("Wrote {}{}\n", fmt::join(parts, " and "),
                  arithmetic.empty() ? "" : "; the kernel is computed in " + arithmetic));
}

}  // namespace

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
  print_written(exported_files(path));
  return ExitStatus::success;
}

}  // namespace gramian::cli

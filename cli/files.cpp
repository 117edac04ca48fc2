#include "files.h"

#include <fmt/format.h>

#include <filesystem>
#include <vector>

#include "io/atomic_file.h"
#include "io/table_sections.h"

namespace gramian::cli {
namespace {

namespace fs = std::filesystem;

/// Devices and pipes are never the same: writing to one destroys nothing.
bool is_same_file(const fs::path& first, const fs::path& second) {
  std::error_code ignored;
  if (fs::exists(first, ignored) || fs::exists(second, ignored)) {
    return fs::is_regular_file(first, ignored) && fs::equivalent(first, second, ignored);
  }
  const fs::path place = fs::weakly_canonical(fs::absolute(first, ignored), ignored);
  return !place.empty() && place == fs::weakly_canonical(fs::absolute(second, ignored), ignored);
}

}  // namespace

void check_outputs(const Command& command) {
  struct Taken {
    std::string path;
    std::string_view role;
  };
  std::vector<Taken> taken = {
      {command.data == standard_stream ? "/dev/stdin" : command.data, "data"},
      {command.model, "model"}};
  const auto require_free = [&taken](const std::string& path, std::string_view name) {
    for (const Taken& other : taken) {
      if (!other.path.empty() && is_same_file(path, other.path)) {
        throw FileError(fmt::format("cannot write {}: it is also the {} file", name, other.role));
      }
    }
  };
  for (const auto& path : {command.output, command.report}) {
    if (!path || *path == standard_stream) continue;
    require_free(*path, *path);
    AtomicFile::check_writable(*path);
    taken.push_back({*path, "output"});
  }
  taken.resize(2);
  require_free("/dev/stdout", "the standard output");
}

void save_text(const std::string& path, std::string_view text) {
  if (path == standard_stream) return write_standard_output(text);
  AtomicFile file(path);
  file.write(text);
  file.commit();
}

InputFile open_data(const Command& command) {
  return command.data == standard_stream ? InputFile::standard_input() : InputFile(command.data);
}

bool is_libsvm_model(const std::string& path) {
  constexpr std::string_view first_word = "svm_type";
  // A pipe could not be read again.
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return false;
  std::string start(first_word.size(), ' ');
  InputFile(path).read(start);
  return start == first_word;
}

TableModel load_table_model(const std::string& path) {
  if (is_libsvm_model(path)) {
    throw InputError(fmt::format(
        "{} is a LIBSVM model, not one from `gramian fit`; use it with svm-predict", path));
  }
  const Sections sections = load_sections(path);
  try {
    const auto& machine = section<std::string>(sections, "machine");
    if (machine == "table") return get_table_model(sections);
    throw InputError(fmt::format(
        "this model ({}) is not from `gramian fit`, and knows no table's columns; use it through "
        "gramian.load in Python or the C++ library. `gramian info` describes it",
        machine));
  } catch (const InputError& cause) {
    throw InputError(fmt::format("{}: {}", path, cause.what()));
  }
}

TableOptions reading_for(const TableModel& model, const Command& command) {
  TableOptions options = command.reading;
  for (const ColumnSpec& column : model.encoder.columns) {
    if (column.type != ColumnType::ignored) options.expected_columns.push_back(column.name);
  }
  return options;
}

}  // namespace gramian::cli

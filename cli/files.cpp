#include "files.h"

#include <fmt/format.h>

#include <filesystem>
#include <vector>

#include "gramian/front/files.h"
#include "gramian/front/sections.h"
#include "gramian/front/text.h"
#include "terminal.h"

namespace gramian::cli {

void check_outputs(const Command& command) {
  std::vector<FileInUse> inputs;
  if (!command.data.empty()) {
    inputs.push_back({command.data == standard_stream ? "/dev/stdin" : command.data, "data"});
  }
  if (!command.model.empty()) inputs.push_back({command.model, "model"});
  if (command.background) inputs.push_back({*command.background, "background"});
  std::vector<std::filesystem::path> outputs;
  for (const auto& path : {command.output, command.report}) {
    if (path && *path != standard_stream) outputs.emplace_back(*path);
  }
  gramian::check_outputs(inputs, outputs);
}

bool is_standard_output(const std::optional<std::string>& path) {
  return path && (*path == standard_stream || names_standard_output(*path));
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
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  std::string start(first_word.size(), ' ');
  InputFile(path).read(start);
  return start == first_word;
}

void tell_threshold_class(const Command& command, const TableModel& model) {
  const std::optional<Threshold> threshold = model.threshold();
  if (!threshold || !command.request.threshold || !command.request.positive_class.empty()) return;
  print_warnings(
      {{.message = fmt::format(
            "the threshold is for the class {}, not {}; --threshold CLASS=P names the class",
            quote_word(model.classes()[threshold->positive]),
            quote_word(model.classes()[1 - threshold->positive]))}});
}

TableModel open_model(const Command& command) {
  const std::string& path = command.model;
  if (is_libsvm_model(path)) {
    throw InputError(fmt::format(
        "{} is a LIBSVM model, not one from `gramian fit`; use it with svm-predict", path));
  }
  TableModel model = load_with(path, [](const Sections& sections) {
    const auto& machine = section<std::string>(sections, "machine");
    if (machine == "table") return get_table_model(sections);
    throw InputError(fmt::format(
        "this model ({}) is not from `gramian fit`, and knows no table's columns; use it through "
        "gramian.load in Python or the C++ library. `gramian info` describes it",
        machine));
  });
  const FitRequest& request = command.request;
  if (request.threshold) model = model.with_threshold(*request.threshold, request.positive_class);
  tell_threshold_class(command, model);
  return model;
}

}  // namespace gramian::cli

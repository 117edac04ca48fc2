#include "gramian/compress.h"

#include <fmt/format.h>

#include <utility>

#include "files.h"
#include "gramian/front/process.h"
#include "gramian/front/sections.h"
#include "gramian/front/text.h"
#include "gramian/libsvm_format.h"
#include "numeric_data.h"
#include "results.h"
#include "terminal.h"

namespace gramian::cli {
namespace {

using Compressible =
    std::variant<TableModel, Model, RidgeModel, LogisticModel, PerceptronModel, CompressedModel>;

struct Original {
  Compressible model;
  /// What Python has stored of the labels and the features' names, which the result shares.
  Sections names = {};
};

Compressible get_compressible(const Sections& sections) {
  const auto& machine = section<std::string>(sections, "machine");
  if (machine == "table") return get_table_model(sections);
  if (machine == "svm") return get_model(sections);
  if (machine == "ridge") return get_ridge_model(sections);
  if (machine == "logistic") return get_logistic_model(sections);
  if (machine == "perceptron") return get_perceptron_model(sections);
  if (machine == "compressed") return get_compressed_model(sections);
  throw InputError(fmt::format(
      "this model ({}) cannot be compressed, since {}", machine,
      machine == "linear" ? "it has weights and no vectors" : "it is no machine that predicts"));
}

Original open_original(const Command& command) {
  if (is_libsvm_model(command.model)) {
    return {
        load_libsvm_model(command.model, command.zero_based ? FirstIndex::zero : FirstIndex::one)};
  }
  return load_with(command.model, [](const Sections& sections) {
    Original original = {get_compressible(sections)};
    for (const char* name : {"python.attributes", "python.best"}) {
      if (sections.contains(name)) original.names[name] = sections.at(name);
    }
    return original;
  });
}

const Expansion& functions_of(const Model& model) { return model.expansion(); }
const Expansion& functions_of(const RidgeModel& model) { return model.predict; }
const Expansion& functions_of(const LogisticModel& model) { return model.decide; }
const Expansion& functions_of(const PerceptronModel& model) { return model.decide; }
const Expansion& functions_of(const CompressedModel& model) { return model.expansion(); }

/// Reads the data, and compresses a model of either sort on it.
class CompressCommand {
 public:
  CompressCommand(const Command& command, Sections names)
      : command_(command), file_(std::move(names)), options_(command.compression) {
    options_.seed = command.request.seed;
  }

  void operator()(const TableModel& model) {
    if (command_.zero_based)
      throw UsageError(
          "a model from `gramian fit` knows its features, so it takes no --zero-based");
    const std::string& target = command_.request.target;
    if (!target.empty() && target != model.target()) {
      throw UsageError(
          fmt::format("{} is not the target that the model was fitted for; leave out --target",
                      quote_word(target)));
    }
    const Table table = read(model.reading_options(command_.reading));
    ProgressBar progress("compressing");
    const TableCompression made =
        compress(model, table, options_, progress.watch(command_.context));
    progress.erase();
    file_.clear();  // They would describe the original's fit.
    finish(made.model, made.warnings);
  }

  template <class Machine>
  void operator()(const Machine& model) {
    TableOptions reading = command_.reading;
    if (!command_.request.target.empty()) reading.expected_columns = {command_.request.target};
    const Expansion& functions = functions_of(model);
    if (functions.kernel().name() == "precomputed")
      throw InputError("a model with a precomputed kernel has no vectors to compress");
    const Dataset data = numeric_data(read(reading), functions.centres(), command_);
    ProgressBar progress("compressing");
    const CompressedModel made = compress(model, data, options_, progress.watch(command_.context));
    progress.erase();
    finish(made, made.warnings());
  }

 private:
  Table read(const TableOptions& options) {
    TableReader reader(open_data(command_), options);
    Table table = reader.read_all();
    source_ = {table.source, reader.description(), table.size()};
    warnings_ = reader.warnings();
    print_warnings(warnings_);
    return table;
  }

  template <class Result>
  void finish(const Result& model, const std::vector<Warning>& warnings) {
    put_model(model, file_);
    // First, so that no later failure can lose the work.
    if (command_.output) save_sections(file_, *command_.output);
    print_warnings(warnings);
    warnings_.insert(warnings_.end(), warnings.begin(), warnings.end());
    const ModelSummary summary = summarise(model);
    if (command_.json)
      return write_standard_output(compression_json(command_, source_, summary, warnings_));
    write_standard_output(
        compression_text(source_, summary) +
        (command_.output ? fmt::format("\nSaved the model as {}\n", printable(*command_.output))
                         : "\nThe model was not saved; -o FILE does that.\n"));
  }

  const Command& command_;
  Sections file_;
  CompressOptions options_;
  Source source_;
  std::vector<Warning> warnings_;
};

}  // namespace

ExitStatus run_compress(const Command& command) {
  if (is_standard_output(command.output))
    throw UsageError("the model needs a file, since the standard output has the scores");
  const std::filesystem::path suffix =
      std::filesystem::path(command.output.value_or("")).extension();
  if (suffix == ".onnx" || suffix == ".c" || suffix == ".h") {
    throw UsageError(fmt::format(
        "compress writes a gramian model, and no C or ONNX; save it with -o small.model, and then "
        "run `gramian export small.model -o {}`",
        printable(*command.output)));
  }
  check_outputs(command);
  const Original original = open_original(command);
  std::visit(CompressCommand(command, original.names), original.model);
  return ExitStatus::success;
}

}  // namespace gramian::cli

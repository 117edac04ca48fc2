#include "export/onnx/onnx_model.h"

#include <nlohmann/json.hpp>

#include "export/onnx/onnx_parts.h"
#include "export/precision.h"

namespace gramian {
namespace {

void add_label_output(const ExportedLabels& labels, const Tensor& places, OnnxGraph& graph) {
  const Tensor chosen = graph.cast(graph.reshape(places, {-1}), OnnxType::int64);
  const Shape shape = {any_rows};
  if (const auto* integers = std::get_if<std::vector<std::int64_t>>(&labels)) {
    graph.output(graph.gather(graph.integers(*integers), chosen), "label", OnnxType::int64, shape);
  } else if (const auto* texts = std::get_if<std::vector<std::string>>(&labels)) {
    graph.output(graph.gather(graph.texts(*texts), chosen), "label", OnnxType::text, shape);
  } else {
    const auto& numbers = std::get<std::vector<double>>(labels);
    const OnnxType type = are_floats(numbers) ? OnnxType::float32 : OnnxType::float64;
    graph.output(graph.cast(graph.gather(graph.numbers(numbers), chosen), type), "label", type,
                 shape);
  }
}

void add_number_output(const Tensor& matrix, const std::string& name, std::int64_t width,
                       bool is_flat, OnnxType type, OnnxGraph& graph) {
  graph.output(graph.cast(is_flat ? graph.reshape(matrix, {-1}) : matrix, type), name, type,
               is_flat ? Shape{any_rows} : Shape{any_rows, width});
}

/// What a service cannot see from the inputs and the outputs, as JSON.
OnnxMetadata metadata_of(const PortableModel& model) {
  using nlohmann::json;
  const auto text_of = [](const json& value) {
    return value.dump(-1, ' ', false, json::error_handler_t::replace);
  };
  OnnxMetadata metadata;
  if (const ClassRule* rule = model.class_rule(); rule != nullptr && !rule->is_one_class) {
    metadata["classes"] = std::visit(text_of, rule->labels);
  }
  json categories;
  for (const InputColumn& column : model.inputs.columns) {
    if (column.type == ColumnType::category) categories[column.name] = column.categories;
  }
  if (!categories.empty()) metadata["categories"] = text_of(categories);
  return metadata;
}

}  // namespace

std::string write_onnx(const PortableModel& model, const OnnxOptions& options) {
  const OnnxType type = options.all_doubles ? OnnxType::float64 : OnnxType::float32;
  OnnxGraph graph(options.prefix);
  const Tensor x = add_onnx_inputs(model, type, graph);

  const ClassRule* rule = model.class_rule();
  Shape widths = {as_int64(model.sums.functions)};
  std::size_t numbers_per_row = 0;
  if (rule != nullptr) {
    widths = {1, as_int64(model.decision_values())};
    if (rule->probability_rule != ProbabilityRule::none)
      widths.push_back(as_int64(rule->classes()));
    const bool has_pairs = rule->layout == ScoreLayout::by_pair || !rule->sigmoids.empty();
    if (has_pairs) numbers_per_row = rule->classes() * rule->classes();
  }
  const auto work = [&model](const Tensor& rows, OnnxGraph& inner) {
    return add_onnx_answers(model, add_onnx_sums(model.sums, rows, inner), inner);
  };
  const Tensors answers = in_batches(x, numbers_per_row, widths, work, graph);

  if (rule == nullptr) {
    add_number_output(answers[0], "value", widths[0], std::get<ValueRule>(model.rule).is_flat, type,
                      graph);
  } else {
    add_label_output(rule->labels, answers[0], graph);
    add_number_output(answers[1], "decision_values", widths[1], rule->classes() == 2, type, graph);
    if (answers.size() > 2)
      add_number_output(answers[2], "probabilities", widths[2], false, type, graph);
  }
  return graph.model_bytes("Kernel: " + model.kernel_text, metadata_of(model));
}

}  // namespace gramian

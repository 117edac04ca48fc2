#include "export/onnx/onnx_graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <protozero/pbf_builder.hpp>

#include "export/precision.h"
#include "gramian/error.h"

namespace gramian {
namespace {

// The field numbers of onnx.proto.
enum class ModelField : protozero::pbf_tag_type {
  ir_version = 1,
  producer_name = 2,
  doc_string = 6,
  graph = 7,
  opset_import = 8,
  metadata_props = 14
};
enum class EntryField : protozero::pbf_tag_type { key = 1, value = 2 };
enum class OpsetField : protozero::pbf_tag_type { domain = 1, version = 2 };
enum class GraphField : protozero::pbf_tag_type {
  node = 1,
  name = 2,
  initializer = 5,
  input = 11,
  output = 12
};
enum class NodeField : protozero::pbf_tag_type {
  input = 1,
  output = 2,
  name = 3,
  op_type = 4,
  attribute = 5
};
enum class AttributeField : protozero::pbf_tag_type { name = 1, integer = 3, graph = 6, type = 20 };
enum class TensorField : protozero::pbf_tag_type {
  dims = 1,
  data_type = 2,
  string_data = 6,
  name = 8,
  raw_data = 9
};
enum class ValueInfoField : protozero::pbf_tag_type { name = 1, type = 2 };
enum class TypeField : protozero::pbf_tag_type { tensor_type = 1 };
enum class TensorTypeField : protozero::pbf_tag_type { elem_type = 1, shape = 2 };
enum class ShapeField : protozero::pbf_tag_type { dim = 1 };
enum class DimensionField : protozero::pbf_tag_type { value = 1, parameter = 2 };

// The numbers of AttributeProto.AttributeType.
constexpr std::int32_t integer_attribute = 2;
constexpr std::int32_t graph_attribute = 5;

static_assert(std::endian::native == std::endian::little, "ONNX's raw data is little-endian");

/// Appends a message as a field of another.
template <class Field>
void append_message(std::string& outer, Field field, const std::string& message) {
  if (outer.size() + message.size() > INT32_MAX) {
    throw InputError("the model is too large for ONNX, whose files hold at most 2 GB; compress it");
  }
  protozero::pbf_builder<Field>(outer).add_message(field, message);
}

std::string shape_bytes(const Shape& shape) {
  std::string bytes;
  for (const std::int64_t size : shape) {
    std::string dimension;
    protozero::pbf_builder<DimensionField> builder(dimension);
    if (size == any_rows) {
      builder.add_string(DimensionField::parameter, "rows");
    } else if (size != any_size) {
      builder.add_int64(DimensionField::value, size);
    }
    append_message(bytes, ShapeField::dim, dimension);
  }
  return bytes;
}

std::string value_info_bytes(const std::string& name, OnnxType type,
                             const std::optional<Shape>& shape) {
  std::string tensor_type;
  protozero::pbf_builder<TensorTypeField>(tensor_type)
      .add_int32(TensorTypeField::elem_type, static_cast<std::int32_t>(type));
  if (shape) append_message(tensor_type, TensorTypeField::shape, shape_bytes(*shape));
  std::string any_type;
  append_message(any_type, TypeField::tensor_type, tensor_type);
  std::string info;
  protozero::pbf_builder<ValueInfoField>(info).add_string(ValueInfoField::name, name);
  append_message(info, ValueInfoField::type, any_type);
  return info;
}

std::string attribute_bytes(const OnnxAttribute& attribute) {
  std::string bytes;
  protozero::pbf_builder<AttributeField> builder(bytes);
  builder.add_string(AttributeField::name, std::string(attribute.name));
  if (const auto* integer = std::get_if<std::int64_t>(&attribute.value)) {
    builder.add_int32(AttributeField::type, integer_attribute);
    builder.add_int64(AttributeField::integer, *integer);
  } else {
    builder.add_int32(AttributeField::type, graph_attribute);
    append_message(bytes, AttributeField::graph,
                   std::get<const OnnxGraph*>(attribute.value)->graph_bytes());
  }
  return bytes;
}

}  // namespace

OnnxGraph::OnnxGraph(std::string prefix)
    : shared_(std::make_shared<Shared>(Shared{std::move(prefix)})), name_("gramian") {}

OnnxGraph OnnxGraph::body() const {
  OnnxGraph inner("");
  inner.shared_ = shared_;
  inner.name_ = inner.made_up_name("body");
  return inner;
}

std::string OnnxGraph::free_name(const std::string& wanted) {
  std::string name = shared_->prefix + wanted;
  while (name.empty() || !shared_->names.insert(name).second) name += '_';
  return name;
}

std::string OnnxGraph::made_up_name(std::string_view kind) {
  return free_name(fmt::format("{}_{}", kind, shared_->names.size()));
}

Tensor OnnxGraph::input(const std::string& name, OnnxType type, const std::optional<Shape>& shape) {
  Tensor tensor = name.empty() ? made_up_name("input") : free_name(name);
  append_message(fields_, GraphField::input, value_info_bytes(tensor, type, shape));
  return tensor;
}

void OnnxGraph::output(const Tensor& value, const std::string& name, OnnxType type,
                       const std::optional<Shape>& shape) {
  const Tensor tensor = name.empty() ? made_up_name("output") : free_name(name);
  add_node("Identity", {value}, {tensor}, {});
  append_message(fields_, GraphField::output, value_info_bytes(tensor, type, shape));
}

void OnnxGraph::add_node(std::string_view type, const Tensors& inputs, const Tensors& outputs,
                         const std::vector<OnnxAttribute>& attributes) {
  std::string node;
  protozero::pbf_builder<NodeField> builder(node);
  for (const Tensor& tensor : inputs) builder.add_string(NodeField::input, tensor);
  for (const Tensor& tensor : outputs) builder.add_string(NodeField::output, tensor);
  builder.add_string(NodeField::name, outputs.front());
  builder.add_string(NodeField::op_type, std::string(type));
  for (const OnnxAttribute& attribute : attributes) {
    append_message(node, NodeField::attribute, attribute_bytes(attribute));
  }
  append_message(fields_, GraphField::node, node);
}

Tensors OnnxGraph::op_with_outputs(std::string_view type, const Tensors& inputs,
                                   std::size_t outputs,
                                   const std::vector<OnnxAttribute>& attributes) {
  Tensors results(outputs);
  for (Tensor& result : results) result = made_up_name(type);
  add_node(type, inputs, results, attributes);
  return results;
}

Tensor OnnxGraph::op(std::string_view type, const Tensors& inputs,
                     const std::vector<OnnxAttribute>& attributes) {
  return op_with_outputs(type, inputs, 1, attributes)[0];
}

template <class T>
Tensor OnnxGraph::constant(std::span<const T> values, OnnxType type,
                           const std::optional<Shape>& shape) {
  Tensor name = made_up_name("constant");
  std::string tensor;
  protozero::pbf_builder<TensorField> builder(tensor);
  for (const std::int64_t size : shape.value_or(Shape{std::ssize(values)})) {
    builder.add_int64(TensorField::dims, size);
  }
  builder.add_int32(TensorField::data_type, static_cast<std::int32_t>(type));
  builder.add_string(TensorField::name, name);
  if constexpr (std::is_same_v<T, std::string>) {
    for (const std::string& text : values) builder.add_bytes(TensorField::string_data, text);
  } else {
    append_message(tensor, TensorField::raw_data,
                   std::string(reinterpret_cast<const char*>(values.data()), values.size_bytes()));
  }
  append_message(fields_, GraphField::initializer, tensor);
  return name;
}

Tensor OnnxGraph::number(double value) { return numbers({&value, 1}, Shape{}); }

Tensor OnnxGraph::numbers(std::span<const double> values, const std::optional<Shape>& shape) {
  // Floats halve the file, and a runtime casts them once, when it loads the model.
  constexpr std::size_t least_worth_a_cast = 64;
  if (values.size() < least_worth_a_cast || !are_floats(values)) {
    return constant(values, OnnxType::float64, shape);
  }
  const std::vector<float> floats(values.begin(), values.end());
  return cast(constant<float>(floats, OnnxType::float32, shape), OnnxType::float64);
}

Tensor OnnxGraph::integer(std::int64_t value) { return integers({value}, Shape{}); }

Tensor OnnxGraph::integers(const std::vector<std::int64_t>& values,
                           const std::optional<Shape>& shape) {
  return constant<std::int64_t>(values, OnnxType::int64, shape);
}

Tensor OnnxGraph::texts(std::span<const std::string> values) {
  return constant(values, OnnxType::text, {});
}

Tensor OnnxGraph::cast(const Tensor& x, OnnxType type) {
  return op("Cast", {x}, {{"to", static_cast<std::int64_t>(type)}});
}

Tensor OnnxGraph::indicator(std::string_view comparison, const Tensor& x, const Tensor& y) {
  return cast(op(comparison, {x, y}), OnnxType::float64);
}

Tensor OnnxGraph::affine(const Tensor& x, double a, double b) {
  const Tensor scaled = a == 1 ? x : op("Mul", {x, number(a)});
  return b == 0 ? scaled : op("Add", {scaled, number(b)});
}

Tensor OnnxGraph::reshape(const Tensor& x, const Shape& shape) {
  return op("Reshape", {x, integers(shape)});
}

Tensor OnnxGraph::unsqueeze(const Tensor& x, std::int64_t axis) {
  return op("Unsqueeze", {x, integers({axis})});
}

Tensor OnnxGraph::sum(const Tensor& x, std::int64_t axis, bool keeps_axis) {
  return op("ReduceSum", {x, integers({axis})}, {{"keepdims", keeps_axis ? 1 : 0}});
}

Tensor OnnxGraph::gather(const Tensor& x, const Tensor& places, std::int64_t axis) {
  return op("Gather", {x, places}, {{"axis", axis}});
}

Tensor OnnxGraph::concat(const Tensors& parts, std::int64_t axis) {
  return parts.size() == 1 ? parts[0] : op("Concat", parts, {{"axis", axis}});
}

Tensor OnnxGraph::slice(const Tensor& x, const Tensor& first, const Tensor& end,
                        std::int64_t axis) {
  return op("Slice", {x, first, end, integers({axis})});
}

Tensor OnnxGraph::row_count(const Tensor& x) {
  const Tensor shape = op("Shape", {x});
  return gather(shape, integers({0}));
}

Tensor OnnxGraph::with_zero_column(const Tensor& x) {
  return op("Pad", {x, integers({0, 0, 0, 1})});
}

void OnnxGraph::require_opset(std::int64_t version) {
  shared_->opset = std::max(shared_->opset, version);
}

std::string OnnxGraph::graph_bytes() const {
  std::string bytes = fields_;
  protozero::pbf_builder<GraphField>(bytes).add_string(GraphField::name, name_);
  return bytes;
}

std::string OnnxGraph::model_bytes(std::string_view description,
                                   const OnnxMetadata& metadata) const {
  std::string opset;
  protozero::pbf_builder<OpsetField> opset_builder(opset);
  opset_builder.add_string(OpsetField::domain, "");
  opset_builder.add_int64(OpsetField::version, shared_->opset);
  std::string model;
  protozero::pbf_builder<ModelField> builder(model);
  // These are the versions of the format that came out with opsets 13 and 19.
  builder.add_int64(ModelField::ir_version, shared_->opset == 13 ? 7 : 9);
  builder.add_string(ModelField::producer_name, "gramian");
  builder.add_string(ModelField::doc_string, std::string(description));
  append_message(model, ModelField::opset_import, opset);
  for (const auto& [key, value] : metadata) {
    std::string entry;
    protozero::pbf_builder<EntryField> entry_builder(entry);
    entry_builder.add_string(EntryField::key, key);
    entry_builder.add_string(EntryField::value, value);
    append_message(model, ModelField::metadata_props, entry);
  }
  append_message(model, ModelField::graph, graph_bytes());
  return model;
}

}  // namespace gramian

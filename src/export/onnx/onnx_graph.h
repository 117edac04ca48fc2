// Building an ONNX graph, in the messages of onnx.proto.

#ifndef GRAMIAN_EXPORT_ONNX_ONNX_GRAPH_H
#define GRAMIAN_EXPORT_ONNX_ONNX_GRAPH_H

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace gramian {

/// The numbers of TensorProto.DataType.
enum class OnnxType : std::int32_t { float32 = 1, int64 = 7, text = 8, truth = 9, float64 = 11 };

/// The name of a value in a graph.
using Tensor = std::string;
using Tensors = std::vector<Tensor>;
using Shape = std::vector<std::int64_t>;

/// In the shape of an input or an output: the number of rows, which may be any.
constexpr std::int64_t any_rows = -1;
/// A size that is not known, and need not equal another.
constexpr std::int64_t any_size = -2;

/// Texts by their keys, for the programs that load a model.
using OnnxMetadata = std::map<std::string, std::string>;

class OnnxGraph;

struct OnnxAttribute {
  std::string_view name;
  std::variant<std::int64_t, const OnnxGraph*> value;
};

/// Numbers are doubles, and positions are int64, unless something else is said. Only operators are
/// used that mean the same from opset 13 on, so a graph can be put into a model of any later one.
class OnnxGraph {
 public:
  /// The names that it makes up start with the prefix.
  explicit OnnxGraph(std::string prefix);

  /// An empty graph for the body of a loop. It can see the values of this one.
  [[nodiscard]] OnnxGraph body() const;

  /// An input has the wanted name if that is free. Without a shape, it may have any.
  Tensor input(const std::string& name, OnnxType type, const std::optional<Shape>& shape = {});
  void output(const Tensor& value, const std::string& name, OnnxType type,
              const std::optional<Shape>& shape = {});

  Tensor op(std::string_view type, const Tensors& inputs,
            const std::vector<OnnxAttribute>& attributes = {});
  Tensors op_with_outputs(std::string_view type, const Tensors& inputs, std::size_t outputs,
                          const std::vector<OnnxAttribute>& attributes = {});

  // Constants. Without a shape, a list has one axis.
  Tensor number(double value);
  Tensor numbers(std::span<const double> values, const std::optional<Shape>& shape = {});
  Tensor integer(std::int64_t value);
  Tensor integers(const std::vector<std::int64_t>& values, const std::optional<Shape>& shape = {});
  Tensor texts(std::span<const std::string> values);

  Tensor cast(const Tensor& x, OnnxType type);
  /// 1 where the comparison holds, and otherwise 0.
  Tensor indicator(std::string_view comparison, const Tensor& x, const Tensor& y);
  /// a x + b
  Tensor affine(const Tensor& x, double a, double b = 0);
  Tensor reshape(const Tensor& x, const Shape& shape);
  Tensor unsqueeze(const Tensor& x, std::int64_t axis);
  Tensor sum(const Tensor& x, std::int64_t axis, bool keeps_axis = false);
  Tensor gather(const Tensor& x, const Tensor& places, std::int64_t axis = 0);
  Tensor concat(const Tensors& parts, std::int64_t axis);
  /// The part from `first` up to `end` along an axis. Both are lists of one position.
  Tensor slice(const Tensor& x, const Tensor& first, const Tensor& end, std::int64_t axis = 0);
  /// The number of rows, as a list of one.
  Tensor row_count(const Tensor& x);
  /// Adds a column of zeros after the last.
  Tensor with_zero_column(const Tensor& x);

  /// Says that an operator needs a later opset than 13.
  void require_opset(std::int64_t version);

  /// The bytes of a GraphProto, and of a ModelProto that holds it.
  [[nodiscard]] std::string graph_bytes() const;
  [[nodiscard]] std::string model_bytes(std::string_view description,
                                        const OnnxMetadata& metadata) const;

 private:
  /// What a graph has in common with its bodies.
  struct Shared {
    std::string prefix;
    std::set<std::string> names = {};
    std::int64_t opset = 13;
  };

  std::string free_name(const std::string& wanted);
  std::string made_up_name(std::string_view kind);
  void add_node(std::string_view type, const Tensors& inputs, const Tensors& outputs,
                const std::vector<OnnxAttribute>& attributes);
  template <class T>
  Tensor constant(std::span<const T> values, OnnxType type, const std::optional<Shape>& shape);

  std::shared_ptr<Shared> shared_;
  std::string name_;
  std::string fields_;  ///< The nodes, the constants, the inputs and the outputs, as encoded.
};

}  // namespace gramian

#endif

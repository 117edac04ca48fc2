// The parts of an exported ONNX graph. Each takes and gives tensors with a row for each input row.

#ifndef GRAMIAN_EXPORT_ONNX_ONNX_PARTS_H
#define GRAMIAN_EXPORT_ONNX_ONNX_PARTS_H

#include <functional>

#include "export/onnx/onnx_graph.h"
#include "export/portable_model.h"

namespace gramian {

/// Adds the graph's inputs, and returns the features. `number_type` is for inputs that can do
/// without double.
Tensor add_onnx_inputs(const PortableModel& model, OnnxType number_type, OnnxGraph& graph);

/// A column for each function.
Tensor add_onnx_sums(const PortableSums& sums, const Tensor& x, OnnxGraph& graph);

/// For a classifier, the class's place as a column, the decision values, and the probabilities if
/// there are any. Otherwise only the values. All are doubles.
Tensors add_onnx_answers(const PortableModel& model, const Tensor& functions, OnnxGraph& graph);

/// Applies `work` to so few rows at a time that its memory is bounded. Its tensors hold at most
/// `numbers_per_row` for each row. It returns matrices of doubles, with these `widths`.
Tensors in_batches(const Tensor& x, std::size_t numbers_per_row, const Shape& widths,
                   const std::function<Tensors(const Tensor&, OnnxGraph&)>& work, OnnxGraph& graph);

/// A size or a position, in ONNX's type for those.
inline std::int64_t as_int64(std::size_t value) { return static_cast<std::int64_t>(value); }

}  // namespace gramian

#endif

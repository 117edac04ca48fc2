#include <algorithm>

#include "export/onnx/onnx_parts.h"

namespace gramian {
namespace {

/// A tensor of a batch then takes 8 MB.
constexpr std::size_t numbers_per_batch = std::size_t{1} << 20;
/// Up to this many numbers for each row, a loop is not worth its cost in a call with one row.
constexpr std::size_t most_numbers_without_batches = 256;

}  // namespace

Tensors in_batches(const Tensor& x, std::size_t numbers_per_row, const Shape& widths,
                   const std::function<Tensors(const Tensor&, OnnxGraph&)>& work,
                   OnnxGraph& graph) {
  if (numbers_per_row <= most_numbers_without_batches) return work(x, graph);
  OnnxGraph body = graph.body();
  const Tensors of_batch = work(body.input("", OnnxType::float64), body);
  for (std::size_t k = 0; k < of_batch.size(); ++k) {
    body.output(of_batch[k], "", OnnxType::float64, Shape{any_size, widths[k]});
  }
  // Scan needs at least one batch, and batches of one size. So rows of zeros are added.
  const auto most_rows = as_int64(std::max<std::size_t>(numbers_per_batch / numbers_per_row, 1));
  const Tensor one = graph.integers({1});
  const auto divide_up = [&](const Tensor& count, const Tensor& by) {
    return graph.op("Add", {graph.op("Div", {graph.op("Sub", {count, one}), by}), one});
  };
  const Tensor rows = graph.row_count(x);
  const Tensor some_rows = graph.op("Max", {rows, one});
  const Tensor batches = divide_up(some_rows, graph.integers({most_rows}));
  const Tensor batch_rows = divide_up(some_rows, batches);
  const Tensor added = graph.op("Sub", {graph.op("Mul", {batches, batch_rows}), rows});
  const Tensor zero = graph.integers({0});
  const Tensor padded = graph.op("Pad", {x, graph.concat({zero, zero, added, zero}, 0)});
  const Tensor stacked =
      graph.op("Reshape", {padded, graph.concat({batches, batch_rows, graph.integers({-1})}, 0)});
  Tensors results = graph.op_with_outputs("Scan", {stacked}, widths.size(),
                                          {{"body", &body}, {"num_scan_inputs", 1}});
  for (std::size_t k = 0; k < results.size(); ++k) {
    results[k] = graph.slice(graph.reshape(results[k], {-1, widths[k]}), zero, rows);
  }
  return results;
}

}  // namespace gramian

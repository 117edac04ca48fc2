#include <algorithm>

#include "data/arrays.h"
#include "export/onnx/onnx_kernel.h"
#include "export/onnx/onnx_parts.h"

namespace gramian {
namespace {

/// A row for each centre of every cell, and a column for each function.
Tensor coefficient_matrix(const PortableSums& sums, OnnxGraph& graph) {
  Matrix matrix = zeros(sums.centres.size(), sums.functions);
  for (const PortableCell& cell : sums.cells) {
    for (const CoefficientBlock& block : cell.blocks) {
      const std::size_t width = block.functions.size();
      for (std::size_t k = 0; k < block.coefficients.size(); ++k) {
        matrix(block.first_centre + k / width, block.functions[k % width]) = block.coefficients[k];
      }
    }
  }
  return graph.numbers(matrix.values, Shape{as_int64(matrix.rows), as_int64(matrix.columns)});
}

/// Multiplies block by block, and then adds up the products that belong to each function.
Tensor sum_blocks(const PortableCell& cell, const Tensor& kernel, OnnxGraph& graph) {
  Tensors products;
  std::vector<std::vector<std::int64_t>> columns_of(cell.offsets.size());
  std::int64_t columns = 0;
  for (const CoefficientBlock& block : cell.blocks) {
    const Tensor first = graph.integers({as_int64(block.first_centre)});
    const Tensor end = graph.integers({as_int64(block.first_centre + block.centres)});
    const Shape shape = {as_int64(block.centres), as_int64(block.functions.size())};
    products.push_back(graph.op(
        "MatMul", {graph.slice(kernel, first, end, 1), graph.numbers(block.coefficients, shape)}));
    for (const std::size_t f : block.functions) columns_of[f].push_back(columns++);
  }
  std::size_t most = 1;
  for (const auto& own : columns_of) most = std::max(most, own.size());
  std::vector<std::int64_t> places;
  for (auto& own : columns_of) {
    own.resize(most, columns);
    append(own, places);
  }
  const Tensor all = graph.with_zero_column(graph.concat(products, 1));
  const Tensor table = graph.integers(places, Shape{as_int64(columns_of.size()), as_int64(most)});
  return graph.sum(graph.gather(all, table, 1), 2);
}

/// The cell of each row. A cell is its own child, so that every row can take as many steps.
Tensor cells_of(const CellTree& tree, const Tensor& x, OnnxGraph& graph) {
  const SparseArrays normals = sparse_arrays(tree.normals);
  const std::size_t nodes = tree.splits() + tree.cells();
  std::size_t width = 1;
  std::vector<std::size_t> depths(nodes);
  std::vector<std::int64_t> children(tree.children.begin(), tree.children.end());
  for (std::size_t k = 0; k < children.size(); ++k) {
    depths[children[k]] = depths[k / 2] + 1;
    width = std::max(width, normals.starts[k / 2 + 1] - normals.starts[k / 2]);
  }
  for (std::size_t k = children.size(); k < 2 * nodes; ++k) children.push_back(as_int64(k / 2));
  std::vector<std::int64_t> columns(tree.splits() * width);
  std::vector<double> values(columns.size());
  for (std::size_t split = 0; split < tree.splits(); ++split) {
    for (std::size_t k = normals.starts[split]; k < normals.starts[split + 1]; ++k) {
      columns[split * width + k - normals.starts[split]] = as_int64(normals.columns[k]);
      values[split * width + k - normals.starts[split]] = normals.values[k];
    }
  }
  const Shape shape = {as_int64(tree.splits()), as_int64(width)};
  const Tensor all_columns = graph.integers(columns, shape);
  const Tensor all_values = graph.numbers(values, shape);
  const Tensor thresholds = graph.numbers(tree.thresholds);
  const Tensor next = graph.integers(children);
  const Tensor last_split = graph.integer(as_int64(tree.splits() - 1));
  Tensor node = graph.op("Expand", {graph.integer(0), graph.row_count(x)});
  for (std::size_t depth = std::ranges::max(depths); depth > 0; --depth) {
    // A row that has reached its cell looks up the last split, and stays whatever that says.
    const Tensor split = graph.op("Min", {node, last_split});
    const Tensor own =
        graph.op("GatherElements", {x, graph.gather(all_columns, split)}, {{"axis", 1}});
    const Tensor height = graph.sum(graph.op("Mul", {own, graph.gather(all_values, split)}), 1);
    const Tensor is_above = graph.op("Greater", {height, graph.gather(thresholds, split)});
    const Tensor twice = graph.op("Add", {node, node});
    node = graph.gather(next, graph.op("Add", {twice, graph.cast(is_above, OnnxType::int64)}));
  }
  return graph.op("Sub", {node, graph.integer(as_int64(tree.splits()))});
}

/// The functions of one cell, without their offsets.
Tensor sums_in_cell(const PortableSums& sums, const Tensor& cell, const Tensor& x,
                    OnnxGraph& graph) {
  std::vector<std::int64_t> firsts;
  std::vector<std::int64_t> ends;
  for (const PortableCell& each : sums.cells) {
    firsts.push_back(as_int64(each.first_centre));
    ends.push_back(as_int64(each.first_centre + each.centres));
  }
  const CentreRange range = {graph.gather(graph.integers(firsts), cell),
                             graph.gather(graph.integers(ends), cell)};
  const OnnxKernel kernel(sums, range, graph);
  const Tensor coefficients =
      sums.are_weights ? "" : graph.slice(coefficient_matrix(sums, graph), range.first, range.end);
  const auto work = [&](const Tensor& rows, OnnxGraph& inner) -> Tensors {
    const Tensor values = kernel(rows, inner);
    return {sums.are_weights ? values : inner.op("MatMul", {values, coefficients})};
  };
  return in_batches(x, kernel.numbers_per_row(), {as_int64(sums.functions)}, work, graph)[0];
}

/// Loops over the cells that have rows, so that a row costs only the centres of its own cell.
Tensor sums_by_cell(const PortableSums& sums, const Tensor& x, OnnxGraph& graph) {
  const Tensor cells = cells_of(sums.tree, x, graph);
  const Tensor present = graph.op("Unique", {cells});
  std::vector<double> offsets;
  for (const PortableCell& cell : sums.cells) append(cell.offsets, offsets);
  const Shape shape = {as_int64(sums.cells.size()), as_int64(sums.functions)};
  const Tensor start = graph.gather(graph.numbers(offsets, shape), cells);

  OnnxGraph body = graph.body();
  const Tensor turn = body.input("", OnnxType::int64, Shape{});
  const Tensor goes_on = body.input("", OnnxType::truth, Shape{});
  const Tensor so_far = body.input("", OnnxType::float64);
  const Tensor cell = body.gather(present, body.unsqueeze(turn, 0));
  const Tensor rows = body.reshape(body.op("NonZero", {body.op("Equal", {cells, cell})}), {-1});
  const Tensor own = sums_in_cell(sums, cell, body.gather(x, rows), body);
  const Tensor values = body.op("Add", {own, body.gather(so_far, rows)});
  body.output(goes_on, "", OnnxType::truth, Shape{});
  body.output(body.op("ScatterND", {so_far, body.unsqueeze(rows, 1), values}), "",
              OnnxType::float64);
  const Tensor always = graph.cast(graph.integer(1), OnnxType::truth);
  return graph.op("Loop", {graph.op("Size", {present}), always, start}, {{"body", &body}});
}

}  // namespace

Tensor add_onnx_sums(const PortableSums& sums, const Tensor& x, OnnxGraph& graph) {
  if (sums.cells.size() > 1) return sums_by_cell(sums, x, graph);
  const PortableCell& cell = sums.cells[0];
  const OnnxKernel kernel(sums, {}, graph);
  const auto work = [&](const Tensor& rows, OnnxGraph& inner) -> Tensors {
    const Tensor values = kernel(rows, inner);
    if (sums.are_weights) return {values};
    if (cell.blocks.size() > 1) return {sum_blocks(cell, values, inner)};
    return {inner.op("MatMul", {values, coefficient_matrix(sums, inner)})};
  };
  const Tensor values =
      in_batches(x, kernel.numbers_per_row(), {as_int64(sums.functions)}, work, graph)[0];
  return graph.op("Add", {values, graph.numbers(cell.offsets)});
}

}  // namespace gramian

#include "export/onnx/onnx_kernel.h"

#include <algorithm>

#include "export/onnx/onnx_parts.h"
#include "export/precision.h"

namespace gramian {
namespace {

/// A matrix product is far faster than gathering entries, so zeros are kept up to this many
/// numbers.
constexpr std::size_t most_numbers_kept_dense = std::size_t{1} << 22;

/// The terms of a measure, for tensors that broadcast against each other.
Tensor measure_terms(MeasureKind kind, const Tensor& x, const Tensor& z, OnnxGraph& graph) {
  if (kind == MeasureKind::dot) return graph.op("Mul", {x, z});
  if (kind == MeasureKind::intersection) return graph.op("Min", {x, z});
  const Tensor difference = graph.op("Sub", {x, z});
  if (kind == MeasureKind::l1_distance) return graph.op("Abs", {difference});
  Tensor square = graph.op("Mul", {difference, difference});
  if (kind == MeasureKind::squared_distance) return square;
  const Tensor total = graph.op("Add", {x, z});
  const Tensor is_positive = graph.op("Greater", {total, graph.number(0)});
  return graph.op("Where", {is_positive, graph.op("Div", {square, total}), graph.number(0)});
}

/// The features that a measure takes, and their weights. One that takes none gets a weight of 0.
PortableMeasure with_some_feature(PortableMeasure measure) {
  if (measure.columns && measure.columns->empty())
    return {measure.kind, std::vector<Index>{0}, {0.0}};
  return measure;
}

Tensor features_of(const PortableMeasure& measure, const Tensor& x, OnnxGraph& graph) {
  if (!measure.columns) return x;
  return graph.gather(x, graph.integers({measure.columns->begin(), measure.columns->end()}), 1);
}

Tensor weighted(const PortableMeasure& measure, const Tensor& terms, OnnxGraph& graph) {
  return measure.weights.empty() ? terms : graph.op("Mul", {terms, graph.numbers(measure.weights)});
}

Tensor matern_of(const Tensor& square, unsigned degree, OnnxGraph& graph) {
  // Beyond this the decay is zero, and the polynomial could overflow.
  const Tensor r = graph.op("Min", {graph.op("Sqrt", {square}), graph.number(800)});
  Tensor decay = graph.op("Exp", {graph.op("Neg", {r})});
  if (degree == 0) return decay;
  const Tensor rise = degree == 1 ? r : graph.op("Mul", {r, graph.affine(r, 1.0 / 3, 1)});
  return graph.op("Mul", {graph.affine(rise, 1, 1), decay});
}

Tensor power_of(Tensor base, unsigned exponent, OnnxGraph& graph) {
  if (exponent == 0) return graph.affine(base, 0, 1);
  // Products are much faster than Pow.
  Tensor power;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1) power = power.empty() ? base : graph.op("Mul", {power, base});
    if (exponent > 1) base = graph.op("Mul", {base, base});
  }
  return power;
}

Tensor step_of(const Step& step, const Tensor& x, const Tensor& y, OnnxGraph& graph) {
  switch (step.kind) {
    case StepKind::constant:
      return graph.number(step.b);
    case StepKind::power:
      return power_of(graph.affine(x, step.a, step.b), step.degree, graph);
    case StepKind::decay:
      return graph.op("Exp", {graph.affine(x, -step.a)});
    case StepKind::exp:
      return graph.op("Exp", {x});
    case StepKind::matern:
      return matern_of(graph.affine(x, step.a), step.degree, graph);
    case StepKind::tanh:
      return graph.op("Tanh", {graph.affine(x, step.a, step.b)});
    case StepKind::add:
      return graph.op("Add", {graph.affine(x, step.a), y});
    case StepKind::multiply:
    case StepKind::rescale:
      break;
  }
  return graph.op("Mul", {x, y});
}

Tensor result_of(const Formula& formula, Tensors values, OnnxGraph& graph) {
  for (const Step& step : formula.steps) {
    values.push_back(step_of(step, values[step.x], values[step.y], graph));
  }
  return values.back();
}

/// Each is one column.
Tensors inverse_lengths_of(const PortableKernel& kernel, const Tensor& x, OnnxGraph& graph) {
  Tensors lengths;
  for (const InverseLength& length : kernel.lengths) {
    Tensors measures;
    for (const PortableMeasure& given : length.self.measures) {
      if (given.kind == MeasureKind::inverse_lengths) {
        measures.push_back(graph.op("Mul", {lengths[given.length], lengths[given.length]}));
        continue;
      }
      const PortableMeasure measure = with_some_feature(given);
      const Tensor own = features_of(measure, x, graph);
      const Tensor terms = measure_terms(measure.kind, own, own, graph);
      measures.push_back(graph.sum(weighted(measure, terms, graph), 1, true));
    }
    const Tensor square = result_of(length.self, measures, graph);
    const Tensor zero = graph.number(0);
    lengths.push_back(
        graph.op("Where", {graph.op("Greater", {square, zero}),
                           graph.op("Div", {graph.number(1), graph.op("Sqrt", {square})}), zero}));
  }
  return lengths;
}

std::vector<double> mean_centre(std::span<const double> centres, std::size_t features) {
  const std::size_t count = centres.size() / features;
  std::vector<double> mean(features);
  for (std::size_t k = 0; k < centres.size(); ++k) {
    mean[k % features] += centres[k] / static_cast<double>(count);
  }
  return mean;
}

}  // namespace

OnnxKernel::OnnxKernel(const PortableSums& sums, const std::optional<CentreRange>& range,
                       OnnxGraph& graph)
    : sums_(sums),
      range_(range),
      is_sparse_(sums.is_sparse && sums.centres.size() * sums.features > most_numbers_kept_dense) {
  std::vector<double> centres;
  std::vector<double> origin;
  if (is_sparse_) {
    add_sparse_constants(graph);
  } else {
    centres = dense_centres(sums);
    origin = mean_centre(centres, sums.features);
    expands_distances_ = can_expand_distances(sums, origin);
  }
  for (const PortableMeasure& measure : sums.kernel.formula.measures) {
    if (measure.kind == MeasureKind::inverse_lengths) {
      const Tensor lengths = graph.numbers(sums.kernel.lengths[measure.length].of_centres);
      centres_.push_back({in_range(lengths, graph)});
    } else {
      centres_.push_back(is_sparse_
                             ? Centres{}
                             : dense_constants(with_some_feature(measure), centres, origin, graph));
    }
  }
}

Tensor OnnxKernel::in_range(const Tensor& by_centre, OnnxGraph& graph) const {
  return range_ ? graph.slice(by_centre, range_->first, range_->end) : by_centre;
}

OnnxKernel::Centres OnnxKernel::dense_constants(const PortableMeasure& measure,
                                                std::span<const double> centres,
                                                std::span<const double> origin,
                                                OnnxGraph& graph) const {
  const std::size_t count = sums_.centres.size();
  const std::size_t width = measure.terms(sums_.features);
  const auto column = [&](std::size_t k) {
    return measure.columns ? static_cast<std::size_t>((*measure.columns)[k]) : k;
  };
  std::vector<double> values(count * width);
  for (std::size_t k = 0; k < values.size(); ++k) {
    values[k] = centres[k / width * sums_.features + column(k % width)];
  }
  const Tensor matrix = graph.numbers(values, Shape{as_int64(count), as_int64(width)});
  if (measure.kind != MeasureKind::squared_distance || !expands_distances_) {
    return {in_range(matrix, graph)};
  }
  // These nodes take only constants, so a runtime computes them once. The file keeps the centres as
  // they are, since they may fit in floats.
  std::vector<double> own_origin(width);
  for (std::size_t k = 0; k < width; ++k) own_origin[k] = origin[column(k)];
  const Tensor from = graph.numbers(own_origin);
  const Tensor moved = graph.op("Sub", {matrix, from});
  const Tensor scaled = weighted(measure, moved, graph);
  const Tensor squares = graph.sum(graph.op("Mul", {moved, scaled}), 1);
  return {in_range(graph.affine(scaled, -2), graph), from, in_range(squares, graph)};
}

void OnnxKernel::add_sparse_constants(OnnxGraph& graph) {
  const SparseArrays arrays = sparse_arrays(sums_.centres);
  entry_starts_ = graph.integers({arrays.starts.begin(), arrays.starts.end()});
  entry_columns_ = graph.integers({arrays.columns.begin(), arrays.columns.end()});
  entry_values_ = graph.numbers(arrays.values);
  if (!range_) return;
  const Tensor first = graph.gather(entry_starts_, range_->first);
  const Tensor end = graph.gather(entry_starts_, range_->end);
  const Tensor after = graph.op("Add", {range_->end, graph.integers({1})});
  entry_starts_ = graph.op("Sub", {graph.slice(entry_starts_, range_->first, after), first});
  entry_columns_ = graph.slice(entry_columns_, first, end);
  entry_values_ = graph.slice(entry_values_, first, end);
}

std::size_t OnnxKernel::numbers_per_row() const {
  const PortableCell& largest = *std::ranges::max_element(sums_.cells, {}, &PortableCell::centres);
  std::size_t numbers = largest.centres;
  if (is_sparse_) {
    const std::vector<std::size_t> starts = sparse_arrays(sums_.centres).starts;
    for (const PortableCell& cell : sums_.cells) {
      numbers =
          std::max(numbers, starts[cell.first_centre + cell.centres] - starts[cell.first_centre]);
    }
    return std::max(numbers, sums_.features);
  }
  for (const PortableMeasure& measure : sums_.kernel.formula.measures) {
    const bool is_product = measure.kind == MeasureKind::dot ||
                            measure.kind == MeasureKind::inverse_lengths ||
                            (measure.kind == MeasureKind::squared_distance && expands_distances_);
    if (!is_product) numbers = std::max(numbers, largest.centres * measure.terms(sums_.features));
  }
  return numbers;
}

Tensor OnnxKernel::dense_measure(std::size_t number, const Tensor& x, OnnxGraph& graph) const {
  const PortableMeasure measure = with_some_feature(sums_.kernel.formula.measures[number]);
  const Centres& centres = centres_[number];
  const Tensor own = features_of(measure, x, graph);
  if (measure.kind == MeasureKind::dot)
    return graph.op("Gemm", {own, centres.values}, {{"transB", 1}});
  if (centres.origin.empty()) {
    const Tensor terms =
        measure_terms(measure.kind, graph.unsqueeze(own, 1), centres.values, graph);
    return graph.sum(weighted(measure, terms, graph), 2);
  }
  const Tensor moved = graph.op("Sub", {own, centres.origin});
  const Tensor square =
      graph.sum(weighted(measure, graph.op("Mul", {moved, moved}), graph), 1, true);
  const Tensor rest = graph.op("Gemm", {moved, centres.values, centres.squares}, {{"transB", 1}});
  return graph.op("Max", {graph.op("Add", {rest, square}), graph.number(0)});
}

/// A sparse centre corrects the measure against the origin, in the features that it has.
Tensor OnnxKernel::sparse_measure(const PortableMeasure& measure, const Tensor& x,
                                  OnnxGraph& graph) const {
  const bool has_weights = measure.columns || !measure.weights.empty();
  const Tensor weights =
      has_weights ? graph.numbers(measure.weight_by_feature(sums_.features)) : "";
  const Tensor zero = graph.number(0);
  const Tensor own = graph.gather(x, entry_columns_, 1);
  Tensor terms = measure_terms(measure.kind, own, entry_values_, graph);
  if (is_distance(measure.kind)) {
    terms = graph.op("Sub", {terms, measure_terms(measure.kind, own, zero, graph)});
  }
  if (has_weights) terms = graph.op("Mul", {terms, graph.gather(weights, entry_columns_)});
  // The sum of a centre's entries is a difference of two running totals.
  const Tensor before =
      graph.op("CumSum", {graph.with_zero_column(terms), graph.integer(1)}, {{"exclusive", 1}});
  const Tensor totals = graph.gather(before, entry_starts_, 1);
  const Tensor ends = graph.slice(totals, graph.integers({1}), graph.integers({INT64_MAX}), 1);
  const Tensor starts = graph.slice(totals, graph.integers({0}), graph.integers({-1}), 1);
  Tensor by_centre = graph.op("Sub", {ends, starts});
  if (!is_distance(measure.kind)) return by_centre;
  Tensor from_origin = measure_terms(measure.kind, x, zero, graph);
  if (has_weights) from_origin = graph.op("Mul", {from_origin, weights});
  return graph.op("Max", {graph.op("Add", {by_centre, graph.sum(from_origin, 1, true)}), zero});
}

Tensor OnnxKernel::operator()(const Tensor& x, OnnxGraph& graph) const {
  const Formula& formula = sums_.kernel.formula;
  const Tensors lengths = inverse_lengths_of(sums_.kernel, x, graph);
  Tensors measures;
  for (std::size_t m = 0; m < formula.measures.size(); ++m) {
    const PortableMeasure& measure = formula.measures[m];
    if (measure.kind == MeasureKind::inverse_lengths) {
      measures.push_back(graph.op("Mul", {lengths[measure.length], centres_[m].values}));
    } else {
      measures.push_back(is_sparse_ ? sparse_measure(measure, x, graph)
                                    : dense_measure(m, x, graph));
    }
  }
  return result_of(formula, measures, graph);
}

}  // namespace gramian

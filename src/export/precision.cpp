#include "export/precision.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

namespace gramian {
namespace {

/// The largest relative error of one rounding.
constexpr double float_rounding = 0x1p-24;
constexpr double double_rounding = 0x1p-53;
/// The error that is allowed in a function. It is a quarter of what the manual promises.
constexpr double allowed_function_error = 2.5e-4;
/// Values and their squares keep all their digits in float between this and its inverse.
constexpr double largest_in_float = 1e15;
/// Two offsets that are closer than this share of their size count as tied in float.
constexpr double least_relative_gap = 1024 * float_rounding;
/// New rows may be this many times as long as the longest centre.
constexpr double room_for_new_rows = 2;

/// For each centre, its distance from the origin in the measure's terms: Σ weight · z² for a
/// product or a squared distance, and otherwise Σ weight · |z|.
std::vector<double> centre_sizes(const PortableSums& sums, const PortableMeasure& measure,
                                 std::span<const double> origin) {
  const bool is_square =
      measure.kind == MeasureKind::dot || measure.kind == MeasureKind::squared_distance;
  const std::vector<double> weights = measure.weight_by_feature(sums.features);
  const auto term = [&](std::size_t j, double z) {
    const double distance = std::abs(z - origin[j]);
    return weights[j] * (is_square ? distance * distance : distance);
  };
  double of_zeros = 0;
  for (std::size_t j = 0; j < sums.features; ++j) of_zeros += term(j, 0);
  std::vector<double> sizes;
  for (std::size_t c = 0; c < sums.centres.size(); ++c) {
    double left_out = 0;
    double size = 0;
    const std::vector<Rows::Entry> entries = sums.centres.entries(c);
    for (const auto [column, value] : entries) {
      size += term(column, value);
      left_out += term(column, 0);
    }
    sizes.push_back(size + std::max(of_zeros - left_out, 0.0));
  }
  return sizes;
}

/// Σ coefficient² for each function. Roundings are independent of each other, so the errors of a
/// function's terms add as squares do.
std::vector<double> squared_coefficients(const PortableCell& cell) {
  std::vector<double> squares(cell.offsets.size());
  for (const CoefficientBlock& block : cell.blocks) {
    for (std::size_t k = 0; k < block.coefficients.size(); ++k) {
      squares[block.functions[k % block.functions.size()]] += std::pow(block.coefficients[k], 2);
    }
  }
  return squares;
}

bool takes_distance(const Step& step) {
  return step.kind == StepKind::decay || step.kind == StepKind::matern;
}

bool is_in_float_range(double value) {
  return value == 0 ||
         (std::abs(value) < largest_in_float && std::abs(value) > 1 / largest_in_float);
}

/// The size of the kernel's values and their error in roundings, or nothing if float lacks the
/// range.
std::optional<ValueEstimate> estimate_in_float(const PortableSums& sums, const Formula& formula) {
  const std::vector<double> origin(sums.features);
  std::vector<ValueEstimate> values;
  std::vector<double> sizes;
  for (const PortableMeasure& measure : formula.measures) {
    const std::vector<double> all = centre_sizes(sums, measure, origin);
    const double size = room_for_new_rows * std::ranges::max(all);
    if (!is_in_float_range(size) || !std::ranges::all_of(measure.weights, is_in_float_range))
      return {};
    sizes.push_back(size);
    values.push_back({size, size * (1 + std::sqrt(measure.terms(sums.features)))});
  }
  for (const Step& step : formula.steps) {
    ValueEstimate value = estimate_step(step, values[step.x], values[step.y]);
    if (takes_distance(step)) {
      // A rounded row has moved by a share of its length, and the kernel's slope is at most 1 in
      // units of its own width. The distance's relative error costs little, since x exp(-x) < 1.
      const PortableMeasure& measure = formula.measures[step.x];
      const double widths = measure.kind == MeasureKind::squared_distance
                                ? std::sqrt(step.a * sizes[step.x])
                                : step.a * sizes[step.x];
      value = {1, 2 + 2 * widths + std::sqrt(measure.terms(sums.features))};
    }
    if (!is_in_float_range(value.magnitude) || !is_in_float_range(step.a) ||
        !is_in_float_range(step.b)) {
      return {};
    }
    values.push_back(value);
  }
  return values.back();
}

/// How many times larger an error in a function can be in an answer.
double error_gain(const PortableModel& model) {
  if (const auto* rule = std::get_if<ValueRule>(&model.rule)) {
    return rule->scale.squaring ? HUGE_VAL : std::max(rule->scale.scale, 1.0);
  }
  const auto& rule = std::get<ClassRule>(model.rule);
  double gain = 1;
  for (const Sigmoid sigmoid : rule.sigmoids) gain = std::max(gain, std::abs(sigmoid.a));
  return gain;
}

/// A row far from all centres gets little more than the offsets. If those tie, its class depends on
/// terms so small that float would lose them.
bool do_offsets_tie(const ClassRule& rule, std::vector<double> offsets) {
  constexpr double least_offset = 1 / largest_in_float;
  if (rule.layout != ScoreLayout::by_class) {
    return std::ranges::any_of(offsets, [](double x) { return std::abs(x) < least_offset; });
  }
  std::ranges::sort(offsets, std::greater());
  return offsets[0] - offsets[1] < least_offset + least_relative_gap * std::abs(offsets[0]);
}

}  // namespace

bool can_expand_distances(const PortableSums& sums, std::span<const double> origin) {
  double squares = 1;
  for (const PortableCell& cell : sums.cells) {
    squares = std::max(squares, std::ranges::max(squared_coefficients(cell)));
  }
  const Formula& formula = sums.kernel.formula;
  return std::ranges::none_of(formula.steps, [&](const Step& step) {
    if (!takes_distance(step)) return false;
    const double size = std::ranges::max(centre_sizes(sums, formula.measures[step.x], origin));
    const double error = 8 * double_rounding * step.a * size;
    // The Matérn kernel of order 1/2 has a cusp, where it takes the root of the error.
    const double in_kernel = std::isinf(steepness(step)) ? std::sqrt(error) : error;
    return !(in_kernel * std::sqrt(squares) < allowed_function_error / 10);
  });
}

bool does_float_suffice(const PortableModel& model, std::span<const double> spreads) {
  const PortableSums& sums = model.sums;
  // Weights do not tell how large the rows are. Sparse distances are differences of large sums.
  // A row that is rounded could fall into another cell.
  if (sums.are_weights || sums.is_sparse || sums.cells.size() > 1) return false;
  for (const InverseLength& length : sums.kernel.lengths) {
    if (!estimate_in_float(sums, length.self) ||
        !std::ranges::all_of(length.of_centres, is_in_float_range)) {
      return false;
    }
  }
  const std::optional<ValueEstimate> kernel = estimate_in_float(sums, sums.kernel.formula);
  if (!kernel) return false;
  const PortableCell& cell = sums.cells[0];
  const ClassRule* rule = model.class_rule();
  if (rule != nullptr && do_offsets_tie(*rule, cell.offsets)) return false;
  const std::vector<double> squares = squared_coefficients(cell);
  const double gain = error_gain(model);
  for (std::size_t f = 0; f < sums.functions; ++f) {
    // A term is rounded in its coefficient, in the product, and once in the compensated sum.
    const double in_terms = (kernel->error + 3 * kernel->magnitude) * std::sqrt(squares[f]);
    const double error = float_rounding * (in_terms + 2 * std::abs(cell.offsets[f]));
    if (!(error <= allowed_function_error * std::min(1 / gain, spreads[f]))) return false;
  }
  return true;
}

bool are_floats(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) {
    return std::abs(value) <= std::numeric_limits<float>::max() &&
           static_cast<double>(static_cast<float>(value)) == value;
  });
}

}  // namespace gramian

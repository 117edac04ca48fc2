#include "export/portable_kernel.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/arrays.h"
#include "data/row_storage.h"
#include "gramian/error.h"
#include "kernel/self_values.h"

namespace gramian {
namespace {

/// Turns columns that count within a scope into columns of the rows.
ColumnScope within(const ColumnScope& scope, const ColumnScope& columns) {
  if (!scope || !columns) return scope ? scope : columns;
  return gather(*scope, *columns);
}

/// Gives each step a value of its own, in place of a register that others use too.
std::vector<Step> numbered_steps(const TileProgram& program) {
  const auto is_constant = [](const Step& step) { return step.kind == StepKind::constant; };
  std::vector<std::size_t> value_in(std::max(program.registers, program.measures.size()));
  std::iota(value_in.begin(), value_in.end(), 0);
  bool reads_a_measure = false;
  std::vector<Step> steps;
  for (Step step : program.steps) {
    step.x = is_constant(step) ? 0 : value_in[step.x];
    step.y = is_constant(step) ? 0 : value_in[step.y];
    reads_a_measure |= !is_constant(step) && std::min(step.x, step.y) < program.measures.size();
    step.out = value_in[step.out] = program.measures.size() + steps.size();
    steps.push_back(step);
  }
  // A kernel of constants alone takes its shape from its measure, as 0 x + b.
  for (Step& step : steps) {
    if (!reads_a_measure && is_constant(step)) step = {StepKind::power, 0, 0, step.out, 0, step.b};
  }
  return steps;
}

Formula formula_of(const Kernel& kernel, const ColumnScope& scope, const Rows& centres,
                   std::vector<InverseLength>& lengths) {
  const TileProgram program = compile(kernel);
  Formula formula = {{}, numbered_steps(program)};
  for (const MeasureSpec& spec : program.measures) {
    PortableMeasure measure = {spec.kind, within(scope, spec.columns), spec.weights};
    if (spec.kind == MeasureKind::inverse_lengths) {
      Formula self = formula_of(spec.kernel, measure.columns, centres, lengths);
      std::vector<double> values =
          self_values(spec.kernel, measure.columns, centres, all_indices(centres.size()));
      for (double& value : values) value = value > 0 ? 1 / std::sqrt(value) : 0;
      measure.length = lengths.size();
      lengths.push_back({std::move(self), std::move(values)});
    }
    formula.measures.push_back(std::move(measure));
  }
  return formula;
}

}  // namespace

std::vector<double> PortableMeasure::weight_by_feature(std::size_t features) const {
  std::vector<double> totals(features);
  for (std::size_t k = 0; k < terms(features); ++k) {
    totals[columns ? (*columns)[k] : k] += weights.empty() ? 1 : weights[k];
  }
  return totals;
}

void require_portable(const Kernel& kernel) {
  const KernelNode& node = kernel.node();
  if (is_string_leaf(node.op)) {
    throw InputError(fmt::format(
        "the kernel {} cannot be exported, since it works on strings and not on numbers",
        kernel.name()));
  }
  if (node.op == KernelOp::function) {
    throw InputError(fmt::format(
        "the callable kernel {} cannot be exported, since it is code and not a formula; compose "
        "one from the built-in kernels",
        node.function_name));
  }
  if (node.op == KernelOp::precomputed) {
    throw InputError(
        "a precomputed kernel cannot be exported, since the model has no formula for it");
  }
  for (const Kernel& operand : node.operands) require_portable(operand);
}

std::size_t features_named_by(const Kernel& kernel) {
  const KernelNode& node = kernel.node();
  if (node.op == KernelOp::columns) {
    const ColumnScope columns = narrowed(std::nullopt, node);
    return columns && !columns->empty() ? static_cast<std::size_t>(std::ranges::max(*columns)) + 1
                                        : 0;
  }
  std::size_t features = node.weights.size();
  for (const Kernel& operand : node.operands) {
    features = std::max(features, features_named_by(operand));
  }
  return features;
}

PortableKernel portable_kernel(const Kernel& kernel, const Rows& centres) {
  PortableKernel portable;
  portable.formula = formula_of(kernel, std::nullopt, centres, portable.lengths);
  return portable;
}

}  // namespace gramian

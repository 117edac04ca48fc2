#include "kernel/tile_program.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "kernel/feature_weights.h"

namespace gramian {
namespace {

/// Compiles twice: the first pass finds the measures, so that the second knows their registers.
class Compiler {
 public:
  Compiler(const Kernel& kernel, DotProducts dots) {
    if (dots == DotProducts::from_distances) find_distances(kernel, std::nullopt);
    emit(kernel, std::nullopt, 0);
    // A tile takes its shape from a measure, so even a constant kernel needs a measure.
    if (program_.measures.empty()) program_.measures.emplace_back();
    // A lone step may overwrite its measure, which keeps the tile in the fastest cache.
    const bool in_place = program_.steps.size() == 1 && program_.measures.size() == 1;
    program_.steps.clear();
    program_.registers = program_.measures.size();
    program_.result = emit(kernel, std::nullopt, in_place ? 0 : program_.registers);
  }

  [[nodiscard]] const TileProgram& program() const { return program_; }

 private:
  void find_distances(const Kernel& kernel, const ColumnScope& scope) {
    const KernelNode& node = kernel.node();
    const bool is_plain_rbf = node.op == KernelOp::rbf && node.weights.empty();
    if (is_plain_rbf || node.op == KernelOp::matern) with_distance_.push_back(scope);
    for (const Kernel& operand : node.operands) {
      find_distances(operand, node.op == KernelOp::columns ? narrowed(scope, node) : scope);
    }
  }

  std::size_t measure(const MeasureSpec& spec) {
    auto& known = program_.measures;
    const auto same = [&spec](const MeasureSpec& other) {
      return spec.kind == other.kind && spec.columns == other.columns &&
             spec.weights == other.weights && spec.kmers == other.kmers &&
             &spec.kernel.node() == &other.kernel.node();
    };
    const auto found = std::find_if(known.begin(), known.end(), same);
    if (found != known.end()) return static_cast<std::size_t>(found - known.begin());
    known.push_back(spec);
    return known.size() - 1;
  }

  std::size_t measure(MeasureKind kind, const ColumnScope& scope) {
    return measure({kind, scope, linear_});
  }

  std::size_t push(const Step& step) {
    program_.steps.push_back(step);
    program_.registers = std::max(program_.registers, step.out + 1);
    return step.out;
  }

  std::size_t map(StepKind kind, std::size_t x, std::size_t out, double a, double b = 0,
                  double degree = 1) {
    return push({kind, x, x, out, a, b, static_cast<unsigned>(degree)});
  }

  /// Where the distances are needed anyway, the dot products follow from them and the norms.
  std::size_t dot(const ColumnScope& scope, std::size_t out) {
    if (std::find(with_distance_.begin(), with_distance_.end(), scope) == with_distance_.end()) {
      return measure(MeasureKind::dot, scope);
    }
    const std::size_t distance = measure(MeasureKind::squared_distance, scope);
    return push({StepKind::add, distance, measure(MeasureKind::mean_self_value, scope), out, -0.5});
  }

  std::size_t strings(const KernelNode& leaf, std::size_t out) {
    const auto terms = kmer_terms(leaf);
    for (std::size_t t = 0; t < terms.size(); ++t) {
      const std::size_t counts =
          measure({MeasureKind::kmers, std::nullopt, linear_, terms[t].second});
      if (leaf.op != KernelOp::mismatch) return counts;
      push({t == 0 ? StepKind::power : StepKind::add, counts, t == 0 ? counts : out, out,
            terms[t].first});
    }
    return out;
  }

  std::size_t chain(const KernelNode& node, const ColumnScope& scope, std::size_t out) {
    std::size_t so_far = emit(node.operands[0], scope, out);
    for (std::size_t k = 1; k < node.operands.size(); ++k) {
      const StepKind kind = node.op == KernelOp::sum ? StepKind::add : StepKind::multiply;
      so_far = push({kind, emit(node.operands[k], scope, out + 1), so_far, out});
    }
    return so_far;
  }

  /// Returns the register that holds the kernel's value. Those from `out` up are free to use.
  std::size_t emit(const Kernel& kernel, const ColumnScope& scope, std::size_t out) {
    const KernelNode& node = kernel.node();
    const auto operand = [&] { return emit(node.operands[0], scope, out); };
    const auto decay = [&](MeasureKind kind) {
      const WeightedScope seen = weighted_scope(node, scope);
      return map(StepKind::decay, measure({kind, seen.columns, linear_, {}, seen.weights}), out,
                 node.value("gamma"));
    };
    const auto rescale = [&](std::size_t x, const Kernel& inner) {
      return push(
          {StepKind::rescale, x, measure({MeasureKind::inverse_lengths, scope, inner}), out});
    };
    switch (node.op) {
      case KernelOp::linear:
        return dot(scope, out);
      case KernelOp::poly:
        return map(StepKind::power, dot(scope, out), out, node.value("gamma"), node.value("coef0"),
                   node.value("degree"));
      case KernelOp::sigmoid:
        return map(StepKind::tanh, dot(scope, out), out, node.value("gamma"), node.value("coef0"));
      case KernelOp::rbf:
        return decay(MeasureKind::squared_distance);
      case KernelOp::laplacian:
        return decay(MeasureKind::l1_distance);
      case KernelOp::chi2:
        return decay(MeasureKind::chi2_distance);
      case KernelOp::matern:
        return map(StepKind::matern, measure(MeasureKind::squared_distance, scope), out,
                   2 * node.value("nu") / std::pow(node.value("length_scale"), 2), 0,
                   node.value("nu") - 0.5);
      case KernelOp::cosine:
        // The product is computed directly. Derived from a distance, that of a short row with a
        // long one would be lost in rounding.
        return rescale(measure(MeasureKind::dot, scope), linear_);
      case KernelOp::intersection:
        return measure(MeasureKind::intersection, scope);
      case KernelOp::spectrum:
      case KernelOp::mismatch:
      case KernelOp::weighted_degree:
        return strings(node, out);
      case KernelOp::precomputed:
        return measure(MeasureKind::precomputed, scope);
      case KernelOp::function:
        return measure({MeasureKind::function, scope, kernel});
      case KernelOp::constant:
        return map(StepKind::constant, out, out, 0, node.value("value"));
      case KernelOp::sum:
      case KernelOp::product:
        return chain(node, scope, out);
      case KernelOp::scale:
        return map(StepKind::power, operand(), out, node.value("weight"));
      case KernelOp::power:
        return map(StepKind::power, operand(), out, 1, 0, node.value("exponent"));
      case KernelOp::exp:
        return map(StepKind::exp, operand(), out, 1);
      case KernelOp::normalize: {
        const auto outer_distances = std::exchange(with_distance_, {});
        const std::size_t inner = operand();
        with_distance_ = outer_distances;
        return rescale(inner, node.operands[0]);
      }
      case KernelOp::columns:
        return emit(node.operands[0], narrowed(scope, node), out);
      case KernelOp::learned:
        break;
    }
    return operand();
  }

  const Kernel linear_ = Kernel::linear();
  std::vector<ColumnScope> with_distance_;
  TileProgram program_;
};

}  // namespace

TileProgram compile(const Kernel& kernel, DotProducts dots) {
  return Compiler(kernel, dots).program();
}

double steepness(const Step& step) {
  // The Matérn kernel of order 1/2 has a cusp at zero.
  if (step.kind == StepKind::matern && step.degree == 0)
    return std::numeric_limits<double>::infinity();
  return step.kind == StepKind::decay || step.kind == StepKind::matern ? step.a : 0;
}

ValueEstimate estimate_step(const Step& step, ValueEstimate x, ValueEstimate y) {
  const double inner = std::abs(step.a) * x.magnitude + std::abs(step.b);
  const double inner_error = std::abs(step.a) * x.error + inner;
  switch (step.kind) {
    case StepKind::constant:
      return {step.b, step.b};
    case StepKind::power:
      if (step.degree == 0) return {1, 0};
      return {std::pow(inner, step.degree),
              step.degree * std::pow(inner, step.degree - 1) * inner_error};
    case StepKind::decay:
    case StepKind::matern:
      return {1, 2 + std::min(steepness(step), 1e4 * step.a) * x.error +
                     (std::isinf(steepness(step)) ? 1e4 : 0)};
    case StepKind::exp:
      return {std::exp(inner), std::exp(inner) * (2 + inner_error)};
    case StepKind::tanh:
      return {std::tanh(inner), 2 * std::tanh(inner) + inner_error};
    case StepKind::add:
      return {inner + y.magnitude, inner_error + y.error + y.magnitude};
    case StepKind::rescale:
      return {1, 3 + (x.magnitude > 0 ? x.error / x.magnitude : 0)};
    case StepKind::multiply:
      break;
  }
  return {x.magnitude * y.magnitude, x.magnitude * (y.error + y.magnitude) + y.magnitude * x.error};
}

}  // namespace gramian

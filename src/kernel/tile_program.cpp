#include "kernel/tile_program.h"

#include <algorithm>
#include <cmath>

#include "kernel/kernel_node.h"

namespace gramian {
namespace {

MeasureSpec measure_of(const KernelNode& leaf) {
  switch (leaf.op) {
    case KernelOp::rbf:
      return {MeasureKind::squared_distance};
    case KernelOp::precomputed:
      return {MeasureKind::precomputed};
    default:
      return {MeasureKind::dot};
  }
}

class Compiler {
 public:
  explicit Compiler(const Kernel& kernel) {
    collect_measures(kernel.node());
    // A tile takes its shape from a measure, so even a constant has one.
    if (program_.measures.empty()) program_.measures.emplace_back();
    program_.registers = program_.measures.size();
    // A lone leaf may overwrite its measure, which keeps the tile in the fastest cache.
    program_.result = emit(kernel.node(), kernel.node().operands.empty() ? 0 : program_.registers);
  }

  [[nodiscard]] const TileProgram& program() const { return program_; }

 private:
  [[nodiscard]] std::size_t register_of(const MeasureSpec& measure) const {
    const auto& known = program_.measures;
    return static_cast<std::size_t>(std::find(known.begin(), known.end(), measure) - known.begin());
  }

  void collect_measures(const KernelNode& node) {
    for (const Kernel& operand : node.operands) collect_measures(operand.node());
    if (node.operands.empty() && node.op != KernelOp::constant &&
        register_of(measure_of(node)) == program_.measures.size()) {
      program_.measures.push_back(measure_of(node));
    }
  }

  std::size_t push(const Step& step) {
    program_.steps.push_back(step);
    program_.registers = std::max(program_.registers, step.out + 1);
    return step.out;
  }

  /// Returns the register that holds the node's value. Those from `out` up are free to use.
  std::size_t emit(const KernelNode& node, std::size_t out) {
    const std::size_t x =
        node.operands.empty() ? register_of(measure_of(node)) : emit(node.operands[0].node(), out);
    switch (node.op) {
      case KernelOp::poly:
        return push({StepKind::power, x, x, out, node.value("gamma"), node.value("coef0"),
                     static_cast<unsigned>(node.value("degree"))});
      case KernelOp::rbf:
        return push({StepKind::decay, x, x, out, node.value("gamma")});
      case KernelOp::sigmoid:
        return push({StepKind::tanh, x, x, out, node.value("gamma"), node.value("coef0")});
      case KernelOp::scale:
        return push({StepKind::power, x, x, out, node.value("weight")});
      case KernelOp::constant:
        return push({StepKind::constant, out, out, out, 0, node.value("value")});
      case KernelOp::sum:
      case KernelOp::product:
        for (std::size_t k = 1; k < node.operands.size(); ++k) {
          const StepKind kind = node.op == KernelOp::sum ? StepKind::add : StepKind::multiply;
          push({kind, k == 1 ? x : out, emit(node.operands[k].node(), out + 1), out});
        }
        return out;
      default:
        return x;
    }
  }

  TileProgram program_;
};

}  // namespace

TileProgram compile(const Kernel& kernel) { return Compiler(kernel).program(); }

double evaluate(const Step& step, double x, double y) {
  switch (step.kind) {
    case StepKind::constant:
      return step.b;
    case StepKind::power:
      return std::pow(step.a * x + step.b, step.degree);
    case StepKind::decay:
      return std::exp(-step.a * x);
    case StepKind::tanh:
      return std::tanh(step.a * x + step.b);
    case StepKind::add:
      return x + y;
    case StepKind::multiply:
      break;
  }
  return x * y;
}

ValueBound propagate(const Step& step, ValueBound x, ValueBound y) {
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
      return {1, 2 + step.a * x.error};
    case StepKind::tanh:
      return {std::tanh(inner), 2 * std::tanh(inner) + inner_error};
    case StepKind::add:
      return {x.magnitude + y.magnitude, x.error + y.error + x.magnitude + y.magnitude};
    case StepKind::multiply:
      break;
  }
  return {x.magnitude * y.magnitude, x.magnitude * (y.error + y.magnitude) + y.magnitude * x.error};
}

}  // namespace gramian

#include "gramian/kernel.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "gramian/error.h"
#include "kernel/kernel_node.h"

namespace gramian {
namespace {

/// What is wrong with a value, or null.
const char* broken_rule(Domain domain, double value) {
  if (!std::isfinite(value)) return "be finite";
  switch (domain) {
    case Domain::any:
      break;
    case Domain::non_negative:
      return value < 0 ? "not be negative" : nullptr;
    case Domain::weight:
      return value < 0 ? "not be negative, as the result need not be positive semi-definite"
                       : nullptr;
    case Domain::whole:
      return value < 0 || value != std::floor(value) || value > std::numeric_limits<int>::max()
                 ? "be a whole number from 0"
                 : nullptr;
  }
  return nullptr;
}

void check_parameters(const KernelNode& node) {
  const KernelSpec& spec = spec_of(node.op);
  for (std::size_t i = 0; i < spec.parameters.size(); ++i) {
    if (!node.parameters[i]) continue;
    const char* rule = broken_rule(spec.parameters[i].domain, *node.parameters[i]);
    if (rule == nullptr) continue;
    throw InputError(fmt::format("{}: {} is {}, but must {}", spec.name, spec.parameters[i].name,
                                 *node.parameters[i], rule));
  }
}

/// a + b + c is one sum of three, so that long sums are not deep.
Kernel chain(KernelOp op, const Kernel& left, const Kernel& right) {
  KernelNode node = left.node().op == op ? left.node() : KernelNode{op, {}, {left}};
  node.operands.push_back(right);
  return Kernel(std::move(node));
}

}  // namespace

Kernel::Kernel(KernelNode node) {
  node.parameters.resize(spec_of(node.op).parameters.size());
  check_parameters(node);
  node.depth = node.size = 1;
  for (const Kernel& operand : node.operands) {
    if (is_precomputed(operand)) {
      throw InputError("a precomputed kernel cannot be part of an expression");
    }
    node.depth = std::max(node.depth, operand.node().depth + 1);
    node.size += operand.node().size;
  }
  if (node.depth > max_kernel_depth || node.size > max_kernel_nodes) {
    throw InputError(
        fmt::format("the kernel is past the limit of {} levels of nesting and {} terms",
                    max_kernel_depth, max_kernel_nodes));
  }
  node_ = std::make_shared<const KernelNode>(std::move(node));
}

Kernel Kernel::linear() { return Kernel({KernelOp::linear}); }
Kernel Kernel::poly(int degree, double gamma, double coef0) {
  return Kernel({KernelOp::poly, {degree, gamma, coef0}});
}
Kernel Kernel::rbf(double gamma) { return Kernel({KernelOp::rbf, {gamma}}); }
Kernel Kernel::sigmoid(double gamma, double coef0) {
  return Kernel({KernelOp::sigmoid, {gamma, coef0}});
}
Kernel Kernel::precomputed() { return Kernel({KernelOp::precomputed}); }

Kernel operator+(const Kernel& left, const Kernel& right) {
  return chain(KernelOp::sum, left, right);
}
Kernel operator*(const Kernel& left, const Kernel& right) {
  if (left.node().op == KernelOp::constant) return left.node().value("value") * right;
  if (right.node().op == KernelOp::constant) return right.node().value("value") * left;
  return chain(KernelOp::product, left, right);
}
Kernel operator*(double weight, const Kernel& kernel) {
  return Kernel({KernelOp::scale, {weight}, {kernel}});
}

std::string_view Kernel::name() const { return spec_of(node_->op).name; }

std::optional<double> Kernel::parameter(std::string_view name) const {
  if (!spec_of(node_->op).position_of(name)) return std::nullopt;
  return node_->value(name);
}

}  // namespace gramian

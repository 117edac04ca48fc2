#include "gramian/kernel.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "gramian/error.h"
#include "kernel/kernel_node.h"

namespace gramian {
namespace {

const std::vector<KernelSpec>& specs() {
  constexpr ParameterSpec gamma = {"gamma", Domain::non_negative, 1};
  constexpr ParameterSpec coef0 = {"coef0", Domain::any, 1};
  static const std::vector<KernelSpec> table = {
      {KernelOp::linear, "linear", {}},
      {KernelOp::poly, "poly", {{"degree", Domain::whole, 3}, gamma, coef0}},
      {KernelOp::rbf, "rbf", {gamma}},
      {KernelOp::sigmoid, "sigmoid", {gamma, coef0}},
      {KernelOp::precomputed, "precomputed", {}},
      {KernelOp::sum, "sum", {}},
      {KernelOp::product, "product", {}},
      {KernelOp::scale, "scale", {{"weight", Domain::non_negative, 1}}},
  };
  return table;
}

void check_parameter(const KernelSpec& kernel, const ParameterSpec& parameter, double value) {
  const char* rule = nullptr;
  if (!std::isfinite(value)) {
    rule = "be finite";
  } else if (parameter.domain != Domain::any && value < 0) {
    rule = "not be negative";
  }
  if (rule == nullptr) return;
  throw InputError(
      fmt::format("{}: {} must {}, but is {}", kernel.name, parameter.name, rule, value));
}

std::string operand_text(const Kernel& operand) {
  return operand.node().op == KernelOp::sum ? fmt::format("({})", operand.str()) : operand.str();
}

}  // namespace

const KernelSpec& spec_of(KernelOp op) {
  return *std::find_if(specs().begin(), specs().end(),
                       [op](const KernelSpec& spec) { return spec.op == op; });
}

double KernelNode::value(std::string_view name) const {
  const auto& known = spec_of(op).parameters;
  std::size_t i = 0;
  while (known.at(i).name != name) ++i;
  return parameters[i].value_or(known[i].fallback);
}

Kernel::Kernel(KernelNode node) {
  const KernelSpec& spec = spec_of(node.op);
  node.parameters.resize(spec.parameters.size());
  for (std::size_t i = 0; i < spec.parameters.size(); ++i) {
    check_parameter(spec, spec.parameters[i],
                    node.parameters[i].value_or(spec.parameters[i].fallback));
  }
  if (std::any_of(node.operands.begin(), node.operands.end(), is_precomputed)) {
    throw InputError("a precomputed kernel cannot be part of an expression");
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
  return Kernel({KernelOp::sum, {}, {left, right}});
}
Kernel operator*(const Kernel& left, const Kernel& right) {
  return Kernel({KernelOp::product, {}, {left, right}});
}
Kernel operator*(double weight, const Kernel& kernel) {
  return Kernel({KernelOp::scale, {weight}, {kernel}});
}

std::string_view Kernel::name() const { return spec_of(node_->op).name; }

std::optional<double> Kernel::parameter(std::string_view name) const {
  for (const ParameterSpec& known : spec_of(node_->op).parameters) {
    if (known.name == name) return node_->value(name);
  }
  return std::nullopt;
}

std::string Kernel::str() const {
  const auto& operands = node_->operands;
  switch (node_->op) {
    case KernelOp::sum:
      return operands[0].str() + " + " + operand_text(operands[1]);
    case KernelOp::product:
      return operand_text(operands[0]) + "*" + operand_text(operands[1]);
    case KernelOp::scale:
      return fmt::format("{}*{}", node_->value("weight"), operand_text(operands[0]));
    default:
      break;
  }
  std::vector<std::string> arguments;
  for (const ParameterSpec& known : spec_of(node_->op).parameters) {
    arguments.push_back(fmt::format("{}={}", known.name, node_->value(known.name)));
  }
  return fmt::format("{}({})", name(), fmt::join(arguments, ", "));
}

}  // namespace gramian

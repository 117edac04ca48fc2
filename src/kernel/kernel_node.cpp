#include "kernel/kernel_node.h"

#include <algorithm>

namespace gramian {

std::span<const KernelSpec> kernel_specs() {
  constexpr ParameterSpec gamma = {"gamma", Domain::non_negative, 1};
  constexpr ParameterSpec coef0 = {"coef0", Domain::any, 1};
  static const std::vector<KernelSpec> table = {
      {KernelOp::linear, "linear", Syntax::leaf, {}},
      {KernelOp::poly, "poly", Syntax::leaf, {{"degree", Domain::whole, 3}, gamma, coef0}},
      {KernelOp::rbf, "rbf", Syntax::leaf, {gamma}},
      {KernelOp::sigmoid, "sigmoid", Syntax::leaf, {gamma, coef0}},
      {KernelOp::precomputed, "precomputed", Syntax::leaf, {}},
      {KernelOp::constant, "constant", Syntax::symbol, {{"value", Domain::weight, 1}}},
      {KernelOp::sum, "sum", Syntax::symbol, {}},
      {KernelOp::product, "product", Syntax::symbol, {}},
      {KernelOp::scale, "scale", Syntax::symbol, {{"weight", Domain::weight, 1}}},
  };
  return table;
}

const KernelSpec& spec_of(KernelOp op) {
  const auto specs = kernel_specs();
  return *std::find_if(specs.begin(), specs.end(),
                       [op](const KernelSpec& spec) { return spec.op == op; });
}

std::optional<std::size_t> KernelSpec::position_of(std::string_view parameter) const {
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].name == parameter) return i;
  }
  return std::nullopt;
}

double KernelNode::value(std::string_view name) const {
  const KernelSpec& spec = spec_of(op);
  const std::size_t i = spec.position_of(name).value();
  return parameters[i].value_or(spec.parameters[i].fallback);
}

}  // namespace gramian

#include "gramian/front/parts.h"

#include <algorithm>
#include <cmath>

#include "gramian/error.h"
#include "kernel/kernel_node.h"

namespace gramian {

Kernel make_kernel(std::string_view name, const std::map<std::string, double>& parameters,
                   std::vector<Kernel> operands, std::vector<Column> columns,
                   std::vector<double> weights) {
  const auto specs = kernel_specs();
  const auto spec = std::find_if(specs.begin(), specs.end(),
                                 [name](const KernelSpec& known) { return known.name == name; });
  if (spec == specs.end()) throw InputError("unknown kernel " + std::string(name));
  KernelNode node = {.op = spec->op,
                     .operands = std::move(operands),
                     .columns = std::move(columns),
                     .weights = std::move(weights)};
  node.parameters.resize(spec->parameters.size());
  for (const auto& [key, value] : parameters) {
    const std::optional<std::size_t> position = spec->position_of(key);
    if (!position) throw InputError("unknown parameter " + key);
    node.parameters[*position] = value;
  }
  return Kernel(std::move(node));
}

KernelPart outermost_part(const Kernel& kernel) {
  const KernelNode& node = kernel.node();
  KernelPart part = {{}, node.columns, node.function_name};
  for (const ParameterSpec& spec : spec_of(node.op).parameters) {
    const std::optional<double> given = node.parameters[part.parameters.size()];
    KernelPart::Value& value = part.parameters.emplace_back(spec.name, std::monostate()).second;
    if (!given) continue;
    value = *given;
    if (spec.domain == Domain::flag) value = *given != 0;
    if (spec.domain == Domain::whole || spec.domain == Domain::length)
      value = static_cast<int>(*given);
  }
  return part;
}

bool lacks_gamma(const KernelNode& node) {
  const auto position = spec_of(node.op).position_of("gamma");
  return position && !node.parameters[*position] &&
         !(node.op == KernelOp::rbf && node.parameters[1]);
}

bool leaves_gamma_out(const Kernel& kernel) {
  return lacks_gamma(kernel.node()) || std::ranges::any_of(kernel.operands(), leaves_gamma_out);
}

double scale_gamma(std::size_t columns, double variance) {
  if (!std::isfinite(variance)) {
    throw InputError(R"(gamma="scale" needs the variance of X, which overflows; scale X down.)");
  }
  return variance > 0 ? 1 / (static_cast<double>(columns) * variance) : 1;
}

}  // namespace gramian

#include "report/model_text.h"

#include <fmt/format.h>

#include <cmath>

#include "gramian/front/text.h"
#include "kernel/kernel_node.h"

namespace gramian::report {

std::string short_text(const Kernel& kernel) {
  const auto round_numbers = [](KernelNode& node) {
    for (std::optional<double>& value : node.parameters) {
      if (value && *value != std::floor(*value))
        value = parse_number(fmt::format("{:.3g}", *value));
    }
  };
  return shorten_weights(rewrite(kernel, round_numbers).str());
}

std::string machine_text(const TableModelData& model) {
  if (model.compression) return "compressed model";
  if (model.machine.kind() == MachineKind::perceptron) return "kernel perceptron";
  if (model.machine.kind() == MachineKind::ridge) return "kernel ridge";
  if (model.machine.kind() == MachineKind::logistic) return "kernel logistic regression";
  return model.task == TableTask::anomaly ? "one-class SVM" : "SVM";
}

std::string shown_name(const ColumnNames& names, const std::string& column) {
  const auto found = names.find(column);
  return found == names.end() ? column : found->second;
}

}  // namespace gramian::report

#include "gramian/kernel.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <utility>

#include "gramian/error.h"
#include "kernel/kernel_node.h"

namespace gramian {
namespace {

/// The rule that a value breaks, or null if it breaks none.
const char* broken_rule(Domain domain, double value) {
  if (!std::isfinite(value)) return "be finite";
  switch (domain) {
    case Domain::any:
      break;
    case Domain::non_negative:
      return value < 0 ? "not be negative" : nullptr;
    case Domain::positive:
      return value < 1e-150 ? "be positive" : nullptr;
    case Domain::length:
      return value < 1 || value > 64 || value != std::floor(value)
                 ? "be a whole number from 1 to 64"
                 : nullptr;
    case Domain::flag:
      return value != 0 && value != 1 ? "be true or false" : nullptr;
    case Domain::matern_order:
      return value != 0.5 && value != 1.5 && value != 2.5 ? "be 0.5, 1.5 or 2.5" : nullptr;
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

void check_mismatch(const KernelNode& node) {
  const double k = node.value("k");
  const double m = node.value("m");
  if (m >= k) throw InputError(fmt::format("mismatch: m is {}, but must be less than k", m));
  double patterns = 0;
  for (int gaps = 0; gaps <= std::min(2 * m, k); ++gaps)
    patterns += binomial(static_cast<int>(k), gaps);
  if (patterns <= 4096) return;
  throw InputError(fmt::format(
      "mismatch: k={}, m={} has {:g} patterns of gaps, past the limit of 4096", k, m, patterns));
}

void check_columns(const std::vector<Column>& columns) {
  if (columns.empty()) throw InputError("columns: at least one column is needed");
  if (std::set(columns.begin(), columns.end()).size() < columns.size()) {
    throw InputError("columns: a column is given twice");
  }
  for (const Column& column : columns) {
    const Index* position = std::get_if<Index>(&column);
    if (position != nullptr && *position < 0) throw InputError("columns: positions count from 0");
  }
}

void check_feature_weights(const KernelNode& node) {
  if (node.weights.empty()) return;
  const std::string_view name = spec_of(node.op).name;
  if (!takes_weights(node.op)) throw InputError(fmt::format("{} takes no weights", name));
  for (std::size_t k = 0; k < node.weights.size(); ++k) {
    if (const char* rule = broken_rule(Domain::weight, node.weights[k])) {
      throw InputError(
          fmt::format("{}: weights[{}] is {}, but must {}", name, k, node.weights[k], rule));
    }
  }
}

void check_node(const KernelNode& node) {
  check_parameters(node);
  check_feature_weights(node);
  if (node.op == KernelOp::rbf && node.parameters[0] && node.parameters[1]) {
    throw InputError("rbf: give gamma or sigma, not both");
  }
  if (node.op == KernelOp::mismatch) check_mismatch(node);
  if (node.op == KernelOp::columns) check_columns(node.columns);
  if (node.op != KernelOp::function) return;
  const std::string& name = node.function_name;
  if (name.empty() || !std::all_of(name.begin(), name.end(), is_name_character) || !node.function ||
      !*node.function) {
    throw InputError("a kernel function needs code, and a name of letters, digits and underscores");
  }
}

Kernel string_leaf(KernelOp op, std::vector<std::optional<double>> parameters,
                   StringOptions options) {
  for (const bool flag : {options.fold_case, options.reverse_complement}) {
    parameters.push_back(flag ? std::optional(1.0) : std::nullopt);
  }
  return Kernel({op, std::move(parameters)});
}

Kernel weighted_leaf(KernelOp op, double gamma, std::vector<double> weights) {
  if (weights.empty()) {
    throw InputError(fmt::format("{}: at least one weight is needed", spec_of(op).name));
  }
  return Kernel({.op = op, .parameters = {gamma}, .weights = std::move(weights)});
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
  check_node(node);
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
Kernel Kernel::rbf(double gamma, std::vector<double> weights) {
  return weighted_leaf(KernelOp::rbf, gamma, std::move(weights));
}
Kernel Kernel::sigmoid(double gamma, double coef0) {
  return Kernel({KernelOp::sigmoid, {gamma, coef0}});
}
Kernel Kernel::laplacian(double gamma) { return Kernel({KernelOp::laplacian, {gamma}}); }
Kernel Kernel::laplacian(double gamma, std::vector<double> weights) {
  return weighted_leaf(KernelOp::laplacian, gamma, std::move(weights));
}
Kernel Kernel::matern(double length_scale, double nu) {
  return Kernel({KernelOp::matern, {length_scale, nu}});
}
Kernel Kernel::cosine() { return Kernel({KernelOp::cosine}); }
Kernel Kernel::chi2(double gamma) { return Kernel({KernelOp::chi2, {gamma}}); }
Kernel Kernel::intersection() { return Kernel({KernelOp::intersection}); }
Kernel Kernel::spectrum(int k, StringOptions options) {
  return string_leaf(KernelOp::spectrum, {k}, options);
}
Kernel Kernel::mismatch(int k, int m, StringOptions options) {
  return string_leaf(KernelOp::mismatch, {k, m}, options);
}
Kernel Kernel::weighted_degree(int degree, StringOptions options) {
  return string_leaf(KernelOp::weighted_degree, {degree}, options);
}
Kernel Kernel::function(std::string name, KernelFunction function) {
  return Kernel({KernelOp::function,
                 {},
                 {},
                 {},
                 std::move(name),
                 std::make_shared<const KernelFunction>(std::move(function))});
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

Kernel operator*(const Kernel& kernel, double weight) { return weight * kernel; }
Kernel operator+(const Kernel& kernel, double constant) {
  return kernel + Kernel({KernelOp::constant, {constant}});
}
Kernel operator+(double constant, const Kernel& kernel) {
  return Kernel({KernelOp::constant, {constant}}) + kernel;
}
Kernel pow(const Kernel& kernel, int exponent) {
  return Kernel({KernelOp::power, {exponent}, {kernel}});
}
Kernel exp(const Kernel& kernel) { return Kernel({KernelOp::exp, {}, {kernel}}); }
Kernel normalize(const Kernel& kernel) { return Kernel({KernelOp::normalize, {}, {kernel}}); }
Kernel on_columns(const Kernel& kernel, std::vector<Column> columns) {
  return Kernel({KernelOp::columns, {}, {kernel}, std::move(columns)});
}
Kernel learned(const Kernel& kernel) { return Kernel({KernelOp::learned, {}, {kernel}}); }

const std::vector<Kernel>& Kernel::operands() const { return node_->operands; }

const std::vector<double>& Kernel::weights() const { return node_->weights; }

std::string_view Kernel::name() const { return spec_of(node_->op).name; }

std::optional<double> Kernel::parameter(std::string_view name) const {
  if (!spec_of(node_->op).position_of(name)) return std::nullopt;
  return node_->value(name);
}

}  // namespace gramian

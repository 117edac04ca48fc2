#include "analysis/explain/product_terms.h"

#include <map>
#include <utility>

#include "kernel/feature_weights.h"

namespace gramian {
namespace {

/// Beyond these sizes, sampling is much cheaper than the exact values.
constexpr std::size_t most_terms = 128;
constexpr double most_coefficients = 64;

/// Multiplies out an expression, as a polynomial whose variables are its leaves.
class Expander {
 public:
  /// From a leaf's number to its exponent. Nested powers could overflow an integer.
  using Exponents = std::map<std::size_t, double>;
  using Polynomial = std::map<Exponents, double>;

  explicit Expander(std::size_t columns) : columns_(columns) {}

  std::optional<Polynomial> expand(const Kernel& kernel, const ColumnScope& scope) {
    const KernelNode& node = kernel.node();
    switch (node.op) {
      case KernelOp::linear:
      case KernelOp::poly:
      case KernelOp::rbf:
      case KernelOp::laplacian:
        leaves_.emplace_back(&node, scope);
        return Polynomial{{Exponents{{leaves_.size() - 1, 1.0}}, 1.0}};
      case KernelOp::constant:
        return number(node.value("value"));
      case KernelOp::scale:
        return times(number(node.value("weight")), expand(node.operands[0], scope));
      case KernelOp::columns:
        return expand(node.operands[0], narrowed(scope, node));
      case KernelOp::power:
        return raised(expand(node.operands[0], scope),
                      static_cast<unsigned>(node.value("exponent")));
      case KernelOp::sum:
      case KernelOp::product: {
        std::optional<Polynomial> all = expand(node.operands[0], scope);
        for (std::size_t k = 1; k < node.operands.size(); ++k) {
          const std::optional<Polynomial> next = expand(node.operands[k], scope);
          all = node.op == KernelOp::sum ? plus(all, next) : times(all, next);
        }
        return all;
      }
      default:
        return {};
    }
  }

  [[nodiscard]] std::optional<ProductTerm> term_of(const Exponents& exponents,
                                                   double weight) const {
    ProductTerm term = {weight};
    double coefficients = 1;
    for (const auto& [number, exponent] : exponents) {
      const auto& [leaf, scope] = leaves_[number];
      const double gamma = leaf->op == KernelOp::linear ? 1 : leaf->value("gamma");
      if (leaf->op == KernelOp::rbf || leaf->op == KernelOp::laplacian) {
        term.absolute.resize(columns_);
        term.squared.resize(columns_);
        add_rates(weighted_scope(*leaf, scope), gamma * exponent,
                  leaf->op == KernelOp::rbf ? term.squared : term.absolute);
        continue;
      }
      const bool is_poly = leaf->op == KernelOp::poly;
      const double degree = exponent * (is_poly ? leaf->value("degree") : 1);
      if (degree == 0) continue;
      coefficients *= degree + 1;
      if (coefficients > most_coefficients) return {};
      term.dots.push_back({std::vector<double>(columns_), is_poly ? leaf->value("coef0") : 0,
                           static_cast<unsigned>(degree)});
      add_rates({scope, {}}, gamma, term.dots.back().weights);
    }
    term.series = Series(term.dots);
    return term;
  }

 private:
  using Result = std::optional<Polynomial>;

  static Polynomial number(double value) { return {{Exponents(), value}}; }

  static Result plus(Result left, const Result& right) {
    if (!left || !right) return {};
    for (const auto& [exponents, weight] : *right) (*left)[exponents] += weight;
    if (left->size() > most_terms) return {};
    return left;
  }

  static Result times(const Result& left, const Result& right) {
    if (!left || !right) return {};
    Polynomial product;
    for (const auto& [first, first_weight] : *left) {
      for (const auto& [second, second_weight] : *right) {
        Exponents both = first;
        for (const auto& [leaf, exponent] : second) both[leaf] += exponent;
        product[both] += first_weight * second_weight;
      }
    }
    if (product.size() > most_terms) return {};
    return product;
  }

  static Result raised(const Result& base, unsigned exponent) {
    if (exponent == 0) return number(1);
    const Result half = raised(base, exponent / 2);
    return exponent % 2 == 0 ? times(half, half) : times(times(half, half), base);
  }

  void add_rates(const WeightedScope& seen, double rate, std::vector<double>& rates) const {
    const std::size_t count = seen.columns ? seen.columns->size() : columns_;
    for (std::size_t k = 0; k < count; ++k) {
      const std::size_t column = seen.columns ? (*seen.columns)[k] : k;
      // Sparse rows may end before a column that the kernel names. It is then 0 in all of them.
      if (column < columns_) rates[column] += rate * seen.weight(k);
    }
  }

  std::size_t columns_;
  std::vector<std::pair<const KernelNode*, ColumnScope>> leaves_;
};

}  // namespace

Series::Series(const std::vector<DotPower>& dots) {
  // The coefficient of Π ε^power is at the place Σ power · stride.
  std::vector<std::size_t> strides;
  for (const DotPower& dot : dots) {
    strides.push_back(size);
    size *= dot.degree + 1;
    degree += dot.degree;
    for (unsigned k = 2; k <= dot.degree; ++k) factorials *= k;
  }
  const auto power = [&](std::size_t place, std::size_t dot) {
    return place / strides[dot] % (dots[dot].degree + 1);
  };
  for (std::size_t left = 0; left < size; ++left) {
    for (std::size_t right = 0; right < size; ++right) {
      bool is_kept = true;
      for (std::size_t dot = 0; dot < dots.size(); ++dot) {
        is_kept = is_kept && power(left, dot) + power(right, dot) <= dots[dot].degree;
      }
      if (is_kept) pairs.push_back({left, right});
    }
    if (left == 0) continue;
    std::size_t dot = 0;
    while (power(left, dot) == 0) ++dot;
    steps.push_back({left - strides[dot], dot, 1 / static_cast<double>(power(left, dot))});
  }
}

std::optional<std::vector<ProductTerm>> product_terms(const Kernel& kernel, std::size_t columns) {
  Expander expander(columns);
  const auto polynomial = expander.expand(kernel, std::nullopt);
  if (!polynomial) return {};
  std::vector<ProductTerm> terms;
  for (const auto& [exponents, weight] : *polynomial) {
    if (weight == 0) continue;
    std::optional<ProductTerm> term = expander.term_of(exponents, weight);
    if (!term) return {};
    terms.push_back(std::move(*term));
  }
  return terms;
}

}  // namespace gramian

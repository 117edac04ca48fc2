#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <utility>

#include "analysis/kernel_sample.h"
#include "data/arrays.h"
#include "data/row_storage.h"
#include "gramian/error.h"
#include "gramian/feature_maps.h"
#include "kernel/feature_weights.h"

namespace gramian {
namespace {

constexpr std::size_t max_degree = 256;

/// Rising factors, repeated for powers: a column, or past the columns, an rbf's envelope.
using Monomial = std::vector<std::size_t>;

/// K(x, z) = Σ coefficient · monomial(x) · monomial(z). Sums and products of kernels are then those
/// of polynomials, and equal features merge.
using Polynomial = std::map<Monomial, double>;

/// exp(-gamma Σ w x²) on some columns.
struct Envelope {
  double gamma;
  WeightedScope scope;
};

class Expander {
 public:
  Expander(std::size_t columns, const FeatureMapOptions& options, const Runtime& runtime)
      : columns_(columns), options_(options), runtime_(runtime) {}

  Polynomial expand(const Kernel& kernel, const ColumnScope& scope) {
    const KernelNode& node = kernel.node();
    switch (node.op) {
      case KernelOp::linear:
        return dot(1, {scope, {}});
      case KernelOp::poly:
        return poly(node, scope);
      case KernelOp::rbf:
        return rbf(node.value("gamma"), weighted_scope(node, scope));
      case KernelOp::constant:
        return constant(node.value("value"));
      case KernelOp::scale:
        return times(constant(node.value("weight")), expand(node.operands[0], scope));
      case KernelOp::power:
        return power(expand(node.operands[0], scope), node.value("exponent"));
      case KernelOp::columns:
        return expand(node.operands[0], narrowed(scope, node));
      case KernelOp::sum: {
        Polynomial sum;
        for (const Kernel& term : node.operands) add(sum, expand(term, scope));
        return sum;
      }
      case KernelOp::product: {
        Polynomial product = constant(1);
        for (const Kernel& factor : node.operands) product = times(product, expand(factor, scope));
        return product;
      }
      default:
        throw InputError(fmt::format(
            "there is no explicit feature map for {}; Nystroem features approximate any kernel",
            kernel.name()));
    }
  }

  [[nodiscard]] const std::vector<Envelope>& envelopes() const { return envelopes_; }

 private:
  static Polynomial constant(double value) {
    return value == 0 ? Polynomial{} : Polynomial{{Monomial{}, value}};
  }

  static void check_degree(double degree) {
    if (degree <= max_degree) return;
    throw InputError(fmt::format("the feature map is past the limit of degree {}", max_degree));
  }

  void add(Polynomial& sum, Monomial monomial, double coefficient) const {
    sum[std::move(monomial)] += coefficient;
    if (sum.size() <= options_.max_features) return;
    throw InputError(
        fmt::format("the feature map is past the limit of {} features; lower the degree or the "
                    "order, or use Nystroem features",
                    options_.max_features));
  }

  void add(Polynomial& sum, const Polynomial& terms) const {
    for (const auto& [monomial, coefficient] : terms) add(sum, monomial, coefficient);
  }

  [[nodiscard]] Polynomial times(const Polynomial& left, const Polynomial& right) const {
    Polynomial product;
    for (const auto& [first, first_coefficient] : left) {
      runtime_.check_stop();
      for (const auto& [second, second_coefficient] : right) {
        Monomial merged(first.size() + second.size());
        std::merge(first.begin(), first.end(), second.begin(), second.end(), merged.begin());
        check_degree(static_cast<double>(merged.size()));
        add(product, std::move(merged), first_coefficient * second_coefficient);
      }
    }
    return product;
  }

  [[nodiscard]] Polynomial power(const Polynomial& base, double exponent) const {
    check_degree(exponent);
    Polynomial result = constant(1);
    for (int k = 0; k < exponent; ++k) result = times(result, base);
    return result;
  }

  [[nodiscard]] Polynomial dot(double gamma, const WeightedScope& seen) const {
    const ColumnScope& scope = seen.columns;
    Polynomial sum;
    if (gamma == 0) return sum;
    for (std::size_t k = 0; k < (scope ? scope->size() : columns_); ++k) {
      add(sum, {scope ? static_cast<std::size_t>((*scope)[k]) : k}, gamma * seen.weight(k));
    }
    return sum;
  }

  [[nodiscard]] Polynomial poly(const KernelNode& node, const ColumnScope& scope) const {
    if (node.value("degree") == 0) return constant(1);
    if (node.value("coef0") < 0)
      throw InputError("poly has no real feature map for a negative coef0");
    Polynomial base = dot(node.value("gamma"), {scope, {}});
    add(base, constant(node.value("coef0")));
    return power(base, node.value("degree"));
  }

  /// exp(-γ|x|²) exp(-γ|z|²) Σ (2γ x·z)^k / k!
  Polynomial rbf(double gamma, const WeightedScope& scope) {
    if (!options_.order) {
      throw InputError(
          "the feature map of rbf is infinite; give an order at which to cut its series");
    }
    Polynomial term = {{Monomial{columns_ + envelopes_.size()}, 1.0}};
    envelopes_.push_back({gamma, scope});
    Polynomial series = term;
    for (int k = 1; k <= *options_.order && !term.empty(); ++k) {
      term = times(term, dot(2 * gamma / k, scope));
      add(series, term);
    }
    return series;
  }

  std::size_t columns_;
  const FeatureMapOptions& options_;
  const Runtime& runtime_;
  std::vector<Envelope> envelopes_;
};

struct Feature {
  Monomial monomial;
  double factor;
  std::size_t distinct_factors;
};

/// By degree, and pure powers first, as textbooks write them.
std::vector<Feature> ordered_features(const Polynomial& expansion) {
  std::vector<Feature> features;
  features.reserve(expansion.size());
  for (const auto& [monomial, coefficient] : expansion) {
    Monomial distinct;
    std::unique_copy(monomial.begin(), monomial.end(), std::back_inserter(distinct));
    features.push_back({monomial, std::sqrt(coefficient), distinct.size()});
  }
  std::stable_sort(features.begin(), features.end(), [](const Feature& a, const Feature& b) {
    return std::pair(a.monomial.size(), a.distinct_factors) <
           std::pair(b.monomial.size(), b.distinct_factors);
  });
  return features;
}

/// The names and the values of what monomials are made of.
struct Factors {
  const Rows& rows;
  const std::vector<std::string>& column_names;
  const std::vector<Envelope>& envelopes;

  [[nodiscard]] std::string name(std::size_t factor) const {
    if (factor < rows.columns()) {
      return column_names.empty() ? fmt::format("x{}", factor) : column_names[factor];
    }
    const Envelope& envelope = envelopes[factor - rows.columns()];
    const auto& [columns, weights] = envelope.scope;
    if (!columns) return fmt::format("exp(-{}|x|^2)", envelope.gamma);
    std::string inside;
    for (std::size_t k = 0; k < columns->size(); ++k) {
      if (!inside.empty()) inside += ',';
      if (!weights.empty()) inside += fmt::format("sqrt({})*", weights[k]);
      inside += name((*columns)[k]);
    }
    return fmt::format("exp(-{}|{}|^2)", envelope.gamma, inside);
  }

  [[nodiscard]] std::string name(const Monomial& monomial) const {
    std::string text;
    for (auto run = monomial.begin(); run != monomial.end();) {
      const auto end = std::upper_bound(run, monomial.end(), *run);
      if (!text.empty()) text += ' ';
      text += name(*run);
      if (end - run > 1) text += fmt::format("^{}", end - run);
      run = end;
    }
    return monomial.empty() ? "1" : text;
  }

  [[nodiscard]] double envelope_at(std::size_t row, const Envelope& envelope) const {
    double squares = 0;
    if (const ColumnScope& columns = envelope.scope.columns) {
      for (std::size_t k = 0; k < columns->size(); ++k)
        squares += envelope.scope.weight(k) * std::pow(rows.storage().at(row, (*columns)[k]), 2);
    } else {
      rows.storage().for_each_nonzero(row,
                                      [&](std::size_t, double value) { squares += value * value; });
    }
    return std::exp(-envelope.gamma * squares);
  }

  void write_row(std::size_t row, const std::vector<Feature>& features, Matrix& out) const {
    std::vector<double> decays;
    decays.reserve(envelopes.size());
    for (const Envelope& envelope : envelopes) decays.push_back(envelope_at(row, envelope));
    for (std::size_t f = 0; f < features.size(); ++f) {
      double value = features[f].factor;
      for (const std::size_t factor : features[f].monomial) {
        value *= factor < rows.columns() ? rows.storage().at(row, factor)
                                         : decays[factor - rows.columns()];
      }
      out(row, f) = value;
    }
  }
};

}  // namespace

FeatureMap feature_map(const Kernel& kernel, const Rows& rows, const FeatureMapOptions& options,
                       const Context& context) {
  const std::vector<std::string>& names = options.column_names;
  if (options.order.value_or(0) < 0) throw InputError("the order must not be negative");
  if (!names.empty() && names.size() != rows.columns()) {
    throw InputError(
        fmt::format("there are {} columns but {} names", rows.columns(), names.size()));
  }
  const Kernel bound = bind_checked(names.empty() ? kernel : kernel.with_column_names(names), rows);
  check_weight_counts(bound, rows.columns());
  const Runtime runtime(context);
  Expander expander(rows.columns(), options, runtime);
  const std::vector<Feature> features = ordered_features(expander.expand(bound, std::nullopt));
  check_room(static_cast<double>(rows.size()) * static_cast<double>(features.size()),
             "the feature map", runtime);
  const Factors factors = {rows, names, expander.envelopes()};
  FeatureMap map = {zeros(rows.size(), features.size())};
  for (const Feature& feature : features) map.names.push_back(factors.name(feature.monomial));
  runtime.for_ranges(rows.size(), 1 + 65536 / (features.size() + 1),
                     [&](std::size_t begin, std::size_t end) {
                       runtime.check_stop();
                       for (std::size_t row = begin; row < end; ++row)
                         factors.write_row(row, features, map.values);
                     });
  if (!all_finite(map.values.values)) {
    throw InputError("the feature map overflows; scale the features, or lower gamma or the degree");
  }
  return map;
}

}  // namespace gramian

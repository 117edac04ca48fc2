#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <random>
#include <span>
#include <utility>

#include "analysis/kernel_sample.h"
#include "gramian/error.h"
#include "gramian/feature_maps.h"
#include "kernel/feature_weights.h"

namespace gramian {
namespace {

/// K(x, x). By Bochner's theorem, K is this times the Fourier transform of a distribution.
double spectral_mass(const Kernel& kernel) {
  const KernelNode& node = kernel.node();
  double mass = node.op == KernelOp::sum ? 0 : 1;
  switch (node.op) {
    case KernelOp::rbf:
    case KernelOp::laplacian:
    case KernelOp::matern:
      return 1;
    case KernelOp::constant:
      return node.value("value");
    case KernelOp::scale:
      return node.value("weight") * spectral_mass(node.operands[0]);
    case KernelOp::power:
      return std::pow(spectral_mass(node.operands[0]), node.value("exponent"));
    case KernelOp::normalize:
      return spectral_mass(node.operands[0]) > 0 ? 1 : 0;
    case KernelOp::sum:
      for (const Kernel& term : node.operands) mass += spectral_mass(term);
      return mass;
    case KernelOp::product:
    case KernelOp::columns:
      for (const Kernel& factor : node.operands) mass *= spectral_mass(factor);
      return mass;
    default:
      throw InputError(
          fmt::format("there are no Fourier features for {}: they need rbf, laplacian or matern, "
                      "or their sums and products; Nystroem features approximate any kernel",
                      kernel.name()));
  }
}

/// Has its own distributions, because the standard ones differ between libraries.
class FrequencySampler {
 public:
  FrequencySampler(std::uint64_t seed, const Runtime& runtime) : random_(seed), runtime_(runtime) {}

  /// In (0, 1).
  double uniform() { return (static_cast<double>(random_() >> 12) + 0.5) * 0x1p-52; }

  /// A sum of kernels is a mixture of distributions, and a product is a sum of draws.
  void add_draw(const Kernel& kernel, const ColumnScope& scope, std::span<double> frequency) {
    runtime_.check_stop();
    const KernelNode& node = kernel.node();
    if (node.op == KernelOp::sum) {
      add_draw(choose_term(kernel), scope, frequency);
    } else if (node.op == KernelOp::power) {
      const auto exponent = static_cast<int>(node.value("exponent"));
      for (int k = 0; k < exponent; ++k) add_draw(node.operands[0], scope, frequency);
    } else if (node.op == KernelOp::columns) {
      add_draw(node.operands[0], narrowed(scope, node), frequency);
    } else if (!node.operands.empty()) {
      for (const Kernel& operand : node.operands) add_draw(operand, scope, frequency);
    } else if (node.op != KernelOp::constant) {
      add_leaf_draw(node, scope, frequency);
    }
  }

 private:
  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  double cauchy() { return std::tan(std::numbers::pi * (uniform() - 0.5)); }

  const Kernel& choose_term(const Kernel& sum) {
    double remaining = uniform() * spectral_mass(sum);
    for (const Kernel& term : sum.operands()) {
      remaining -= spectral_mass(term);
      if (remaining < 0) return term;
    }
    return sum.operands().back();
  }

  double spread_of(const KernelNode& leaf) {
    if (leaf.op == KernelOp::rbf) return std::sqrt(2 * leaf.value("gamma"));
    if (leaf.op == KernelOp::laplacian) return leaf.value("gamma");
    // Matérn's distribution is Student's, of 2ν degrees of freedom.
    const auto freedom = static_cast<int>(2 * leaf.value("nu"));
    double squares = 0;
    for (int k = 0; k < freedom; ++k) squares += std::pow(normal(), 2);
    return std::sqrt(freedom / squares) / leaf.value("length_scale");
  }

  void add_leaf_draw(const KernelNode& leaf, const ColumnScope& scope,
                     std::span<double> frequency) {
    const double spread = spread_of(leaf);
    for (std::size_t k = 0; k < (scope ? scope->size() : frequency.size()); ++k) {
      const std::size_t column = scope ? static_cast<std::size_t>((*scope)[k]) : k;
      if (column >= frequency.size()) {
        throw InputError(
            fmt::format("columns: there is no column {} among {}", column, frequency.size()));
      }
      const double weight = leaf.weights.empty() ? 1 : leaf.weights[k];
      frequency[column] += spread * (leaf.op == KernelOp::laplacian ? weight * cauchy()
                                                                    : std::sqrt(weight) * normal());
    }
  }

  std::mt19937_64 random_;
  const Runtime& runtime_;
};

}  // namespace

Matrix FourierFeatures::transform(const Rows& rows, const Context& context) const {
  if (phases.size() != frequencies.size())
    throw InputError("the phases do not match the frequencies");
  Matrix features = Kernel::linear()(rows, frequencies, context);
  const Runtime runtime(context);
  runtime.for_ranges(features.rows, 1 + 65536 / (phases.size() + 1),
                     [&](std::size_t begin, std::size_t end) {
                       runtime.check_stop();
                       for (std::size_t row = begin; row < end; ++row) {
                         for (std::size_t j = 0; j < phases.size(); ++j) {
                           features(row, j) = amplitude * std::cos(features(row, j) + phases[j]);
                         }
                       }
                     });
  return features;
}

FourierFeatures fourier_features(const Kernel& kernel, std::size_t columns, std::size_t components,
                                 std::uint64_t seed, const Context& context) {
  const double mass = spectral_mass(kernel);
  if (!std::isfinite(mass)) throw InputError("kernel overflow: lower the weights or the powers");
  if (columns == 0 || components == 0)
    throw InputError("at least one column and one component are needed");
  check_weight_counts(kernel, columns);
  const Runtime runtime(context);
  check_room(static_cast<double>(columns) * static_cast<double>(components),
             "the table of frequencies", runtime);
  FrequencySampler sampler(seed, runtime);
  std::vector<double> frequencies(components * columns);
  std::vector<double> phases(components);
  for (std::size_t j = 0; j < components; ++j) {
    sampler.add_draw(kernel, std::nullopt, std::span(frequencies).subspan(j * columns, columns));
    phases[j] = 2 * std::numbers::pi * sampler.uniform();
  }
  return {Rows::dense(std::move(frequencies), columns), std::move(phases),
          std::sqrt(2 * mass / static_cast<double>(components))};
}

}  // namespace gramian

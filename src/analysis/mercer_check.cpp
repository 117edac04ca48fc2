#include "analysis/mercer_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "analysis/kernel_sample.h"
#include "data/row_storage.h"
#include "gramian/error.h"
#include "kernel/kernel_node.h"
#include "linalg/cholesky.h"
#include "linalg/symmetric_eigen.h"

namespace gramian {
namespace {

using Verdict = MercerReport::Verdict;

// The error allowed to an entry, as a share of the largest.
constexpr double double_error = 1e-12;
constexpr double float_error = 1e-6;
constexpr double six_digit_error = 1e-5;

bool is_float(double value) {
  return std::abs(value) <= std::numeric_limits<float>::max() && static_cast<float>(value) == value;
}

bool calls_a_function(const Kernel& kernel) {
  const KernelNode& node = kernel.node();
  return node.op == KernelOp::function || std::ranges::any_of(node.operands, calls_a_function);
}

/// Errors of e in the entries move an eigenvalue by at most n e.
double rounding_bound(const Matrix& gram, double least_error) {
  double largest = 0;
  for (const double value : gram.values) largest = std::max(largest, std::abs(value));
  const bool from_floats = std::all_of(gram.values.begin(), gram.values.end(), is_float);
  const double error = from_floats ? std::max(float_error, least_error) : least_error;
  return static_cast<double>(gram.rows) * error * largest;
}

std::optional<MercerReport::Asymmetry> worst_asymmetry(const Matrix& gram,
                                                       const std::vector<Index>& ids,
                                                       double bound) {
  MercerReport::Asymmetry worst;
  for (std::size_t i = 0; i < gram.rows; ++i) {
    for (std::size_t j = i + 1; j < gram.rows; ++j) {
      const double difference = gram(i, j) - gram(j, i);
      if (std::abs(difference) > std::abs(worst.difference)) worst = {ids[i], ids[j], difference};
    }
  }
  if (std::abs(worst.difference) <= bound) return std::nullopt;
  return worst;
}

std::string describe(const MercerReport::Asymmetry& found) {
  return fmt::format(
      "the kernel is not symmetric: counting rows from 0, K({0}, {1}) - K({1}, {0}) "
      "is {2:.3g}",
      found.row, found.column, found.difference);
}

void symmetrize(Matrix& gram) {
  for (std::size_t i = 0; i < gram.rows; ++i) {
    for (std::size_t j = 0; j < i; ++j) gram(i, j) = gram(j, i) = gram(i, j) / 2 + gram(j, i) / 2;
  }
}

/// Whether it is positive definite, at a fraction of the cost of the eigenvalues.
bool has_cholesky_factor(const Matrix& gram, const Runtime& runtime) {
  SymmetricMatrix<double> matrix({gram.values.data(), gram.rows, gram.rows, 1, gram.rows});
  return Cholesky<double>::of(std::move(matrix), 0, runtime).has_value();
}

MercerReport examine(Matrix gram, const std::vector<Index>& ids, std::size_t rows,
                     const Runtime& runtime) {
  MercerReport report = {.rows_checked = ids.size(),
                         .rounding_bound = rounding_bound(gram, double_error)};
  report.asymmetry = worst_asymmetry(gram, ids, report.rounding_bound);
  if (report.asymmetry) {
    report.verdict = Verdict::refuted;
    report.reason = describe(*report.asymmetry);
    return report;
  }
  symmetrize(gram);
  const Eigenpairs eigen = symmetric_eigenpairs(gram, runtime);
  const Eigen::Index least = eigen.values.size() - 1;
  report.min_eigenvalue = eigen.values[least];
  report.reason = fmt::format(
      "the least eigenvalue on {} rows is {:.3g}, and rounding explains down to -{:.3g}",
      ids.size(), eigen.values[least], report.rounding_bound);
  if (eigen.values[least] >= -report.rounding_bound) return report;
  report.verdict = Verdict::refuted;
  report.witness.resize(rows);
  for (std::size_t i = 0; i < ids.size(); ++i) report.witness[ids[i]] = eigen.vectors(i, least);
  return report;
}

}  // namespace

bool is_proved(const Kernel& kernel) {
  const KernelNode& node = kernel.node();
  switch (node.op) {
    case KernelOp::sigmoid:
    case KernelOp::precomputed:
    case KernelOp::function:
      return false;
    case KernelOp::poly:
      return node.value("coef0") >= 0 || node.value("degree") == 0;
    case KernelOp::scale:
      return node.value("weight") == 0 || is_proved(node.operands[0]);
    case KernelOp::linear:
    case KernelOp::rbf:
    case KernelOp::laplacian:
    case KernelOp::matern:
    case KernelOp::cosine:
    case KernelOp::chi2:
    case KernelOp::intersection:
    case KernelOp::spectrum:
    case KernelOp::mismatch:
    case KernelOp::weighted_degree:
    case KernelOp::constant:
    case KernelOp::sum:
    case KernelOp::product:
    case KernelOp::learned:
    case KernelOp::power:
    case KernelOp::exp:
    case KernelOp::normalize:
    case KernelOp::columns:
      break;
  }
  return std::all_of(node.operands.begin(), node.operands.end(), is_proved);
}

std::optional<std::string> quick_refutation(const Kernel& kernel, const Rows& rows,
                                            std::vector<Index> candidates, const Runtime& runtime) {
  const std::size_t count = std::clamp<std::size_t>(candidates.size() / 16, 24, 128);
  const std::vector<Index> ids = sample_of(std::move(candidates), count, 0);
  Matrix gram = gram_of(kernel, rows, ids, runtime);
  // A matrix may have been read from text, and a function may work in float.
  const double error = is_precomputed(kernel)     ? six_digit_error
                       : calls_a_function(kernel) ? float_error
                                                  : double_error;
  const double bound = rounding_bound(gram, error);
  if (bound == 0) return std::nullopt;
  if (const auto found = worst_asymmetry(gram, ids, bound)) return describe(*found);
  symmetrize(gram);
  for (std::size_t i = 0; i < gram.rows; ++i) gram(i, i) += bound;
  if (has_cholesky_factor(gram, runtime)) return std::nullopt;
  return "the kernel is not positive semi-definite on the training rows";
}

void require_symmetry(const Matrix& gram, const std::vector<Index>& ids) {
  const auto found = worst_asymmetry(gram, ids, rounding_bound(gram, float_error));
  if (found) throw InputError(describe(*found));
}

MercerReport check_kernel(const Kernel& kernel, const Rows& rows, const MercerOptions& options,
                          const Context& context) {
  if (options.max_rows == 0) throw InputError("max_rows must be at least 1");
  const Kernel bound = bind_checked(kernel, rows);
  if (is_proved(bound)) {
    return {Verdict::proved, "each leaf is a Mercer kernel, and each operation keeps that so"};
  }
  const Runtime runtime(context);
  const std::vector<Index> ids =
      sample_of(all_indices(rows.size()), options.max_rows, options.seed);
  check_room(4 * std::pow(ids.size(), 2), "the check", runtime);
  return examine(gram_of(bound, rows, ids, runtime), ids, rows.size(), runtime);
}

}  // namespace gramian

#ifndef GRAMIAN_RIDGE_H
#define GRAMIAN_RIDGE_H

#include <cstdint>
#include <filesystem>
#include <vector>

#include "gramian/expansion.h"
#include "gramian/model.h"

namespace gramian {

struct RidgeOptions {
  Kernel kernel = Kernel::rbf();
  /// The weight of the penalty |f|²: one for all targets, or one for each.
  std::vector<double> alpha = {1};
  /// Iteration stops when each residual is at most this share of its target's norm.
  double tolerance = 1e-6;
  std::int64_t max_iterations = 1000;  ///< Passes over the Gram matrix, for each alpha.
  Approximation approximate = {};
  std::uint64_t seed = 0;  ///< Draws the samples of an approximate fit.
};

struct RidgeModel {
  Expansion predict;                   ///< A function for each target.
  std::int64_t iterations = 0;         ///< 0 if the system was factorised.
  std::vector<Warning> warnings = {};  ///< Raised by training, and not saved.
};

/// Minimises Σ weight (target - f(row))² + alpha |f|² for each column of `targets`. The weights may
/// be empty. Large problems are solved by iteration, whose result depends on the memory budget to
/// within the tolerance. Throws InputError.
RidgeModel train_ridge(const Rows& rows, const Matrix& targets, const std::vector<double>& weights,
                       const RidgeOptions& options, const Context& context = {});

/// As save_model and load_model in model_file.h.
void save_model(const RidgeModel& model, const std::filesystem::path& path);
RidgeModel load_ridge_model(const std::filesystem::path& path);

}  // namespace gramian

#endif

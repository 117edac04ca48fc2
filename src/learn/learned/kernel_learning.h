#ifndef GRAMIAN_LEARN_LEARNED_KERNEL_LEARNING_H
#define GRAMIAN_LEARN_LEARNED_KERNEL_LEARNING_H

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/runtime.h"
#include "gramian/kernel.h"
#include "learn/learned/feature_forms.h"
#include "learn/learned/warp.h"

// docs/internals/learned-kernel.md describes the method.

namespace gramian {

struct LearningPlan {
  std::size_t classes = 0;  ///< 0 if the targets are numbers. Otherwise they are 0, 1, 2 and so on.
  /// Whether to learn a warp for each feature, add an RBF term, and try the root of the target.
  /// Otherwise the kernel is one Laplacian on the rows as they are.
  bool is_flexible = false;
  std::vector<OneHotFeatures> categories = {};  ///< By rising position.
  /// Empty, or a number for each row. Rows with the same number are left out together.
  std::vector<Index> groups = {};
  std::uint64_t seed = 0;
  /// Learning ends early at this time.
  std::optional<std::chrono::steady_clock::time_point> deadline = {};
};

struct LearnedKernel {
  /// It applies to the warped rows, and is scaled so that it suits ridge regression with alpha = 1.
  Kernel kernel = Kernel::linear();
  std::vector<Warp> warps = {};  ///< One for each feature, if the plan is flexible.
  /// Present if the target is better predicted through its square root.
  std::optional<Squaring> squaring = {};
  /// The C that suits logistic regression with this kernel.
  double logistic_c = 1;
  /// Times this, ridge regression's predictions of a 0 or 1 for each class are scores for a
  /// softmax.
  double score_per_prediction = 1;
};

/// Requires rows of numbers, finite targets, and weights that are all above zero or absent. With
/// classes, each must have a row. The result does not depend on the number of threads.
LearnedKernel fit_kernel(const Dataset& data, const LearningPlan& plan, const Runtime& runtime);

}  // namespace gramian

#endif

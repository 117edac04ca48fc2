#ifndef GRAMIAN_LEARN_LEARNED_BATCH_LOSS_H
#define GRAMIAN_LEARN_LEARNED_BATCH_LOSS_H

#include <memory>
#include <optional>

#include "learn/learned/batches.h"
#include "linalg/eigen_types.h"

namespace gramian {

/// What learning a kernel lowers: the squared error or the log loss of a batch's left-out
/// predictions. Both are a negative log likelihood, so that one prior suits both.
class BatchLoss {
 public:
  virtual ~BatchLoss() = default;

  /// What ridge regression is to fit on the batch. The values have a variance near 1.
  [[nodiscard]] virtual RowMajorFloats targets(const Batch& batch) const = 0;

  /// The derivative of the loss in each error. The loss also fits its own few parameters to the
  /// errors.
  virtual RowMajorFloats derivatives(const Batch& batch, const RowMajorFloats& errors) = 0;

  /// Notes what the latest batches say about the machine that is to use the kernel.
  virtual void advise(LearnedKernel& learned) const = 0;
};

/// `data` must outlive the result.
std::unique_ptr<BatchLoss> make_batch_loss(const Dataset& data, const LearningPlan& plan);

}  // namespace gramian

#endif

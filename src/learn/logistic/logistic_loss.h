#ifndef GRAMIAN_LEARN_LOGISTIC_LOGISTIC_LOSS_H
#define GRAMIAN_LEARN_LOGISTIC_LOGISTIC_LOSS_H

#include <map>
#include <span>
#include <utility>
#include <vector>

#include "base/runtime.h"
#include "gramian/data.h"
#include "linalg/eigen_types.h"

namespace gramian {

/// The rows that logistic regression learns from: those of a weight above zero.
struct LogisticTargets {
  /// Takes them from the rows `among` of checked data. `class_weights` is as in LogisticOptions.
  /// Throws InputError unless two classes have weight.
  LogisticTargets(const Dataset& data, std::span<const Index> among,
                  const std::map<double, double>& class_weights = {});

  [[nodiscard]] std::size_t functions() const { return classes.size() == 2 ? 1 : classes.size(); }

  std::vector<double> classes;  ///< Rising.
  std::vector<Index> rows;      ///< Their numbers in the data.
  std::vector<Index> class_of;  ///< For each of `rows`, a place in `classes`.
  std::vector<double> weights;  ///< For each of `rows`, its weight times that of its class.
};

/// C Σ weight · log loss at some scores, with its derivatives by those scores. Each matrix has a
/// row for each of the targets' rows, and a column for each function, unless it says otherwise.
class LogisticLoss {
 public:
  /// `targets` and `runtime` must outlive this.
  LogisticLoss(const LogisticTargets& targets, double c, RowMajorMatrix scores,
               const Runtime& runtime);

  /// The same loss at other scores.
  [[nodiscard]] LogisticLoss at(RowMajorMatrix scores) const {
    return {*targets_, c_, std::move(scores), *runtime_};
  }

  [[nodiscard]] const RowMajorMatrix& scores() const { return scores_; }
  [[nodiscard]] double value() const { return value_; }
  /// Minus the gradient, which is C · weight · (truth - probability).
  [[nodiscard]] const RowMajorMatrix& pulls() const { return pulls_; }

  /// The Hessian times a change of the scores.
  [[nodiscard]] RowMajorMatrix hessian_times(const RowMajorMatrix& change) const;
  [[nodiscard]] RowMajorMatrix hessian_diagonal() const;
  /// The Newton step for the intercepts alone.
  [[nodiscard]] Eigen::RowVectorXd intercept_step() const;

 private:
  /// Fills in a row of the matrices, and returns its part of the value.
  double evaluate_row(std::size_t row);
  [[nodiscard]] double cost_of(std::size_t row) const { return c_ * targets_->weights[row]; }

  const LogisticTargets* targets_;
  const Runtime* runtime_;
  double c_;
  RowMajorMatrix scores_;
  RowMajorMatrix probabilities_;  ///< A column for each class.
  RowMajorMatrix pulls_;
  double value_ = 0;
};

/// The sum of the products of matching entries.
inline double entrywise_dot(const RowMajorMatrix& left, const RowMajorMatrix& right) {
  return left.cwiseProduct(right).sum();
}

/// A change of the scores, and what it does to the penalty: a step of length t along it adds
/// t · slope + t² · curvature / 2.
struct ScoreLine {
  RowMajorMatrix change;
  double slope = 0;
  double curvature = 0;
};

struct LineStep {
  double length = 0;
  double gain = 0;  ///< An estimate of the fall of the objective, which stays good when it is tiny.
};

/// Moves `loss` along the line, to near the least sum of loss and penalty. The length is 0 if no
/// step lowers that sum.
LineStep descend_along(const ScoreLine& line, LogisticLoss& loss);

}  // namespace gramian

#endif

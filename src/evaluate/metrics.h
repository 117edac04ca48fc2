#ifndef GRAMIAN_EVALUATE_METRICS_H
#define GRAMIAN_EVALUATE_METRICS_H

#include <span>
#include <string_view>
#include <vector>

#include "gramian/data.h"

namespace gramian {

/// What a model predicted for some rows, beside the truth. There must be at least one row.
struct Comparison {
  std::span<const double> truth;
  std::span<const double> predicted;
  std::span<const double> weights = {};  ///< Empty if every row counts once.
  /// A column for each class. A metric that needs classes takes `truth` and `predicted` for places
  /// among these columns, where -1 is a class that the model does not know.
  const Matrix* probabilities = nullptr;
};

enum class MetricKind { r2, rmse, mae, accuracy, balanced_accuracy, f1, log_loss, auc };

/// A way to score predictions. It gives NaN where it is not defined.
struct Metric {
  MetricKind kind = MetricKind::r2;
  std::string_view name;  ///< For people.
  double (*score)(const Comparison&);
  bool is_loss = false;  ///< Whether less is better.
};

/// Every metric for classes, or for numbers. Baselines are scored by the first.
std::vector<Metric> metrics_for(bool classes);

/// How far one model's score is better than another's on the same rows.
struct Lead {
  double size = 0;   ///< Negative if it is worse, and NaN if the metric is not defined.
  double error = 0;  ///< The standard error of `size`.
};

/// The error is the jackknife's, which leaves out each block of rows in turn. So it suits a metric
/// that is no mean over rows, and rows that depend on others of their block. `blocks` numbers each
/// row's block from 0.
Lead lead_of(const Metric& metric, const Comparison& leader, const Comparison& rival,
             std::span<const Index> blocks);

double accuracy(const Comparison& rows);

/// R², given how far the targets deviate from their mean. If they do not, it is 1 for no error and
/// otherwise 0.
double r_squared(const Comparison& rows, double deviation);

/// Counts, with the true class as the row. Rows of an unknown class are left out.
Matrix confusion_matrix(const Comparison& rows);

/// Each class's share of the rows' weight. The labels are places, and the weights may be empty.
std::vector<double> class_shares(std::span<const double> labels, std::span<const double> weights,
                                 std::size_t classes);

struct CentralRange {
  double low = 0;
  double high = 0;
};

/// Where the values lie, without the lowest and the highest 2.5%, or at least one at each end. Of
/// under ten values, none is left out. Requires a value.
CentralRange central_range(std::vector<double> values);

struct Moments {
  double mean = 0;
  double deviation = 0;  ///< Exactly 0 if the values are all alike.
};

/// The weights may be empty.
Moments moments_of(std::span<const double> values, std::span<const double> weights = {});

/// A value from which the weighted sum of distances is least. The weights may be empty.
double weighted_median(std::span<const double> values, std::span<const double> weights);

}  // namespace gramian

#endif

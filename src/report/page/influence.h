#ifndef GRAMIAN_REPORT_PAGE_INFLUENCE_H
#define GRAMIAN_REPORT_PAGE_INFLUENCE_H

#include <string>
#include <vector>

#include "gramian/explain.h"
#include "report/page/evidence.h"

namespace gramian::report {

/// How much each column moves the model's answers, over a sample of rows.
struct Influence {
  std::string failure =
      {};                 ///< Why the model is not explained. If there is one, the rest is empty.
  Table background = {};  ///< The rows that stand for "usual".
  Table rows = {};
  Explanation explanation = {};
  /// For each of the explanation's features, its part of the sum of mean absolute Shapley values.
  std::vector<double> shares = {};
  std::vector<double> sizes = {};       ///< Those means themselves, over all the functions.
  std::vector<std::size_t> order = {};  ///< The features, from the largest share to the least.

  /// Whether any column moves the answers at all.
  [[nodiscard]] bool is_known() const { return !order.empty() && sizes[order[0]] > 0; }
};

/// Explains as many rows as a fixed amount of work allows. `predicted` is for the sample.
Influence measure_influence(const Evidence& evidence, const TablePredictions& predicted,
                            const Context& context);

/// For each function, the mean absolute Shapley value of a feature.
std::vector<double> mean_sizes(const Explanation& explanation, std::size_t feature);

}  // namespace gramian::report

#endif

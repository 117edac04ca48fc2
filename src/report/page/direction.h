#ifndef GRAMIAN_REPORT_PAGE_DIRECTION_H
#define GRAMIAN_REPORT_PAGE_DIRECTION_H

#include <string>

#include "report/page/findings.h"

namespace gramian::report {

/// What a positive and a negative Shapley value mean, for a model with one function.
struct Direction {
  std::string up;  ///< Such as "towards “yes”".
  std::string down;
  std::string unit;  ///< Such as "log odds".
  double sign = 1;   ///< Turns the explanation's values so that `up` is positive.

  explicit Direction(const Findings& findings);
  /// A legend for signed bars, as HTML.
  [[nodiscard]] std::string keys() const;
};

}  // namespace gramian::report

#endif

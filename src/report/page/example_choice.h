#ifndef GRAMIAN_REPORT_PAGE_EXAMPLE_CHOICE_H
#define GRAMIAN_REPORT_PAGE_EXAMPLE_CHOICE_H

#include <string>
#include <vector>

#include "gramian/table.h"

namespace gramian::report {

struct ChosenRow {
  std::string title;
  std::size_t row = 0;  ///< A place among the predictions.
};

/// The worst mistakes, and then a few rows that show the model at its best or its most usual.
std::vector<ChosenRow> choose_examples(const TableModel& model, const Evaluation& scored);

/// For rows without a target.
std::vector<ChosenRow> choose_unusual(const std::vector<double>& anomaly_scores);

}  // namespace gramian::report

#endif

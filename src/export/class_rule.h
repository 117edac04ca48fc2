#ifndef GRAMIAN_EXPORT_CLASS_RULE_H
#define GRAMIAN_EXPORT_CLASS_RULE_H

#include <cstddef>
#include <vector>

#include "export/export_source.h"

namespace gramian {

/// A classifier in the user's order of the classes, and how that comes from the machine's order.
struct OrderedClasses {
  ClassRule rule;
  std::vector<SourceFunction> functions = {};
  std::vector<double> machine_labels = {};  ///< What the machine predicts for each class.
  std::vector<std::size_t> order = {};      ///< The machine's place of each class.
};

/// Whether the machine predicts classes or outliers, and not numbers.
bool classifies(const Predictor& machine);

/// Requires a machine that classifies.
OrderedClasses ordered_classes(const ExportSource& source);

}  // namespace gramian

#endif

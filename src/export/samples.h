#ifndef GRAMIAN_EXPORT_SAMPLES_H
#define GRAMIAN_EXPORT_SAMPLES_H

#include <vector>

#include "export/class_rule.h"

namespace gramian {

struct Samples {
  SampleAnswers answers;
  std::vector<double> spreads;  ///< The standard deviation of each function over the rows tried.
};

/// Makes up rows among the centres, and has the library answer for them. Rows that are close to a
/// tie are left out. Reads the model's inputs, sums and rule.
Samples take_samples(const ExportSource& source, const OrderedClasses& classes,
                     const PortableModel& model);

}  // namespace gramian

#endif

#ifndef GRAMIAN_REPORT_SCORE_CHARTS_H
#define GRAMIAN_REPORT_SCORE_CHARTS_H

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "gramian/tune.h"
#include "table/fit/table_model.h"

// SVG elements that show how a fit scored.

namespace gramian::report {

/// The chosen kernel's scores over the two parameters that varied most. Requires a trial.
std::string tuning_chart(const Tuning& tuning, std::string_view score_name,
                         const std::string& title);

std::string confusion_chart(const Matrix& confusion, const std::vector<std::string>& classes);

/// Of two classes, the second's probability; of more, the predicted one's.
std::string calibration_chart(const Evaluation& evaluation,
                              const std::vector<std::string>& classes);

std::string residual_chart(const Evaluation& evaluation, const std::string& target,
                           std::uint64_t seed);

}  // namespace gramian::report

#endif

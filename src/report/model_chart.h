#ifndef GRAMIAN_REPORT_MODEL_CHART_H
#define GRAMIAN_REPORT_MODEL_CHART_H

#include <string>

#include "report/fields.h"

namespace gramian::report {

/// The picture of a model among rows, as an element for a page.
std::string model_chart(const DrawnModel& model, const Scene& scene, const Backdrop& backdrop,
                        double width);

}  // namespace gramian::report

#endif

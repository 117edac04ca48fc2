#ifndef GRAMIAN_REPORT_PAGE_CLASS_CHARTS_H
#define GRAMIAN_REPORT_PAGE_CLASS_CHARTS_H

#include <string>

#include "report/page/findings.h"

// Figures of how well the classes are told apart, as HTML. All require scored rows.

namespace gramian::report {

/// A confusion matrix of more classes needs the whole width of the page.
constexpr std::size_t most_narrow_classes = 8;

/// The precision-recall curves and then the ROC curves: of the sought class, or of each of many.
std::string curve_figures(const Findings& findings);

std::string calibration_figure(const Findings& findings);

/// Of many classes, only those that are in the most mistakes.
std::string confusion_figure(const Findings& findings);

}  // namespace gramian::report

#endif

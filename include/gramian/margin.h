#ifndef GRAMIAN_MARGIN_H
#define GRAMIAN_MARGIN_H

#include <vector>

#include "gramian/context.h"
#include "gramian/data.h"
#include "gramian/model.h"

namespace gramian {

/// 2/‖w‖: infinite if w is zero, and NaN if an indefinite kernel makes ‖w‖² negative.
/// Throws InputError unless the model has two classes, and for a precomputed kernel in a model that
/// does not record its training.
double margin_width(const Model& model, const Context& context = {});

/// max(0, 1 - y f(x)) for each row: 0 outside the margin, and over 1 for an error.
/// Throws InputError unless the model has two classes and each label is one of them.
std::vector<double> slack(const Model& model, const Rows& rows, const std::vector<double>& labels,
                          const Context& context = {});

}  // namespace gramian

#endif

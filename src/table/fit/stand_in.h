#ifndef GRAMIAN_TABLE_FIT_STAND_IN_H
#define GRAMIAN_TABLE_FIT_STAND_IN_H

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "table/fit/encoded_problem.h"
#include "table/fit/fit_plan.h"

// A model scores too well on its own training rows. A stand-in is trained as the model was, but
// without some of the rows, and can be scored on those. It shares the model's encoder and kernel.

namespace gramian {

/// Empty if the model has no such fact.
std::string fact_of(const TableModelData& model, std::string_view name);
std::optional<double> parameter_of(const TableModelData& model, std::string_view name);

/// Whether the model records all that is needed to train another like it.
bool can_have_stand_in(const TableModelData& model);

/// What the model's machine would learn from the plan's rows, which `features` encodes.
EncodedProblem problem_for_stand_in(const TableModelData& model, DetailedPlan plan, Rows features);

/// Trains on some of the problem's rows. The result gives probabilities only if its labels depend
/// on them.
Predictor train_stand_in(const TableModelData& model, const EncodedProblem& problem,
                         std::span<const Index> rows, std::uint64_t seed, const Context& context);

}  // namespace gramian

#endif

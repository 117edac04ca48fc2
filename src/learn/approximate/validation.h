#ifndef GRAMIAN_LEARN_APPROXIMATE_VALIDATION_H
#define GRAMIAN_LEARN_APPROXIMATE_VALIDATION_H

#include <vector>

#include "learn/approximate/row_source.h"
#include "model/predictor.h"

namespace gramian {

/// The weighted mean loss of a model's functions on some rows. It is the error rate of a support
/// vector classifier, the absolute error of its regression, and otherwise the machine's own loss.
double validation_loss(const ApproximateProblem& problem, const Expansion& functions,
                       const Dataset& rows, const Context& context);

/// Fits the model's functions to the rows that a filter takes.
using FunctionsFitter = std::function<Expansion(const RowFilter&)>;

/// Gives a support vector classifier its sigmoids, or a regression the scale of its residuals. They
/// are fitted to the decision values of rows that were held out.
void add_probability_model(ModelData& model, const ApproximateProblem& problem,
                           const RowSummary& summary, const FunctionsFitter& fit, RowSource& source,
                           const Context& context);

/// How many times that calls `fit`.
int probability_fits(const RowSummary& summary);

/// The value of the first function that the given share of the rows' weight lies below.
double value_at_share(const Expansion& functions, const Dataset& rows, double share,
                      const Context& context);

}  // namespace gramian

#endif

#ifndef GRAMIAN_LEARN_APPROXIMATE_EQUIVALENT_COST_H
#define GRAMIAN_LEARN_APPROXIMATE_EQUIVALENT_COST_H

#include "learn/approximate/row_source.h"

namespace gramian {

/// The exact support vector machine on a sample of about `rows`, whose weights stand for all rows.
Model fit_to_sample(const ApproximateProblem& problem, const RowSummary& summary, double rows,
                    RowSource& source, const Runtime& runtime);

/// Restates ν-SVC as C-SVC, and ν-SVR as ε-SVR, for a machine that trains on `rows` at a time. ν is
/// a share of all rows, so it says nothing about one cell. The C or the ε is the one that gives the
/// same model as ν on samples. Other problems stay as they are. Throws InputError if ν leaves the
/// samples no margin.
ApproximateProblem without_nu(ApproximateProblem problem, double rows, const RowSummary& summary,
                              RowSource& source, const Runtime& runtime);

}  // namespace gramian

#endif

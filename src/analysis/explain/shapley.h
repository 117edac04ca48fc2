#ifndef GRAMIAN_ANALYSIS_EXPLAIN_SHAPLEY_H
#define GRAMIAN_ANALYSIS_EXPLAIN_SHAPLEY_H

#include <cstddef>
#include <functional>

#include "base/runtime.h"
#include "gramian/explain.h"

// Explanations of what is not an expansion. They take the arguments of explain(), but need a row in
// the background.

namespace gramian {

/// How many rows a background has unless the user gives it.
constexpr std::size_t usual_background_rows = 50;

/// A fixed random sample of so many centres.
Rows sample_of_centres(const Rows& centres);

/// Gives a column for each function. It is called from several threads at once.
using RowFunction = std::function<Matrix(const Rows&, const Runtime&)>;

/// Explains any functions of rows. The values are exact for few features, and otherwise sampled.
Explanation explain_function(const RowFunction& function, const Rows& rows, const Rows& background,
                             const ExplainOptions& options, const Runtime& runtime);

/// A function that is applied to an expansion's value, such as its square.
using Link = std::function<double(double)>;

/// Explains link(f(x)), for an expansion with one function f. For RBF and Laplacian kernels it is
/// much faster than explain_function().
Explanation explain_link(const Expansion& function, const Link& link, const Rows& rows,
                         const Rows& background, const ExplainOptions& options,
                         const Runtime& runtime);

}  // namespace gramian

#endif

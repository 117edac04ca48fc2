#include "learn/approximate/equivalent_cost.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "gramian/error.h"
#include "gramian/train.h"

namespace gramian {
namespace {

constexpr double rows_to_find_cost = 6000;
/// The growth of C with the rows is measured against a sample that is smaller by this factor.
constexpr double cost_sample_ratio = 4;
constexpr double sample_rows_per_class = 32;

/// The mean over the class pairs of the logarithm of their equivalent C. NaN if none has a margin.
double mean_log_cost(const Model& model) {
  double sum = 0, count = 0;
  for (const FitReport& report : model.data().reports) {
    if (!std::isnormal(report.equivalent_parameter) || report.equivalent_parameter < 0) continue;
    const auto vectors = static_cast<double>(report.support_vectors);
    sum += vectors * std::log(report.equivalent_parameter);
    count += vectors;
  }
  return sum / count;
}

}  // namespace

Model fit_to_sample(const ApproximateProblem& problem, const RowSummary& summary, double rows,
                    RowSource& source, const Runtime& runtime) {
  const Dataset sample = source.collect(problem, {summary.sample(rows, sample_rows_per_class)});
  Options options = options_for_some_rows(problem, sample);
  // The gradients of one class grow with the weights, so the tolerance must grow with them.
  if (problem.is_one_class()) options.tolerance *= std::max(1.0, summary.rows() / rows);
  options.max_iterations = -1;
  Context context = runtime.context();
  context.on_progress = {};
  return train(sample, options, context);
}

void replace_nu(ApproximateProblem& problem, const RowSummary& summary, RowSource& source,
                const Runtime& runtime) {
  Options& options = problem.options;
  const auto fit = [&](double rows) {
    return fit_to_sample(problem, summary, rows, source, runtime);
  };
  if (options.formulation == Formulation::nu_svr) {
    // Scaled weights would let the sample's model follow its noise, and so narrow the tube.
    ApproximateProblem gentler = problem;
    gentler.options.c *= std::min(1.0, rows_to_find_cost / summary.rows());
    const Model model = fit_to_sample(gentler, summary, rows_to_find_cost, source, runtime);
    options.epsilon = std::max(0.0, model.data().reports[0].equivalent_parameter);
    options.formulation = Formulation::epsilon_svr;
  }
  if (options.formulation != Formulation::nu_svc) return;
  double log_cost = mean_log_cost(fit(rows_to_find_cost));
  if (std::isnan(log_cost)) {
    throw InputError(fmt::format(
        "with nu = {} a sample of the rows has no margin between its classes, so no approximate "
        "model can be fitted; raise nu",
        options.nu));
  }
  // Under a wide kernel, a weighted sample has the C of all rows. Under a narrow one, where no row
  // helps another, its C is in proportion to its size. Two sizes tell how far it is between these.
  if (summary.rows() > rows_to_find_cost) {
    const double smaller = mean_log_cost(fit(rows_to_find_cost / cost_sample_ratio));
    const double power = (log_cost - smaller) / std::log(cost_sample_ratio);
    if (power > 0) log_cost += std::min(power, 1.0) * std::log(summary.rows() / rows_to_find_cost);
  }
  options.c = std::exp(log_cost);
  options.formulation = Formulation::c_svc;
}

}  // namespace gramian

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

ApproximateProblem without_nu(ApproximateProblem problem, double rows, const RowSummary& summary,
                              RowSource& source, const Runtime& runtime) {
  Options& options = problem.options;
  const double size = std::min(rows, rows_to_find_cost);
  if (options.formulation == Formulation::nu_svr) {
    // Scaled weights would let the sample's model follow its noise, and so narrow the tube.
    ApproximateProblem gentler = problem;
    gentler.options.c *= std::min(1.0, size / summary.rows());
    const Model model = fit_to_sample(gentler, summary, size, source, runtime);
    options.epsilon = std::max(0.0, model.data().reports[0].equivalent_parameter);
    options.formulation = Formulation::epsilon_svr;
  }
  if (options.formulation != Formulation::nu_svc) return problem;
  // A sample's weights were scaled up to stand for all rows. This gives the logarithm of the C that
  // it would need without that scaling.
  const auto log_cost_of = [&](double sample) {
    return mean_log_cost(fit_to_sample(problem, summary, sample, source, runtime)) +
           std::log(std::max(1.0, summary.rows() / sample));
  };
  double log_cost = log_cost_of(size);
  if (std::isnan(log_cost)) {
    throw InputError(fmt::format(
        "with nu = {} a sample of the rows has no margin between its classes, so no approximate "
        "model can be fitted; raise nu",
        options.nu));
  }
  // Under a wide kernel, C falls in proportion as the rows grow. Under a narrow one, where no row
  // helps another, it stays the same. Two sizes tell how far the kernel is between these.
  if (rows > size) {
    const double fall =
        (log_cost_of(size / cost_sample_ratio) - log_cost) / std::log(cost_sample_ratio);
    log_cost -= (std::isnan(fall) ? 1 : std::clamp(fall, 0.0, 1.0)) * std::log(rows / size);
  }
  options.c = std::exp(log_cost);
  options.formulation = Formulation::c_svc;
  return problem;
}

}  // namespace gramian

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "gramian/front/libsvm.h"
#include "model/model_shape.h"

namespace gramian {
namespace {

std::string fit_lines(Formulation formulation, const FitReport& fit, double rho) {
  std::string text = fmt::format("optimization finished, #iter = {}\n", fit.iterations);
  if (formulation != Formulation::one_class) {
    const char* equivalent = "nu";
    if (formulation == Formulation::nu_svc) equivalent = "C";
    if (formulation == Formulation::nu_svr) equivalent = "epsilon";
    text += fmt::format("{} = {:f}\n", equivalent, fit.equivalent_parameter);
  }
  return text + fmt::format("obj = {:f}, rho = {:f}\nnSV = {}, nBSV = {}\n", fit.objective, rho,
                            fit.support_vectors, fit.bounded_support_vectors);
}

std::string model_lines(Formulation formulation, std::span<const FitReport> fits,
                        std::span<const double> rho, std::size_t support_vectors) {
  std::string text;
  for (std::size_t i = 0; i < fits.size(); ++i) text += fit_lines(formulation, fits[i], rho[i]);
  if (is_classifier(formulation)) text += fmt::format("Total nSV = {}\n", support_vectors);
  return text;
}

std::size_t count_equal(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), std::size_t{0}, std::plus(),
                            std::equal_to());
}

double mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double mean_squared_error(std::span<const double> a, std::span<const double> b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sum / static_cast<double>(a.size());
}

bool is_constant(std::span<const double> values) {
  return std::adjacent_find(values.begin(), values.end(), std::not_equal_to()) == values.end();
}

/// Centred, so that a large offset costs no digits, and scaled, so that no square overflows.
std::vector<double> deviations(std::span<const double> values) {
  const double centre = mean(values);
  const auto [least, most] = std::ranges::minmax(values);
  const double largest = std::max(most - centre, centre - least);
  std::vector<double> scaled;
  scaled.reserve(values.size());
  for (const double value : values) scaled.push_back((value - centre) / largest);
  return scaled;
}

/// 0 where either side is constant.
double squared_correlation(std::span<const double> first, std::span<const double> second) {
  if (is_constant(first) || is_constant(second)) return 0;
  const auto dot = [](const std::vector<double>& x, const std::vector<double>& y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
  };
  const std::vector<double> a = deviations(first);
  const std::vector<double> b = deviations(second);
  const double both = dot(a, b);
  return (both / dot(a, a)) * (both / dot(b, b));
}

}  // namespace

std::string libsvm_training_log(const ModelData& model) {
  std::string text =
      model_lines(model.formulation, model.reports, model.rho, model.support_vectors.size());
  if (is_regression(model.formulation) && !model.probability_a.empty()) {
    // Only in training does LIBSVM put a space before the number.
    std::string note = libsvm_residual_note(model.probability_a[0]);
    text += note.insert(note.rfind('=') + 1, 1, ' ');
  }
  return text;
}

std::string libsvm_cross_validation_log(Formulation formulation, const CrossValidation& result) {
  std::string text;
  std::size_t first = 0;
  for (std::size_t fold = 0; fold < result.reports_per_fold.size(); ++fold) {
    const std::size_t count = result.reports_per_fold[fold];
    text += model_lines(formulation, std::span(result.reports).subspan(first, count),
                        std::span(result.rho).subspan(first, count),
                        result.support_vectors_per_fold[fold]);
    first += count;
  }
  return text;
}

std::string libsvm_cross_validation_score(Formulation formulation, std::span<const double> targets,
                                          std::span<const double> predictions) {
  if (is_regression(formulation)) {
    return fmt::format(
        "Cross Validation Mean squared error = {:g}\n"
        "Cross Validation Squared correlation coefficient = {:g}\n",
        mean_squared_error(targets, predictions), squared_correlation(targets, predictions));
  }
  const auto right = static_cast<double>(count_equal(targets, predictions));
  return fmt::format("Cross Validation Accuracy = {:g}%\n",
                     100 * right / static_cast<double>(targets.size()));
}

std::string libsvm_test_score(Formulation formulation, std::span<const double> targets,
                              std::span<const double> predictions) {
  if (is_regression(formulation)) {
    return fmt::format(
        "Mean squared error = {:g} (regression)\n"
        "Squared correlation coefficient = {:g} (regression)\n",
        mean_squared_error(targets, predictions), squared_correlation(targets, predictions));
  }
  const std::size_t right = count_equal(targets, predictions);
  return fmt::format("Accuracy = {:g}% ({}/{}) (classification)\n",
                     static_cast<double>(right) / static_cast<double>(targets.size()) * 100, right,
                     targets.size());
}

std::string libsvm_residual_note(double laplace_scale) {
  return fmt::format(
      "Prob. model for test data: target value = predicted value + z,\n"
      "z: Laplace distribution e^(-|z|/sigma)/(2sigma),sigma={:g}\n",
      laplace_scale);
}

}  // namespace gramian

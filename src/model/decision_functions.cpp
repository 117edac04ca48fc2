#include "model/decision_functions.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "data/row_storage.h"
#include "gram/make_gram.h"
#include "gramian/error.h"
#include "model/model_shape.h"

namespace gramian {
namespace {

/// Calls visit(function, first support vector, coefficients) for each run of coefficients.
template <class Visit>
void for_each_run(const ModelData& model, const Visit& visit) {
  const std::span<const double> all = model.coefficients.values;
  if (!is_classifier(model.formulation)) return visit(0, 0, all);
  const auto& counts = model.support_counts;
  std::vector<std::size_t> starts(counts.size());
  std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), std::size_t{0});
  const auto run = [&](std::size_t owner, std::size_t row) {
    return all.subspan(row * model.coefficients.columns + starts[owner], counts[owner]);
  };
  std::size_t function = 0;
  for (const auto [first, second] : class_pairs(counts.size())) {
    visit(function, starts[first], run(first, second - 1));
    visit(function++, starts[second], run(second, first));
  }
}

double largest_coefficient_norm(const ModelData& model) {
  std::vector<double> squares(model.rho.size());
  for_each_run(model, [&](std::size_t function, std::size_t, std::span<const double> run) {
    squares[function] += std::inner_product(run.begin(), run.end(), run.begin(), 0.0);
  });
  return std::sqrt(*std::max_element(squares.begin(), squares.end()));
}

bool all_finite(std::span<const double> values) {
  return std::all_of(values.begin(), values.end(), [](double v) { return std::isfinite(v); });
}

}  // namespace

template <class T>
DecisionFunctions::Packed<T>::Packed(const ModelData& model, const Gram& gram,
                                     const Runtime& runtime)
    : weights(gram.rows().size(), model.rho.size()),
      columns(gram.columns<T>(all_indices(gram.rows().size()), Reuse::unlikely, runtime)) {
  for_each_run(model, [this](std::size_t function, std::size_t first, std::span<const double> run) {
    weights.add_run(function, first, run);
  });
}

DecisionFunctions::DecisionFunctions(const ModelData& model, const Runtime& runtime)
    : model_(model),
      gram_(make_gram(model.kernel, model.support_vectors, RowRole::support_vectors, runtime)) {
  const double row_cost = static_cast<double>(gram_->rows().size()) * gram_->traits().entry_cost;
  if (gram_->traits().fits_float && row_cost > 2e4) try_float(runtime);
}

void DecisionFunctions::try_float(const Runtime& runtime) {
  const double allowed = model_.tolerance / 2;
  // Rounding errors are independent, so they add up as a root of squares.
  const GramTraits& traits = gram_->traits();
  const double estimate = largest_coefficient_norm(model_) * (traits.error + traits.magnitude) *
                          std::numeric_limits<float>::epsilon();
  if (estimate > 1000 * allowed) return;
  float_ = std::make_unique<Packed<float>>(model_, *gram_, runtime);
  if (estimate <= allowed) return;

  // That estimate is often far too high, so measure on some of the support vectors.
  std::vector<Index> probes(2 * rows_per_sum);
  for (std::size_t k = 0; k < probes.size(); ++k) {
    probes[k] = static_cast<Index>(k * gram_->rows().size() / probes.size());
  }
  std::vector<double> rough(probes.size() * model_.rho.size());
  std::vector<double> exact(rough.size());
  float_->columns->project({&gram_->rows(), probes}, float_->weights, rough, runtime);
  in_double(runtime).columns->project({&gram_->rows(), probes}, double_->weights, exact, runtime);
  const auto close = [allowed](double a, double b) { return std::abs(a - b) <= allowed; };
  if (std::equal(rough.begin(), rough.end(), exact.begin(), close)) {
    double_.reset();
  } else {
    float_.reset();
  }
}

const DecisionFunctions::Packed<double>& DecisionFunctions::in_double(
    const Runtime& runtime) const {
  const std::lock_guard lock(double_mutex_);
  if (!double_) double_ = std::make_unique<Packed<double>>(model_, *gram_, runtime);
  return *double_;
}

void DecisionFunctions::evaluate(RowSet rows, std::span<double> out, const Runtime& runtime) const {
  const auto project = [&](const auto& packed, RowSet some, std::span<double> values) {
    packed.columns->project(some, packed.weights, values, runtime);
  };
  if (float_) {
    project(*float_, rows, out);
  } else {
    project(in_double(runtime), rows, out);
  }
  const std::size_t functions = model_.rho.size();
  for (std::size_t r = 0; r < rows.size(); ++r) {
    const std::span<double> values = out.subspan(r * functions, functions);
    if (float_ && !all_finite(values)) project(in_double(runtime), rows.slice(r, r + 1), values);
    for (std::size_t f = 0; f < functions; ++f) values[f] -= model_.rho[f];
    if (all_finite(values)) continue;
    throw InputError(fmt::format(
        "overflow: the kernel's values for row {} do not fit a double; is it scaled as the "
        "training data was?",
        rows.ids[r]));
  }
}

}  // namespace gramian

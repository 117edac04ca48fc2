#include "learn/svm/absent_classes.h"

#include <algorithm>
#include <utility>

#include "data/arrays.h"
#include "model/model_shape.h"

namespace gramian {

void add_absent_classes(ModelData& model, const std::vector<double>& classes, bool probability) {
  const std::size_t present = model.classes.size();
  const std::size_t all = classes.size();
  if (present == all) return;
  std::vector<std::size_t> places;
  std::vector<bool> is_present(all);
  std::vector<std::size_t> counts(all);
  for (std::size_t c = 0; c < present; ++c) {
    places.push_back(static_cast<std::size_t>(std::ranges::lower_bound(classes, model.classes[c]) -
                                              classes.begin()));
    is_present[places[c]] = true;
    counts[places[c]] = model.support_counts[c];
  }

  // Every function begins as a constant, with a sigmoid that takes ±1 to near certainty.
  constexpr double certain_slope = -15;
  std::vector<double> rho;
  for (const ClassPair pair : class_pairs(all)) rho.push_back(is_present[pair.second] ? 1 : -1);
  std::vector<FitReport> reports(rho.size());
  std::vector<double> slopes(probability ? rho.size() : 0, certain_slope);
  std::vector<double> intercepts(slopes.size());
  Matrix coefficients = zeros(all - 1, model.coefficients.columns);

  const std::vector<std::size_t> starts = class_starts(model);
  for (const ClassPair pair : class_pairs(present)) {
    const ClassPair placed = {places[pair.first], places[pair.second]};
    const std::size_t from = pair_number(pair, present);
    const std::size_t to = pair_number(placed, all);
    rho[to] = model.rho[from];
    reports[to] = model.reports[from];
    if (probability) {
      slopes[to] = model.probability_a[from];
      intercepts[to] = model.probability_b[from];
    }
    for (std::size_t v = starts[pair.first]; v < starts[pair.first + 1]; ++v) {
      coefficients(placed.second - 1, v) = model.coefficients(pair.second - 1, v);
    }
    for (std::size_t v = starts[pair.second]; v < starts[pair.second + 1]; ++v) {
      coefficients(placed.first, v) = model.coefficients(pair.first, v);
    }
  }
  model.classes = classes;
  model.support_counts = std::move(counts);
  model.coefficients = std::move(coefficients);
  model.rho = std::move(rho);
  model.reports = std::move(reports);
  model.probability_a = std::move(slopes);
  model.probability_b = std::move(intercepts);
}

}  // namespace gramian

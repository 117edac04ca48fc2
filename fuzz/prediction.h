#ifndef GRAMIAN_FUZZ_PREDICTION_H
#define GRAMIAN_FUZZ_PREDICTION_H

#include <algorithm>
#include <cmath>
#include <vector>

#include "gramian/model.h"
#include "target.h"

namespace gramian::fuzz {

/// A model that loads must refuse a row or give finite results for it.
inline void predict_with(const Model& model) {
  const std::size_t width = std::clamp<std::size_t>(model.data().support_vectors.columns(), 1, 64);
  const Outputs outputs = {.decision_values = true, .probabilities = model.has_probabilities()};
  const auto is_finite = [](double value) { return std::isfinite(value); };
  for (const Rows& rows : {Rows::sparse({0, 0, 3}, {0, 1, 40}, {0.5, -2, 1e6}, 41),
                           Rows::dense(std::vector<double>(2 * width, 0.25), width)}) {
    const auto result = unless_refused([&] { return model.evaluate(rows, outputs, one_thread()); });
    if (!result) continue;
    require(result->labels.size() == rows.size());
    require(std::ranges::all_of(result->decision_values.values, is_finite));
    require(std::ranges::all_of(result->probabilities.values, is_finite));
  }
}

}  // namespace gramian::fuzz

#endif

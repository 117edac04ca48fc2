#include "model/float_pairs.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "data/arrays.h"
#include "gram/gram.h"
#include "model/model_shape.h"

namespace gramian {

FloatPairs::FloatPairs(const ModelData& model)
    : model_(model),
      starts_(class_starts(model)),
      coefficients_(model.coefficients.values.size() + panel_width),
      masses_(model.rho.size()) {
  std::ranges::transform(model.coefficients.values, coefficients_.begin(),
                         [](double value) { return static_cast<float>(value); });
  const auto mass_of_class = [&](std::size_t owner, std::size_t matrix_row) {
    const auto own = row_of(model.coefficients, matrix_row)
                         .subspan(starts_[owner], starts_[owner + 1] - starts_[owner]);
    // A coefficient or a product that underflows is off by less than the smallest float.
    const double underflow = rounding_of<float>.smallest / rounding_of<float>.unit;
    return std::transform_reduce(own.begin(), own.end(), 0.0, std::plus(),
                                 [=](double value) { return std::abs(value) + underflow; });
  };
  for (const ClassPair pair : class_pairs(model.classes.size())) {
    masses_[pair_number(pair, model.classes.size())] =
        mass_of_class(pair.first, pair.second - 1) + mass_of_class(pair.second, pair.first);
  }
}

double FloatPairs::error_per_mass(const EntryBound& bound) const {
  const auto longest = static_cast<std::size_t>(std::ranges::max(model_.support_counts));
  // The coefficient is rounded too. The additions in double round less than one more in float.
  return bound.sum_error(1, ops_.dot_roundings(longest) + 2, rounding_of<float>);
}

PairValue FloatPairs::value(ClassPair pair, const float* entries, double error_per_mass) const {
  const std::size_t function = pair_number(pair, model_.classes.size());
  const double sum =
      class_sum(pair.first, pair.second - 1, entries) + class_sum(pair.second, pair.first, entries);
  return {sum - model_.rho[function], masses_[function] * error_per_mass};
}

double FloatPairs::class_sum(std::size_t owner, std::size_t matrix_row,
                             const float* entries) const {
  const std::size_t first = starts_[owner];
  return ops_.dot(entries + first, &coefficients_[matrix_row * starts_.back() + first],
                  starts_[owner + 1] - first);
}

}  // namespace gramian

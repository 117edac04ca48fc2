#include "gramian/expansion.h"

#include <fmt/format.h>

#include <utility>

#include "data/arrays.h"
#include "gramian/error.h"
#include "gramian/front/cells.h"
#include "model/evaluator.h"

namespace gramian {

struct Expansion::State {
  State(KernelSums sums, std::shared_ptr<const void> keeper)
      : owner(std::move(keeper)), evaluator(std::move(sums)) {}

  const std::shared_ptr<const void> owner;
  const Evaluator evaluator;
  Lazy<Matrix> by_centre;  ///< Prediction does not need it, and with many classes it is large.
};

Expansion::Expansion(KernelSums sums, std::shared_ptr<const void> owner)
    : state_(std::make_shared<State>(std::move(sums), std::move(owner))) {}

Expansion::Expansion(Kernel kernel, Rows centres, Matrix coefficients,
                     std::vector<double> offsets) {
  if (centres.size() == 0) throw InputError("an expansion needs at least one centre");
  if (coefficients.rows != centres.size() || coefficients.columns != offsets.size() ||
      coefficients.values.size() != centres.size() * offsets.size()) {
    throw InputError(fmt::format("the coefficients do not fit {} centres and {} functions",
                                 centres.size(), offsets.size()));
  }
  if (!all_finite(coefficients.values) || !all_finite(offsets)) {
    throw InputError("overflow: the model's coefficients are not all finite");
  }
  const auto by_function = std::make_shared<Matrix>(zeros(offsets.size(), centres.size()));
  for (std::size_t c = 0; c < centres.size(); ++c) {
    for (std::size_t f = 0; f < offsets.size(); ++f) (*by_function)(f, c) = coefficients(c, f);
  }
  state_ = std::make_shared<State>(
      full_sums(std::move(kernel), std::move(centres), by_function->values, std::move(offsets)),
      by_function);
}

const Evaluator& Expansion::evaluator() const { return state_->evaluator; }
const Kernel& Expansion::kernel() const { return evaluator().sums().kernel; }
const Rows& Expansion::centres() const { return evaluator().sums().centres; }
const std::vector<double>& Expansion::offsets() const { return evaluator().sums().offsets; }
ApproximateMethod Expansion::approximation() const { return evaluator().sums().approximation; }

const Matrix& Expansion::coefficients() const {
  if (has_several_cells(*this)) {
    throw InputError("a model of cells has no one matrix of coefficients: each cell has its own");
  }
  return state_->by_centre.get([this] {
    auto matrix = std::make_unique<Matrix>(zeros(centres().size(), offsets().size()));
    for (const auto& [function, first, run] : evaluator().sums().runs) {
      for (std::size_t k = 0; k < run.size(); ++k) (*matrix)(first + k, function) = run[k];
    }
    return matrix;
  });
}

Matrix Expansion::operator()(const Rows& rows, const Context& context) const {
  Matrix matrix = zeros(rows.size(), offsets().size());
  if (matrix.values.empty()) return matrix;
  const auto keep = [&matrix](std::size_t row, std::span<const double> values) {
    std::ranges::copy(values, &matrix(row, 0));
  };
  evaluator().evaluate(rows, {}, keep, Runtime(context));
  return matrix;
}

}  // namespace gramian

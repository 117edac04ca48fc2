#include <cmath>

#include "data/arrays.h"
#include "gramian/linear.h"
#include "table/fit/encoded_problem.h"

namespace gramian {
namespace {

constexpr std::size_t linear_tuning_rows = 1500;
constexpr std::size_t linear_training_rows = 10000;

/// With many classes, a line can seldom part one from all the rest, so they are learnt at once.
LinearLoss baseline_loss(std::size_t classes) {
  if (classes == 0) return LinearLoss::squared_epsilon_insensitive;
  return classes > 2 ? LinearLoss::crammer_singer : LinearLoss::squared_hinge;
}

/// The C that does best on one split of a sample.
double choose_linear_c(const EncodedProblem& problem, LinearOptions options,
                       const Context& context) {
  const EncodedProblem sample = problem.sample(linear_tuning_rows, options.seed);
  const std::vector<Split> splits = sample.splits(3, options.seed);
  if (splits.empty()) return 1;
  const Dataset train = gather(sample.data, splits[0].train);
  const Dataset test = gather(sample.data, splits[0].test);
  double best_c = 1;
  double best_score = -HUGE_VAL;
  for (const double c : {0.03, 0.3, 3.0}) {
    options.c = c;
    const auto predicted = train_linear(train, options, context).predict(test.rows, context);
    const Comparison rows = {test.targets, predicted, test.weights};
    const double score = problem.classes > 0 ? accuracy(rows) : r_squared(rows, 1);
    if (score <= best_score) continue;
    best_score = score;
    best_c = c;
  }
  return best_c;
}

}  // namespace

std::vector<double> predict_linear(const EncodedProblem& problem, const Rows& rows,
                                   std::uint64_t seed, const Context& context) {
  // A baseline needs no more digits than a loose fit gives.
  LinearOptions options = {.loss = baseline_loss(problem.classes),
                           .tolerance = 1e-2,
                           .max_iterations = 100,
                           .seed = seed};
  options.c = choose_linear_c(problem, options, context);
  return train_linear(problem.sample(linear_training_rows, seed).data, options, context)
      .predict(rows, context);
}

}  // namespace gramian

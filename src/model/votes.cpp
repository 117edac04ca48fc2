#include "model/votes.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "data/arrays.h"
#include "gramian/error.h"
#include "gramian/model.h"

namespace gramian {
namespace {

/// For each class, the number of pairs that it wins by more than error(pair).
template <class Error>
std::vector<int> count_wins(std::span<const double> decisions, std::size_t classes, Error error) {
  std::vector<int> wins(classes);
  std::size_t pair = 0;
  for (std::size_t first = 0; first < classes; ++first) {
    int won = 0;
    for (std::size_t second = first + 1; second < classes; ++second, ++pair) {
      won += decisions[pair] > error(pair) ? 1 : 0;
      wins[second] += decisions[pair] <= -error(pair) ? 1 : 0;
    }
    wins[first] += won;
  }
  return wins;
}

std::size_t place_of_largest(const std::vector<int>& wins) {
  return static_cast<std::size_t>(std::ranges::max_element(wins) - wins.begin());
}

}  // namespace

std::size_t most_voted(std::span<const double> decisions, std::size_t classes) {
  if (classes == 2) return decisions[0] > 0 ? 0 : 1;
  return place_of_largest(count_wins(decisions, classes, [](std::size_t) { return 0.0; }));
}

bool are_signs_certain(std::span<const double> decisions, std::span<const double> errors) {
  return std::ranges::equal(decisions, errors,
                            [](double value, double error) { return std::abs(value) > error; });
}

bool is_vote_certain(std::span<const double> decisions, std::span<const double> errors,
                     std::size_t classes) {
  if (classes == 2) return are_signs_certain(decisions, errors);
  const std::vector<int> sure =
      count_wins(decisions, classes, [errors](std::size_t pair) { return errors[pair]; });
  const std::size_t leader = place_of_largest(sure);
  if (static_cast<std::size_t>(sure[leader]) + 1 == classes) return true;
  // The worst case for the leader: it gets only its sure wins, and the others all they might.
  std::vector<int> worst =
      count_wins(decisions, classes, [errors](std::size_t pair) { return -errors[pair]; });
  worst[leader] = sure[leader];
  return place_of_largest(worst) == leader;
}

std::size_t leading_class(std::span<const double> scores) {
  if (scores.size() == 1) return scores[0] > 0 ? 1 : 0;
  return static_cast<std::size_t>(std::ranges::max_element(scores) - scores.begin());
}

bool is_leader_certain(std::span<const double> scores, std::span<const double> errors) {
  if (scores.size() == 1) return are_signs_certain(scores, errors);
  const std::size_t leader = leading_class(scores);
  for (std::size_t c = 0; c < scores.size(); ++c) {
    if (c != leader && !(scores[leader] - errors[leader] > scores[c] + errors[c])) return false;
  }
  return true;
}

std::vector<Index> leading_classes(const Matrix& scores) {
  std::vector<Index> classes(scores.rows);
  for (std::size_t row = 0; row < scores.rows; ++row)
    classes[row] = static_cast<Index>(leading_class(row_of(scores, row)));
  return classes;
}

Matrix one_against_rest(const Matrix& decision_values, std::size_t classes) {
  if (decision_values.columns != classes * (classes - 1) / 2) {
    throw InputError("there must be a decision value for each pair of classes");
  }
  Matrix scores = zeros(decision_values.rows, classes);
  for (std::size_t row = 0; row < scores.rows; ++row) {
    std::vector<double> sums(classes);
    const std::span<double> votes = row_of(scores, row);
    const double* value = row_of(decision_values, row).data();
    for (std::size_t first = 0; first < classes; ++first) {
      double sum = sums[first];
      std::size_t won = 0;
      for (std::size_t second = first + 1; second < classes; ++second, ++value) {
        const std::size_t first_wins = *value >= 0 ? 1 : 0;
        won += first_wins;
        votes[second] += static_cast<double>(1 - static_cast<int>(first_wins));
        sum += *value;
        sums[second] -= *value;
      }
      votes[first] += static_cast<double>(won);
      sums[first] = sum;
    }
    for (std::size_t c = 0; c < classes; ++c)
      scores(row, c) += sums[c] / (std::abs(sums[c]) + 1) / 3;
  }
  return scores;
}

}  // namespace gramian

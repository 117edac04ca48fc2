#include "compress/held_out_scorer.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <tuple>

#include "compress/teacher.h"
#include "data/arrays.h"
#include "evaluate/metrics.h"
#include "gramian/error.h"

namespace gramian {

HeldOutScorer::HeldOutScorer(const CompressionJob& job, std::span<const Index> ids,
                             const Predictor& original, const Context& context)
    : job_(job),
      context_(context),
      rows_(job.rows.select(ids)),
      original_(answers(original)),
      answers_per_row_(original_.size() / ids.size()),
      weights_(gather(job.weights, ids)) {
  if (!weights_.empty() && std::ranges::max(weights_) == 0)
    throw InputError("too few rows have a weight above zero to score the compressed model");
  if (job.truth.empty()) return;
  if (job.truth.size() != answers_per_row_ * job.rows.size()) {
    throw InputError(fmt::format("there are {} targets, but {} rows need {}", job.truth.size(),
                                 job.rows.size(), answers_per_row_ * job.rows.size()));
  }
  for (const Index row : ids) {
    const auto own = std::span(job.truth).subspan(row * answers_per_row_, answers_per_row_);
    truth_.insert(truth_.end(), own.begin(), own.end());
  }
}

std::string HeldOutScorer::metric() const {
  if (truth_.empty()) return "agreement";
  return is_for_numbers() ? "r2" : "accuracy";
}

ModelFigures HeldOutScorer::figures(const Predictor& machine, double score) const {
  // The first prediction packs the centres, which is done only once.
  std::ignore = labels_of(machine, rows_, context_);
  const auto start = std::chrono::steady_clock::now();
  std::ignore = labels_of(machine, rows_, context_);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  return {machine.centres().size(), bytes_of(machine.expansion()),
          taken.count() / static_cast<double>(rows_.size()), score};
}

bool HeldOutScorer::is_for_numbers() const {
  return job_.machine.classes.empty() && !is_one_class(job_.machine);
}

std::vector<double> HeldOutScorer::answers(const Predictor& machine) const {
  return job_.answers_of(machine, rows_, context_);
}

double HeldOutScorer::compare(const std::vector<double>& wanted,
                              const std::vector<double>& found) const {
  if (!is_for_numbers()) return accuracy({wanted, found, weights_});
  // Several targets score the mean of their R².
  double sum = 0;
  std::vector<Index> places(rows_.size());
  for (std::size_t target = 0; target < answers_per_row_; ++target) {
    for (std::size_t row = 0; row < places.size(); ++row)
      places[row] = static_cast<Index>(row * answers_per_row_ + target);
    const std::vector<double> truth = gather(wanted, places);
    sum +=
        r_squared({truth, gather(found, places), weights_}, moments_of(truth, weights_).deviation);
  }
  return sum / static_cast<double>(answers_per_row_);
}

}  // namespace gramian

#include "linalg/leading_eigenpairs.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <utility>

#include "linalg/subspace.h"

namespace gramian {
namespace {

EigenMatrix random_table(Eigen::Index rows, Eigen::Index columns, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  EigenMatrix table(rows, columns);
  std::generate_n(table.data(), table.size(),
                  [&] { return static_cast<double>(random() >> 11) * 0x1p-52 - 1; });
  return table;
}

/// The leading Ritz pairs of a subspace, and how good they are.
struct RitzEstimate {
  Eigenpairs pairs;
  EigenMatrix residuals;
  double scale = 0;  ///< The largest magnitude of a Ritz value.
  double worst = 0;  ///< The largest norm of a wanted residual.
};

/// Passes in float take the residuals down to about the rounding of float. Then the subspace starts
/// anew from the Ritz vectors, with their images in double. Later vectors only add small
/// corrections to those, so the errors of their images count for little, and float serves again.
class Lanczos {
 public:
  Lanczos(const EigenProblem& problem, const Runtime& runtime)
      : problem_(problem),
        runtime_(runtime),
        space_(problem.size, problem.capacity, runtime),
        precision_(problem.float_noise > 0 ? Precision::in_float : Precision::in_double) {}

  EigenSolution solve() {
    RitzEstimate estimate =
        iterate(random_table(problem_.size, problem_.width, problem_.seed), HUGE_VAL);
    for (double last_worst = HUGE_VAL; precision_ == Precision::in_float;) {
      space_.clear();
      extend(std::move(estimate.pairs.vectors), Precision::in_double);
      estimate = examine();
      if (is_converged(estimate) || passes_ >= problem_.max_passes) break;
      if (!(estimate.worst < std::min(last_worst, estimate.scale) / 100))
        precision_ = Precision::in_double;
      last_worst = estimate.worst;
      estimate = iterate(std::move(estimate.residuals), last_worst);
    }
    return {{estimate.pairs.values.head(problem_.wanted),
             estimate.pairs.vectors.leftCols(problem_.wanted)},
            passes_,
            share_of(estimate),
            is_converged(estimate)};
  }

 private:
  static double share_of(const RitzEstimate& estimate) {
    return estimate.scale > 0 ? estimate.worst / estimate.scale : 0;
  }

  [[nodiscard]] double goal(const RitzEstimate& estimate) const {
    return std::max(problem_.tolerance * estimate.scale, problem_.noise);
  }

  [[nodiscard]] bool is_converged(const RitzEstimate& estimate) const {
    return estimate.worst <= goal(estimate);
  }

  /// Whether passes in float can do no more, after they began at a residual of `start`.
  [[nodiscard]] bool exhausts_float(const RitzEstimate& estimate, double start) const {
    constexpr double margin = 8;
    const double floor =
        margin * (problem_.float_noise + std::numeric_limits<float>::epsilon() * estimate.scale);
    // The corrections are about as large as the residuals over the gaps, which are taken as 1%.
    const double correction = std::min(1.0, 100 * start / estimate.scale);
    return estimate.worst <= std::max(goal(estimate) / 2, floor * correction);
  }

  EigenMatrix extend(EigenMatrix directions, Precision precision) {
    return space_.extend(std::move(directions), [&](const RowMajorMatrix& vectors) {
      ++passes_;
      return problem_.times(vectors, precision);
    });
  }

  RitzEstimate iterate(EigenMatrix directions, double start) {
    // Float is also left when it stops making progress, in case that its noise was underrated.
    constexpr int most_idle_examinations = 8;
    double least = HUGE_VAL;
    int idle = 0;
    for (int unexamined = 1;; ++unexamined) {
      directions = extend(std::move(directions), precision_);
      const bool is_stuck = directions.cols() == 0;
      const bool is_last = passes_ >= problem_.max_passes || (is_stuck && unexamined == 1);
      if (!is_last && !is_stuck && !is_full() &&
          unexamined * problem_.pass_cost < cost_to_examine())
        continue;
      unexamined = 0;
      RitzEstimate estimate = examine();
      if (is_last) return estimate;
      if (precision_ == Precision::in_double) {
        if (is_converged(estimate)) return estimate;
      } else {
        idle = estimate.worst < least ? 0 : idle + 1;
        least = std::min(least, estimate.worst);
        if (exhausts_float(estimate, start) || idle == most_idle_examinations) return estimate;
      }
      // These add the same to the span as the last images would, but are known more accurately.
      directions = std::move(estimate.residuals);
    }
  }

  [[nodiscard]] bool is_full() const {
    return space_.room() < problem_.width && problem_.capacity < problem_.size;
  }

  /// Several times the cost of examine(), so that most of the time goes to the passes.
  [[nodiscard]] double cost_to_examine() const {
    const auto used = static_cast<double>(space_.used());
    return 4 * used * (used * (used + 2000) + 2.0 * problem_.size * problem_.width);
  }

  RitzEstimate examine() {
    Eigenpairs ritz = space_.ritz_pairs(space_.used());
    const Eigen::Index known = std::min(problem_.width, space_.used());
    RitzEstimate estimate;
    estimate.scale = scale_ = std::max(scale_, ritz.values.cwiseAbs().maxCoeff());
    if (is_full()) {
      ritz.values.conservativeResize(problem_.capacity / 2);
      space_.restart(ritz);
    }
    estimate.pairs = {ritz.values.head(known), space_.vectors(ritz, known)};
    estimate.residuals = space_.images(ritz, known);
    estimate.residuals -= estimate.pairs.vectors * estimate.pairs.values.asDiagonal();
    for (Eigen::Index k = 0; k < problem_.wanted; ++k)
      estimate.worst = std::max(estimate.worst, estimate.residuals.col(k).stableNorm());
    runtime_.report_steps(passes_ - std::exchange(reported_passes_, passes_), share_of(estimate));
    return estimate;
  }

  const EigenProblem& problem_;
  const Runtime& runtime_;
  Subspace space_;
  Precision precision_;
  double scale_ = 0;
  std::int64_t passes_ = 0;
  std::int64_t reported_passes_ = 0;
};

}  // namespace

EigenSolution leading_eigenpairs(const EigenProblem& problem, const Runtime& runtime) {
  return Lanczos(problem, runtime).solve();
}

}  // namespace gramian

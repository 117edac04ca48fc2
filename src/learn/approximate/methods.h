#ifndef GRAMIAN_LEARN_APPROXIMATE_METHODS_H
#define GRAMIAN_LEARN_APPROXIMATE_METHODS_H

#include <cstdint>
#include <memory>
#include <vector>

#include "learn/approximate/low_rank_solver.h"

namespace gramian {

/// What the two methods share during one fit. They refer to it, so it must outlive them.
struct ApproximateRun {
  ApproximateProblem problem;
  RowSummary summary;
  RowSource& source;
  const Runtime& runtime;

  [[nodiscard]] Dataset sample(double rows, double least_per_class = 0) const {
    return source.collect(problem, {summary.sample(rows, least_per_class)});
  }
};

struct FittedFunctions {
  Expansion functions;
  std::int64_t iterations = 0;
  std::vector<Warning> warnings = {};
};

/// Overlapping cells, each solved exactly.
class CellMethod {
 public:
  [[nodiscard]] static std::size_t usual_rows(const ApproximateProblem& problem);

  /// `rows_per_cell` may be 0, for the default. Requires that the run's problem still has its ν.
  CellMethod(const ApproximateRun& run, std::size_t rows_per_cell);

  [[nodiscard]] const CellLayout& layout() const { return job_.selection.layout; }

  /// Trains on the rows that the filter takes.
  [[nodiscard]] FittedFunctions fit(const RowFilter& filter) const;
  /// The same, but all functions are zero outside the rising `cells`.
  [[nodiscard]] FittedFunctions fit(const RowFilter& filter, std::vector<Index> cells) const;

 private:
  const ApproximateRun& run_;
  ApproximateProblem problem_;  ///< With a C or an ε that suits a cell, in place of ν.
  CellJob job_;
};

/// One model on landmarks, with a smooth loss.
class LowRankMethod {
 public:
  [[nodiscard]] static std::size_t usual_rank(const RowSummary& summary);

  /// Chooses at most `rank` landmarks.
  LowRankMethod(const ApproximateRun& run, std::size_t rank);

  /// False if the kernel gave no landmark. All else requires true.
  [[nodiscard]] bool is_possible() const { return solver_ != nullptr; }
  /// Whether the landmarks miss most of the kernel, or any of a linear one.
  [[nodiscard]] bool is_too_coarse() const;

  /// Trains roughly, on a sample that takes no draw of `most_share` or more.
  Expansion fit_to_sample(double most_share);
  /// Trains on the rows that the filter takes, from where the last call ended.
  FittedFunctions fit(const RowFilter& filter);

 private:
  const ApproximateRun& run_;
  std::unique_ptr<LowRankSolver> solver_;
  bool has_started_ = false;
};

}  // namespace gramian

#endif

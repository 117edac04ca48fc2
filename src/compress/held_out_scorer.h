#ifndef GRAMIAN_COMPRESS_HELD_OUT_SCORER_H
#define GRAMIAN_COMPRESS_HELD_OUT_SCORER_H

#include <span>
#include <string>
#include <vector>

#include "compress/compression.h"

namespace gramian {

/// Scores machines on a job's held-out rows: against the truth if there is one, and otherwise
/// against the answers of the original.
class HeldOutScorer {
 public:
  /// The job and the context must outlive this. Throws InputError if the rows do not suit the
  /// original, or the truth does not suit the rows.
  HeldOutScorer(const CompressionJob& job, std::span<const Index> ids, const Predictor& original,
                const Context& context);

  [[nodiscard]] const Rows& rows() const { return rows_; }
  /// As Compression::metric.
  [[nodiscard]] std::string metric() const;
  [[nodiscard]] double original_score() const { return compare(wanted(), original_); }
  [[nodiscard]] double score(const Predictor& machine) const {
    return compare(wanted(), answers(machine));
  }
  [[nodiscard]] double agreement(const Predictor& machine) const {
    return compare(original_, answers(machine));
  }
  /// Measures the machine's size and speed, and adds the score.
  [[nodiscard]] ModelFigures figures(const Predictor& machine, double score) const;

 private:
  [[nodiscard]] bool is_for_numbers() const;
  [[nodiscard]] const std::vector<double>& wanted() const {
    return truth_.empty() ? original_ : truth_;
  }
  [[nodiscard]] std::vector<double> answers(const Predictor& machine) const;
  [[nodiscard]] double compare(const std::vector<double>& wanted,
                               const std::vector<double>& found) const;

  const CompressionJob& job_;
  const Context& context_;
  Rows rows_;
  std::vector<double> original_;  ///< The original's answers.
  std::size_t answers_per_row_;
  std::vector<double> weights_;
  std::vector<double> truth_;
};

}  // namespace gramian

#endif

#ifndef GRAMIAN_TABLE_FIT_PART_TRAINER_H
#define GRAMIAN_TABLE_FIT_PART_TRAINER_H

#include <cstddef>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "table/fit/encoded_problem.h"
#include "table/fit/fit_plan.h"

namespace gramian {

/// With times, only the latest periods calibrate a model. Earlier ones have too little before them.
constexpr std::size_t most_periods_to_calibrate = 2;

/// More held-out rows would add little to a score or a calibration, and the model stores them.
constexpr std::size_t most_held_out_rows = 50000;

/// For each row of the table, with the classes weighted as the request asks. They have a mean of 1
/// over the plan's rows, as the plan's own weights do. Empty if every row counts once.
std::vector<double> training_weights(const DetailedPlan& plan);

/// What a machine is to learn for these rows, in the target's units.
std::vector<double> training_targets(const DetailedPlan& plan, std::span<const Index> rows);

/// Some of the table's rows, with all that is learnt from them before any machine.
struct Prepared {
  Encoder encoder;
  /// A large part leaves its encoded rows out, to save memory. PartTrainer::encoded() gives them.
  EncodedProblem problem;
  TargetScale target = {};
  SearchSpace space = {};  ///< In the terms of the features and the scaled target.
  /// The plan's place of each of the problem's classes. Groups or times can leave some out.
  std::vector<double> classes = {};
  std::vector<Index> rows = {};
};

/// Learns from any part of a planned table as if there were no other rows. All rows here are rising
/// row numbers of the table.
class PartTrainer {
 public:
  /// The table and the plan must outlive this. Adds a warning if copies of rows cannot be kept
  /// together.
  PartTrainer(const Table& table, const DetailedPlan& plan, std::vector<Warning>& warnings,
              const Context& context);

  [[nodiscard]] const DetailedPlan& plan() const { return plan_; }
  [[nodiscard]] const Prepared& whole() const { return whole_; }
  /// How many rows repeat an earlier one. Without groups or times, they stay with it in every
  /// split.
  [[nodiscard]] std::size_t copies() const { return copies_; }
  /// How much the rows count in training and in choices, with the classes weighted as was
  /// asked for. Empty if they all count once.
  [[nodiscard]] std::vector<double> weights(std::span<const Index> rows) const;
  [[nodiscard]] RowLinks links(std::span<const Index> rows) const { return links_.select(rows); }
  /// As RowLinks::blocks(), for a standard error.
  [[nodiscard]] std::vector<Index> blocks(std::span<const Index> rows) const;

  /// As RowLinks::splits(). Only rows that have a target are tested.
  [[nodiscard]] std::vector<Split> splits(std::span<const Index> rows, std::size_t count) const;
  /// About `most` random rows, with some of every class.
  [[nodiscard]] std::vector<Index> sample(std::span<const Index> rows, std::size_t most) const;

  /// Nothing if these rows have only one class, or no column that varies.
  [[nodiscard]] std::optional<Prepared> prepare(std::span<const Index> rows) const;

  /// The part's problem with its encoded rows, or with about `most` random ones of them.
  [[nodiscard]] EncodedProblem encoded(
      const Prepared& part, std::size_t most = std::numeric_limits<std::size_t>::max()) const;

  /// With epsilon in the target's units, so that the choice carries over to other rows.
  [[nodiscard]] Choice tune(const Prepared& part, bool briefly, Deadline deadline,
                            const Context& context, Approximation approximation = {}) const;
  [[nodiscard]] TableModelData train(const Prepared& part, const Trial& chosen,
                                     const Context& context,
                                     Approximation approximation = {}) const;
  /// At the deadline, the kernel is taken as far as it has been learnt.
  [[nodiscard]] TableModelData train_learned(const Prepared& part, Deadline deadline,
                                             const Context& context,
                                             Approximation approximation = {}) const;

  [[nodiscard]] Rows encode(const Encoder& encoder, std::span<const Index> rows) const;
  /// In the terms of the plan's classes, of which the model may lack some.
  [[nodiscard]] TablePredictions predict(const TableModelData& model, std::span<const Index> rows,
                                         const Context& context) const;

 private:
  [[nodiscard]] std::vector<std::vector<Index>> by_class(std::span<const Index> rows) const;
  /// Rising places among the rows, as sample() takes them.
  [[nodiscard]] std::vector<Index> sample_places(std::span<const Index> rows,
                                                 std::size_t most) const;
  [[nodiscard]] Encoder encoder_for(std::span<const Index> rows) const;
  [[nodiscard]] Prepared encode_part(std::span<const Index> rows) const;
  [[nodiscard]] TableModelData model_of(const Prepared& part, Encoder encoder, Predictor machine,
                                        NamedValues<double> parameters, TargetScale target) const;

  const Table& table_;
  const DetailedPlan& plan_;
  Context encoding_context_;  ///< The threads and the stop request of the fit.
  std::vector<double> weights_;
  RowLinks links_;
  Prepared whole_;
  std::size_t copies_ = 0;
};

/// Adds the rows of `more` below those of `all`.
void append(const TablePredictions& more, TablePredictions& all);

}  // namespace gramian

#endif

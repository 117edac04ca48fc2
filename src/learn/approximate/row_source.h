#ifndef GRAMIAN_LEARN_APPROXIMATE_ROW_SOURCE_H
#define GRAMIAN_LEARN_APPROXIMATE_ROW_SOURCE_H

#include "learn/approximate/cell_fit.h"
#include "learn/approximate/landmarks.h"
#include "learn/approximate/loss_pass.h"

namespace gramian {

/// All that an approximate fit asks of its rows. No answer grows with the rows as the data does, so
/// the rows may be on other machines. Each call after the first has a problem with its classes.
class RowSource {
 public:
  virtual ~RowSource() = default;

  virtual RowSummary summarise(const ApproximateProblem& problem) = 0;
  /// As rows_within_cells().
  virtual Dataset collect(const ApproximateProblem& problem, const CellSelection& selection) = 0;
  virtual LossSums pass(const ApproximateProblem& problem, const LossPass& pass) = 0;
  virtual CellFits fit_cells(const ApproximateProblem& problem, const CellJob& job) = 0;

  /// As feature_square(). It needs none of the source's rows, but other machines may share the
  /// work.
  virtual EigenMatrix square(const ApproximateProblem& problem, const Landmarks& landmarks,
                             const Dataset& rows, bool in_double, const Runtime& runtime) {
    return feature_square(landmarks, problem.options.kernel, rows, in_double, runtime);
  }
};

/// Rows in this process's memory.
class LocalRows final : public RowSource {
 public:
  /// The arguments must outlive this.
  LocalRows(const Dataset& data, const Runtime& runtime) : data_(data), runtime_(runtime) {}

  RowSummary summarise(const ApproximateProblem& problem) override {
    return DataPart(problem, data_).summarise();
  }
  Dataset collect(const ApproximateProblem& problem, const CellSelection& selection) override {
    return rows_within_cells({problem, data_}, selection, runtime_);
  }
  LossSums pass(const ApproximateProblem& problem, const LossPass& pass) override {
    return sum_losses({problem, data_}, pass, runtime_);
  }
  CellFits fit_cells(const ApproximateProblem& problem, const CellJob& job) override {
    const DataPart part(problem, data_);
    const auto by_cell = training_rows_by_cell(part, job.selection, runtime_);
    const auto rows_of = [&](std::size_t cell) {
      return part.copy(by_cell[cell], job.selection.filter);
    };
    return fit_each_cell(problem, job, by_cell.size(), rows_of, runtime_);
  }

 private:
  const Dataset& data_;
  const Runtime& runtime_;
};

}  // namespace gramian

#endif

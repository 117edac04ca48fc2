#include "learn/approximate/methods.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "data/row_storage.h"
#include "gram/gram.h"
#include "kernel/linearity.h"
#include "learn/approximate/equivalent_cost.h"
#include "learn/approximate/validation.h"
#include "model/cell_sums.h"
#include "model/combinations.h"

namespace gramian {
namespace {

/// Larger cells of a support vector machine take longer and gain little. The other machines work
/// on a cell's whole Gram matrix, so theirs are smaller.
constexpr std::size_t rows_per_svm_cell = 4000;
constexpr std::size_t rows_per_dense_cell = 2000;
/// The cells are laid out on a sample of so many rows for each, or of the least number.
constexpr double layout_rows_per_cell = 96;
constexpr double fewest_layout_rows = 32768;
constexpr double guide_rows = 8000;

constexpr double landmarks_per_root_of_rows = 4;
constexpr double fewest_usual_landmarks = 512;
constexpr double most_usual_landmarks = 2048;
/// The landmarks are chosen from a pool that is larger by this factor.
constexpr double pool_rows_per_landmark = 2;
constexpr double pool_rows_per_class = 16;
/// Low rank needs many steps where the classes are far apart and C is large. Cells suit such data,
/// so a trial is cut short.
constexpr std::int64_t most_trial_steps = 30;
constexpr double most_share_missed = 0.75;
/// Landmarks that span the features miss only the rounding of a linear kernel.
constexpr double most_linear_share_missed = 1e-6;
/// The boundary of one class is placed on a sample that has about so many rows outside it.
constexpr double outliers_to_place_boundary = 2000;
constexpr double most_rows_to_place_boundary = 500000;

/// Not if the fit has turned cells down by itself, or if they would bend a linear model.
bool may_advise_cells(const Options& options) {
  return options.approximate.method != ApproximateMethod::automatic &&
         !gives_linear_models(options.kernel);
}

/// `steps` are those on all the rows. A step is not always one of the user's iterations, so a limit
/// on those is named as it was given.
Warning stopped_short_warning(const Options& options, std::int64_t steps, std::int64_t limit) {
  const std::string when =
      steps >= limit && options.max_iterations >= 0
          ? fmt::format("at its limit on iterations, which is {}", options.max_iterations)
          : fmt::format("after {} steps on all the rows", steps);
  return {
      Warning::Kind::convergence,
      fmt::format("the low-rank fit stopped short of its tolerance {}; scale the features{}", when,
                  may_advise_cells(options) ? ", regularise more strongly, or use cells"
                                            : ", or regularise more strongly")};
}

Warning coarse_landmarks_warning(const Options& options, const Landmarks& landmarks) {
  const double percent = 100 * std::min(landmarks.share_missed, 1.0);
  if (gives_linear_models(options.kernel)) {
    return {Warning::Kind::data,
            fmt::format("{} landmarks do not span the features, and miss {:.3g}% of the linear "
                        "kernel, so the model may be far from the exact one; for wide rows use "
                        "LinearSVC, LinearSVR or the exact fit",
                        landmarks.size(), percent)};
  }
  return {Warning::Kind::data,
          fmt::format("the kernel is too narrow for {} landmarks, which miss {:.0f}% of it, so the "
                      "model may be far from the exact one; {}",
                      landmarks.size(), percent,
                      may_advise_cells(options)
                          ? "cells suit narrow kernels"
                          : "cells did no better, so try a wider kernel or more landmarks")};
}

}  // namespace

std::size_t CellMethod::usual_rows(const ApproximateProblem& problem) {
  return problem.machine == MachineKind::svm ? rows_per_svm_cell : rows_per_dense_cell;
}

CellMethod::CellMethod(const ApproximateRun& run, std::size_t rows_per_cell)
    : run_(run), problem_(run.problem) {
  if (rows_per_cell == 0) rows_per_cell = usual_rows(run.problem);
  const double cells = run.summary.rows() / static_cast<double>(rows_per_cell);
  if (cells <= 1) return;
  const Rows sample = run.sample(std::max(fewest_layout_rows, layout_rows_per_cell * cells)).rows;
  job_.selection.layout = lay_out_cells(sample, static_cast<double>(sample.size()) / cells,
                                        run.problem.options.kernel, run.runtime);
  if (layout().tree.cells() == 1) return;
  problem_ = without_nu(problem_, static_cast<double>(rows_per_cell), run.summary, run.source,
                        run.runtime);
  if (problem_.is_one_class()) {
    job_.guide =
        fit_to_sample(run.problem, run.summary, guide_rows, run.source, run.runtime).expansion();
  }
}

FittedFunctions CellMethod::fit(const RowFilter& filter) const {
  return fit(filter, all_indices(layout().tree.cells()));
}

FittedFunctions CellMethod::fit(const RowFilter& filter, std::vector<Index> cells) const {
  CellJob job = job_;
  job.selection.filter = filter;
  job.selection.cells = std::move(cells);
  CellFits fits = run_.source.fit_cells(problem_, job);
  std::vector<double> offsets(run_.problem.model_functions());
  CellSums sums = {layout().tree, {}};
  sums.cells.assign(sums.tree.cells(), constant_functions(run_.problem.options.kernel,
                                                          fits.functions[0].centres(), offsets));
  for (std::size_t k = 0; k < fits.functions.size(); ++k) {
    sums.cells[job.selection.cells[k]] = fits.functions[k];
  }
  if (run_.problem.is_one_class()) offsets = {-1};
  if (sums.cells.size() > 1) {
    for (Warning& warning : fits.warnings) warning.message.insert(0, "in at least one cell, ");
  }
  FittedFunctions fitted = {join_cells(std::move(sums), std::move(offsets)), fits.iterations};
  fitted.warnings = std::move(fits.warnings);
  return fitted;
}

std::size_t LowRankMethod::usual_rank(const RowSummary& summary) {
  const double rank = std::clamp(landmarks_per_root_of_rows * std::sqrt(summary.rows()),
                                 fewest_usual_landmarks, most_usual_landmarks);
  return padded_width(static_cast<std::size_t>(rank));
}

LowRankMethod::LowRankMethod(const ApproximateRun& run, std::size_t rank) : run_(run) {
  const Rows pool =
      run.sample(pool_rows_per_landmark * static_cast<double>(rank), pool_rows_per_class).rows;
  Landmarks landmarks = choose_landmarks(pool, rank, run.problem.options.kernel, run.runtime);
  if (landmarks.size() == 0) return;
  solver_ = std::make_unique<LowRankSolver>(run.problem, run.summary, std::move(landmarks),
                                            run.source, run.runtime);
}

bool LowRankMethod::is_too_coarse() const {
  const bool is_linear = gives_linear_models(run_.problem.options.kernel);
  return solver_->landmarks().share_missed >
         (is_linear ? most_linear_share_missed : most_share_missed);
}

Expansion LowRankMethod::fit_to_sample(double most_share) {
  has_started_ = solver_->start(most_share, std::min(most_trial_steps, solver_->step_limit()));
  return solver_->functions();
}

FittedFunctions LowRankMethod::fit(const RowFilter& filter) {
  run_.runtime.add_problems(1);
  if (!std::exchange(has_started_, true)) solver_->start(1, solver_->step_limit());
  const std::int64_t earlier_steps = solver_->steps();
  const bool converged = solver_->solve(filter);
  FittedFunctions fitted = {solver_->functions(), solver_->steps()};
  if (run_.problem.is_one_class()) {
    // The rounded corner moves the boundary a little, so it is put back where it flags a share ν.
    const double nu = run_.problem.options.nu;
    const Dataset sample =
        run_.sample(std::min(outliers_to_place_boundary / nu, most_rows_to_place_boundary));
    const double shift = -value_at_share(fitted.functions, sample, nu, run_.runtime.context());
    fitted.functions = shift_functions(fitted.functions, {&shift, 1});
  }
  const Options& options = run_.problem.options;
  if (!converged) {
    fitted.warnings.push_back(
        stopped_short_warning(options, solver_->steps() - earlier_steps, solver_->step_limit()));
  }
  if (is_too_coarse())
    fitted.warnings.push_back(coarse_landmarks_warning(options, solver_->landmarks()));
  run_.runtime.finish_problem();
  return fitted;
}

}  // namespace gramian

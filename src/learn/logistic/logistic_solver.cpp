#include "learn/logistic/logistic_solver.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "gramian/error.h"
#include "learn/subset_gram.h"
#include "model/evaluator.h"

namespace gramian {
namespace {

/// Up to this size the matrix is in double, and the preconditioner has its full rank.
constexpr std::size_t most_rows_for_full_rank = 128;
constexpr std::size_t least_first_rank = 64;
constexpr std::size_t most_functions_singly = 4;
constexpr std::int64_t most_passes_per_step = 300;
/// Entries that cost more multiply-adds than this are kept in double too, for the last pass.
constexpr double least_cost_to_keep_doubles = 400;
/// Float is given up once its errors are this share of the Hessian's least eigenvalue, which is 1.
constexpr double greatest_float_share = 0.1;
/// The gap is seldom within the tolerance after a step that gained more than this many times that.
constexpr double gain_to_check_gap = 30;
/// A step that gains less than this share of the objective leaves the curvatures much as they were.
constexpr double gain_to_renew_curvatures = 1e-2;
/// A gain under this share of the objective may be nothing but rounding.
constexpr double gain_of_rounding = 1e-14;

}  // namespace

LogisticSolver::LogisticSolver(const Gram& gram, LogisticTargets targets, std::size_t budget,
                               const Runtime& runtime)
    : source_(gram),
      targets_(std::move(targets)),
      budget_(budget),
      runtime_(runtime),
      gram_(subset_gram(gram, targets_.rows)),
      matrix_(*gram_, 0, runtime) {
  for (const double entry : gram_->diagonal()) trace_ += std::abs(entry);
  const bool suits_float = gram_->size() > most_rows_for_full_rank && matrix_.saves_time_in_float();
  use_precision(suits_float ? Precision::in_float : Precision::in_double);

  // The start is the best constant.
  Eigen::RowVectorXd totals = Eigen::RowVectorXd::Zero(targets_.classes.size());
  for (std::size_t k = 0; k < gram_->size(); ++k)
    totals[targets_.class_of[k]] += targets_.weights[k];
  const Eigen::RowVectorXd logs = totals.array().log();
  solution_.intercepts =
      logs.tail(targets_.functions()).array() - (logs.size() == 2 ? logs[0] : logs.mean());
  solution_.coefficients.setZero(gram_->size(), targets_.functions());
  solution_.sums = solution_.coefficients;
}

LogisticReport LogisticSolver::solve(double c, const LogisticLimits& limits) {
  if (std::isinf(c)) throw InputError("C must be finite for logistic regression");
  report_ = {};
  PassMeter meter(runtime_.time_estimate(), limits.tolerance);
  meter_ = &meter;
  LogisticLoss loss = present_loss(c);
  if (!std::isfinite(objective(loss)))
    throw InputError("overflow: C times the sum of the weights does not fit a double");
  double gain = HUGE_VAL;
  double last_estimate = HUGE_VAL;
  double last_gap = HUGE_VAL;
  for (;;) {
    gain = take_step(loss, gain > gain_to_renew_curvatures);
    gain /= objective(loss);
    meter.note_error(gain);
    ++report_.steps;
    const double intercept_gap = fit_intercepts(loss);
    const bool is_last = report_.steps >= limits.max_steps;
    if (!is_last && gain > std::max(gain_to_check_gap * limits.tolerance, gain_of_rounding))
      continue;

    report_.gap = (estimated_gap(loss) + intercept_gap) / objective(loss);
    const bool is_stuck =
        !(gain > 0) || (gain <= gain_of_rounding && !(report_.gap < last_estimate / 2));
    last_estimate = report_.gap;
    const bool seems_done = report_.gap <= limits.tolerance;
    if (seems_done && limits.rigour == Rigour::estimated) break;
    if (!seems_done && !is_stuck && !is_last) continue;

    const double gap = gap_in_double(loss);
    report_.gap = (gap + intercept_gap) / objective(loss);
    if (report_.gap <= limits.tolerance || is_last) break;
    // The sums had drifted. Steps from the fresh ones mend that, for as long as the gap falls.
    if (is_stuck || !(report_.gap < last_gap / 2)) {
      if (precision_ == Precision::in_double) break;
      use_precision(Precision::in_double);
    }
    last_gap = report_.gap;
    last_estimate = HUGE_VAL;
  }
  if (is_indefinite_ || std::isnan(report_.gap)) report_.gap = HUGE_VAL;
  runtime_.report_steps(0, report_.gap);
  if (report_.gap > limits.tolerance) report_.warnings.push_back(shortfall(limits));
  return report_;
}

Warning LogisticSolver::shortfall(const LogisticLimits& limits) const {
  if (is_indefinite_) {
    return {Warning::Kind::convergence,
            "the kernel is not positive semi-definite on these rows, so logistic regression has no "
            "optimum, and the model is only where its steps stopped; use another kernel"};
  }
  return {Warning::Kind::convergence,
          fmt::format("logistic regression stopped after {} steps at a duality gap of {:.3g}, "
                      "short of the tolerance {:g}; {}",
                      report_.steps, report_.gap, limits.tolerance,
                      report_.steps >= limits.max_steps
                          ? "lower C or raise the limit on iterations"
                          : "double precision cannot resolve more, so lower C or scale the "
                            "features")};
}

Matrix LogisticSolver::scores(std::span<const Index> rows) const {
  return expansion_values(source_, targets_.rows, solution_.coefficients,
                          std::span(solution_.intercepts.data(), targets_.functions()), rows,
                          runtime_);
}

LogisticModel LogisticSolver::model(const Kernel& kernel, const Rows& rows) const {
  return {Expansion(kernel, rows_to_keep(kernel, rows, targets_.rows),
                    to_matrix(solution_.coefficients),
                    std::vector(solution_.intercepts.begin(), solution_.intercepts.end())),
          targets_.classes, report_.steps, report_.gap, report_.warnings};
}

LogisticLoss LogisticSolver::present_loss(double c) const {
  return {targets_, c, solution_.sums.rowwise() + solution_.intercepts, runtime_};
}

double LogisticSolver::objective(const LogisticLoss& loss) const {
  return std::max(entrywise_dot(solution_.coefficients, solution_.sums), 0.0) / 2 + loss.value();
}

double LogisticSolver::fit_intercepts(LogisticLoss& loss) {
  constexpr int most_steps = 20;
  constexpr double negligible = 1e-24;
  for (int steps = 0;; ++steps) {
    const Eigen::RowVectorXd step = loss.intercept_step();
    const double left = std::abs(step.dot(loss.pulls().colwise().sum()));
    if (left <= negligible * loss.value() || steps == most_steps) return left;
    const double length = descend_along({step.replicate(loss.scores().rows(), 1)}, loss).length;
    if (length == 0) return left;
    solution_.intercepts += length * step;
  }
}

double LogisticSolver::take_step(LogisticLoss& loss, bool renews_curvatures) {
  const RowMajorMatrix curvatures = loss.hessian_diagonal();
  const double typical = std::sqrt(curvatures.cwiseAbs2().colwise().mean().maxCoeff());
  if (precision_ == Precision::in_float && typical * matrix_.float_error() > greatest_float_share)
    use_precision(Precision::in_double);
  choose_rank();
  if (!preconditioner_) {
    preconditioner_.emplace(matrix_, asked_rank_, runtime_);
    renews_curvatures = true;
  }
  if (renews_curvatures) preconditioner_->set_curvatures(curvatures, precision_);

  const Direction direction = newton_direction(loss);
  // The slope avoids the solution's own sums, whose drift would hide a small one.
  const ScoreLine line = {direction.sums.rowwise() + direction.intercepts,
                          entrywise_dot(solution_.coefficients, direction.sums),
                          std::max(entrywise_dot(direction.coefficients, direction.sums), 0.0)};
  const LineStep step = descend_along(line, loss);
  if (step.length == 0) return 0;
  solution_.coefficients += step.length * direction.coefficients;
  solution_.intercepts += step.length * direction.intercepts;
  solution_.sums += step.length * direction.sums;
  return step.gain;
}

// Conjugate gradients among functions, whose inner product is aᵀ K b for coefficients a and b. So
// the steps never divide by a curvature, and they lead downhill however early they are stopped.
LogisticSolver::Direction LogisticSolver::newton_direction(const LogisticLoss& loss) {
  LogisticFunctions residual = {loss.pulls() - solution_.coefficients,
                                loss.pulls().colwise().sum()};
  const RowMajorMatrix zero = RowMajorMatrix::Zero(gram_->size(), targets_.functions());
  Direction total = {{zero, zero.row(0)}, zero};
  Direction next = total;
  double last_energy = HUGE_VAL;
  double goal = 0;
  for (last_passes_ = 1; last_passes_ <= most_passes_per_step; ++last_passes_) {
    const LogisticFunctions guess = (*preconditioner_)(residual);
    const RowMajorMatrix sums = times(guess.coefficients, precision_);
    const double energy =
        entrywise_dot(residual.coefficients, sums) + residual.intercepts.dot(guess.intercepts);
    // The closer the optimum is, the better Newton's model is, and the more exactly it is solved.
    if (last_passes_ == 1)
      goal = energy * std::clamp(std::sqrt(energy / objective(loss)), 1e-3, 0.1);
    const double carried = energy / std::exchange(last_energy, energy);
    next.coefficients = guess.coefficients + carried * next.coefficients;
    next.intercepts = guess.intercepts + carried * next.intercepts;
    next.sums = sums + carried * next.sums;

    const RowMajorMatrix change = next.sums.rowwise() + next.intercepts;
    const RowMajorMatrix bent = loss.hessian_times(change);
    const double length =
        energy / (entrywise_dot(next.coefficients, next.sums) + entrywise_dot(bent, change));
    if (!(energy > 0 && length > 0 && std::isfinite(length))) break;
    total.coefficients += length * next.coefficients;
    total.intercepts += length * next.intercepts;
    total.sums += length * next.sums;
    if (energy <= goal) break;
    residual.coefficients -= length * (next.coefficients + bent);
    residual.intercepts -= length * bent.colwise().sum();
  }
  return total;
}

// The pulls sum to zero once the intercepts are fitted, which makes them a feasible point of the
// dual. Its gap is half the squared norm of the function with coefficients `pulls - coefficients`.
double LogisticSolver::estimated_gap(const LogisticLoss& loss) {
  const RowMajorMatrix residual = loss.pulls() - solution_.coefficients;
  return std::abs(entrywise_dot(residual, times(residual, precision_))) / 2;
}

// The dual point stays that of the old sums, so that one pass is enough. The gap then grows by how
// far the loss at the fresh scores lies above its tangent at the old ones.
double LogisticSolver::gap_in_double(LogisticLoss& loss) {
  const Eigen::Index functions = solution_.intercepts.size();
  const RowMajorMatrix residual = loss.pulls() - solution_.coefficients;
  RowMajorMatrix both(residual.rows(), 2 * functions);
  both << solution_.coefficients, residual;
  both = times(both, Precision::in_double);
  solution_.sums = both.leftCols(functions);
  const LogisticLoss old =
      std::exchange(loss, loss.at(solution_.sums.rowwise() + solution_.intercepts));
  // The loss is convex, so the change of its gradient bounds that height. Unlike a difference of
  // two losses, the bound is not lost in rounding.
  const double height = entrywise_dot(old.pulls() - loss.pulls(), loss.scores() - old.scores());
  return std::abs(entrywise_dot(residual, both.rightCols(functions))) / 2 + std::abs(height);
}

bool LogisticSolver::multiplies_singly() const {
  return precision_ == Precision::in_float && matrix_.keeps_floats() && targets_.functions() > 1 &&
         targets_.functions() <= most_functions_singly;
}

RowMajorMatrix LogisticSolver::times(const RowMajorMatrix& vectors, Precision precision) {
  runtime_.check_stop();
  const WorkPart pass = meter_->begin_pass();
  RowMajorMatrix product(vectors.rows(), vectors.cols());
  if (precision == Precision::in_float && multiplies_singly()) {
    // The functions of a softmax sum to zero, so the last needs no pass.
    const Eigen::Index last = vectors.cols() - 1;
    for (Eigen::Index f = 0; f < last; ++f)
      product.col(f) = matrix_.times(vectors.col(f), precision);
    product.col(last) = -product.leftCols(last).rowwise().sum();
  } else {
    product = matrix_.times(vectors, precision);
  }
  ++report_.passes;
  runtime_.report_steps(1, report_.gap > 0 ? report_.gap : 1);
  // A squared norm this far below zero is no rounding error, even of a matrix given in float.
  const double doubt =
      1e-6 * trace_ + (precision == Precision::in_float ? matrix_.float_error() : 0);
  if (entrywise_dot(vectors, product) < -doubt * vectors.squaredNorm()) is_indefinite_ = true;
  return product;
}

void LogisticSolver::use_precision(Precision precision) {
  precision_ = precision;
  const std::size_t doubles = SymmetricMatrix<double>::bytes(gram_->size());
  const std::size_t floats = SymmetricMatrix<float>::bytes(gram_->size());
  const std::size_t room = budget_ - budget_ / 8;
  const GramTraits& traits = gram_->traits();
  std::size_t kept = precision == Precision::in_float ? floats : doubles;
  if (precision == Precision::in_float && doubles + floats <= room &&
      (traits.calls_function || traits.entry_cost > least_cost_to_keep_doubles)) {
    kept += doubles;
  }
  matrix_.set_allowance(kept <= room ? kept : 0);
  spare_bytes_ = matrix_.keeps_doubles() || matrix_.keeps_floats() ? budget_ - kept : room;
}

// A step costs some passes, and a small Hessian for each function. Twice the rank saves about a
// third of the passes. The rank starts low, as suits a small C, and is doubled whenever that pays.
void LogisticSolver::choose_rank() {
  const std::size_t size = gram_->size();
  const std::size_t functions = targets_.functions();
  const double pass_cost =
      multiplies_singly() ? static_cast<double>(functions - 1) * matrix_.pass_cost(1, precision_)
                          : matrix_.pass_cost(functions, precision_);
  std::size_t rank = asked_rank_;
  if (!preconditioner_) {
    const double affordable = std::sqrt(2 * pass_cost / static_cast<double>(functions * size));
    rank = size <= most_rows_for_full_rank
               ? size
               : std::max(least_first_rank, static_cast<std::size_t>(affordable));
  } else if (preconditioner_->rank() == asked_rank_ &&
             static_cast<double>(last_passes_) * pass_cost >
                 static_cast<double>(4 * (functions + 1) * size * rank * rank)) {
    rank *= 2;
  }
  rank = std::min(rank, size);
  const auto fits = [&](std::size_t tried) {
    return LogisticPreconditioner::bytes(size, functions, tried) <= spare_bytes_;
  };
  if (preconditioner_ && !fits(rank) && fits(asked_rank_)) return;
  while (rank > 1 && !fits(rank)) rank -= divide_up(rank, 16);
  if (std::exchange(asked_rank_, rank) != rank) preconditioner_.reset();
}

}  // namespace gramian

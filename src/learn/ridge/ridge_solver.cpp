#include "learn/ridge/ridge_solver.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <type_traits>
#include <utility>

#include "linalg/product.h"
#include "linalg/symmetric_eigen.h"

namespace gramian {
namespace {

/// Up to this size a factorisation in double takes so little time that it is always used.
constexpr std::size_t most_rows_for_cholesky = 2048;
/// Iteration is not tried where a factorisation costs fewer passes in double than this.
constexpr double least_worthwhile_passes = 12;
/// However cheap its passes are, iteration makes way for a factorisation before it meets the usual
/// limit on passes.
constexpr double most_worthwhile_passes = 800;
/// About so many passes refine the solution of a factor in float.
constexpr double refining_passes = 4;
constexpr std::size_t greatest_low_rank = 1024;
/// The most that symmetric_eigenpairs() holds, in square matrices, rounded up.
constexpr std::size_t squares_for_eigenpairs = 4;

constexpr double double_epsilon = std::numeric_limits<double>::epsilon();
constexpr double float_epsilon = std::numeric_limits<float>::epsilon();

RowMajorMatrix least_squares(SymmetricMatrix<double> system, const RowMajorMatrix& sides,
                             const Runtime& runtime) {
  const std::size_t size = system.size();
  const Eigenpairs pairs = symmetric_eigenpairs(std::move(system), size, runtime);
  const double negligible =
      static_cast<double>(size) * double_epsilon * pairs.values.cwiseAbs().maxCoeff();
  RowMajorMatrix coordinates = RowMajorMatrix::Zero(sides.rows(), sides.cols());
  RowMajorMatrix solution = coordinates;
  add_product(view_of(coordinates), 1, view_of(pairs.vectors).transposed(), view_of(sides),
              runtime);
  for (Eigen::Index k = 0; k < pairs.values.size(); ++k)
    coordinates.row(k) *= std::abs(pairs.values[k]) > negligible ? 1 / pairs.values[k] : 0;
  add_product(view_of(solution), 1, view_of(pairs.vectors), view_of(coordinates), runtime);
  return solution;
}

RowMajorMatrix solved_by(const Cholesky<double>& factor, RowMajorMatrix sides,
                         const Runtime& runtime) {
  factor.solve(view_of(sides), runtime);
  return sides;
}

RowMajorMatrix solved_by(const Cholesky<float>& factor, const RowMajorMatrix& sides,
                         const Runtime& runtime) {
  ScaledFloats rounded(sides);
  factor.solve(view_of(rounded.values), runtime);
  return rounded.restore(rounded.values);
}

}  // namespace

RidgeSolver::RidgeSolver(const Gram& gram, Eigen::VectorXd scales, const RidgeOptions& options,
                         const Runtime& runtime, std::optional<std::size_t> budget)
    : options_(options),
      runtime_(runtime),
      budget_(budget),
      scales_(std::move(scales)),
      diagonal_(scales_.array().square() *
                Eigen::Map<const Eigen::ArrayXd>(gram.diagonal().data(), scales_.size()).abs()),
      size_(gram.size()),
      matrix_(gram, 0, runtime) {}

IterativeSolution RidgeSolver::solve(const RowMajorMatrix& sides, double alpha,
                                     std::vector<Warning>& warnings) {
  Task task = {sides, alpha, warnings};
  if (size_ <= most_rows_for_cholesky && has_room_for_squares(2)) return {solve_small(task)};
  IterativeSolution solution = solve_large(task);
  solution.passes = task.passes;
  if (solution.residual <= options_.tolerance) return solution;
  warnings.push_back(
      {Warning::Kind::convergence,
       fmt::format(
           "ridge regression stopped after {} passes at a residual of {:.3g}, short of "
           "the tolerance {:g}; {}",
           solution.passes, solution.residual, options_.tolerance,
           solution.passes >= options_.max_iterations
               ? "raise alpha or the limit on iterations"
               : "double precision cannot resolve more, so raise alpha or scale the features")});
  return solution;
}

RowMajorMatrix RidgeSolver::solve_small(const Task& task) {
  const double rounding =
      static_cast<double>(size_) * double_epsilon * (diagonal_.maxCoeff() + task.alpha);
  if (const auto factor =
          Cholesky<double>::of(matrix_.scaled<double>(scales_, task.alpha), rounding, runtime_)) {
    return solved_by(*factor, task.sides, runtime_);
  }
  return solve_least_squares(task);
}

RowMajorMatrix RidgeSolver::solve_least_squares(const Task& task) {
  low_rank_.reset();
  matrix_.set_allowance(0);
  task.warnings.push_back(
      {Warning::Kind::data, fmt::format("with alpha = {} the system is singular or indefinite, so "
                                        "its least-squares solution is used",
                                        task.alpha)});
  return least_squares(matrix_.scaled<double>(scales_, task.alpha), task.sides, runtime_);
}

// Each method is given up when the next one promises to be faster.
IterativeSolution RidgeSolver::solve_large(Task& task) {
  const auto is_done = [&](const IterativeSolution& solution) {
    return !solution.abandoned &&
           (solution.residual <= options_.tolerance || task.passes >= options_.max_iterations);
  };
  const double factor_cost =
      std::min(trusts_float_factor(task) ? cost_to_factorise<float>(task) : HUGE_VAL,
               has_room_for_factor<double>() ? cost_to_factorise<double>(task) : HUGE_VAL);
  IterativeSolution iterated = iterate_with_low_rank(task, factor_cost);
  if (is_done(iterated)) return iterated;
  if (trusts_float_factor(task)) {
    std::optional<IterativeSolution> solution = factorise_in_float(task);
    if (solution && is_done(*solution)) return std::move(*solution);
  }
  if (has_room_for_factor<double>()) {
    if (std::optional<IterativeSolution> solution = factorise_in_double(task))
      return std::move(*solution);
  }
  // The matrix is singular or indefinite, or has no factor that fits. Iteration may still solve it,
  // and its eigenpairs surely do.
  const bool eigenpairs_fit =
      has_room_for_factor<double>() && has_room_for_squares(squares_for_eigenpairs);
  if (iterated.abandoned) {
    const double eigenpairs_cost = 2 * std::pow(static_cast<double>(size_), 3);
    iterated = iterate_with_low_rank(task, eigenpairs_fit ? eigenpairs_cost : HUGE_VAL);
  }
  if (is_done(iterated) || !eigenpairs_fit) return iterated;
  return {solve_least_squares(task)};
}

IterativeSolution RidgeSolver::iterate_with_low_rank(Task& task, double worthwhile_cost) {
  const std::size_t bytes = budget();
  std::size_t rank = std::min(greatest_low_rank, size_ / 4);
  while (rank > 1 && LowRank::bytes(size_, rank) > bytes / 2) rank -= divide_up(rank, 16);
  matrix_.set_allowance(bytes - std::min(bytes, LowRank::bytes(size_, rank)));

  const double cost_in_double = matrix_.pass_cost(task.sides.cols(), Precision::in_double);
  if (worthwhile_cost < least_worthwhile_passes * cost_in_double) return {.abandoned = true};

  // Steps in float solve a slightly different system, so they gain only so many digits at a time.
  const double float_error = matrix_.float_error() * scales_.cwiseAbs2().maxCoeff();
  const double float_floor = std::max(float_error / task.alpha, 1e-4);
  const bool in_float = matrix_.saves_time_in_float() && float_floor < 0.03;
  double worthwhile_passes =
      worthwhile_cost /
      matrix_.pass_cost(task.sides.cols(), in_float ? Precision::in_float : Precision::in_double);
  if (std::isfinite(worthwhile_cost))
    worthwhile_passes = std::min(worthwhile_passes, most_worthwhile_passes);

  if (!low_rank_) {
    // The approximation costs about as much as a few passes, which are cheaper if the matrix is
    // kept. Once less than alpha is left out, the preconditioned matrix is within a factor 2 of I.
    const LowRank::Limits limits = {.usual_rank = matrix_.keeps_doubles() ? size_ / 12 : rank,
                                    .most_rank = rank,
                                    .enough = std::ranges::min(options_.alpha)};
    low_rank_.emplace(matrix_, scales_, limits, runtime_);
    left_out_ = low_rank_->left_out();
  }
  const LowRank::Preconditioner preconditioner(*low_rank_, task.alpha);
  return iterate(
      task, {.precondition = std::cref(preconditioner), .float_floor = in_float ? float_floor : 1},
      worthwhile_passes);
}

std::optional<IterativeSolution> RidgeSolver::factorise_in_float(Task& task) {
  const auto factor = factorise<float>(task.alpha, 0);
  if (!factor) return std::nullopt;
  const double cost_of_pass = 1.5 * matrix_.pass_cost(task.sides.cols(), Precision::in_double);
  const double worthwhile_cost =
      has_room_for_factor<double>() ? cost_to_factorise<double>(task) : HUGE_VAL;
  const auto precondition = [&](const RowMajorMatrix& v) {
    return solved_by(*factor, v, runtime_);
  };
  return iterate(task, {.precondition = precondition}, worthwhile_cost / cost_of_pass);
}

std::optional<IterativeSolution> RidgeSolver::factorise_in_double(Task& task) {
  const auto size = static_cast<double>(size_);
  // No true pivot is under alpha. One of a few roundings is what a repeated row leaves.
  const auto factor = factorise<double>(
      task.alpha, std::max(task.alpha / 2, 16 * double_epsilon * diagonal_.mean()));
  if (!factor) return std::nullopt;
  RowMajorMatrix vectors = solved_by(*factor, task.sides, runtime_);
  // However the roundings fall, this solution is exact for a matrix that is off by at most this
  // norm. That often proves the residual small enough, and saves the pass that would compute it.
  const double error = 2 * size * double_epsilon * (diagonal_.sum() + size * task.alpha);
  const Eigen::RowVectorXd bounds = error * column_norms(vectors);
  if ((bounds.array() <= options_.tolerance * column_norms(task.sides).array()).all())
    return IterativeSolution{std::move(vectors), 0, options_.tolerance};
  const auto precondition = [&](const RowMajorMatrix& v) {
    return solved_by(*factor, v, runtime_);
  };
  IterativeSolution solution =
      iterate(task, {.precondition = precondition}, 2 * refining_passes, vectors);
  // A residual above that of zero shows that the factor is nothing but rounding.
  if (!(solution.residual < 1)) return std::nullopt;
  return solution;
}

IterativeSolution RidgeSolver::iterate(Task& task, LinearSystem system, double worthwhile_passes,
                                       const RowMajorMatrix& start) {
  system.times = [&](const RowMajorMatrix& vectors, Precision precision) -> RowMajorMatrix {
    return scales_.asDiagonal() * matrix_.times(scales_.asDiagonal() * vectors, precision) +
           task.alpha * vectors;
  };
  const IterationLimits limits = {options_.tolerance, options_.max_iterations - task.passes,
                                  worthwhile_passes};
  IterativeSolution solution = conjugate_gradients(system, task.sides, limits, runtime_, start);
  task.passes += solution.passes;
  return solution;
}

bool RidgeSolver::has_room_for_squares(std::size_t count) const {
  if (!budget_) return squares_fit(count, size_, runtime_);
  return count * sizeof(double) * size_ <= *budget_ / size_;
}

bool RidgeSolver::trusts_float_factor(const Task& task) const {
  if (!has_room_for_factor<float>() || !matrix_.gram().traits().fits_float) return false;
  const double largest = diagonal_.maxCoeff() + task.alpha;
  if (!(largest > 1e-15 && largest < 1e15)) return false;
  // The least eigenvalue must lie above the rounding of the factor. It is at least alpha, and is
  // seldom under a small share of what the low rank leaves out.
  const double rounding = float_epsilon * std::sqrt(static_cast<double>(size_)) * diagonal_.mean();
  if (task.alpha + left_out_.value_or(0) / 1000 < 4 * rounding) return false;
  return !has_room_for_factor<double>() ||
         cost_to_factorise<float>(task) < cost_to_factorise<double>(task);
}

template <class T>
bool RidgeSolver::has_room_for_factor() const {
  // A device iterates faster than this process factorises.
  return matrix_.gram().traits().can_cache_rows() && SymmetricMatrix<T>::bytes(size_) <= budget();
}

template <class T>
double RidgeSolver::cost_to_factorise(const Task& task) const {
  const auto size = static_cast<double>(size_);
  const double solving = size * size * (static_cast<double>(task.sides.cols()) + 8);
  const double in_double = size * size * size / 6 + solving;
  if (std::is_same_v<T, double>) return in_double;
  return in_double / 2 + refining_passes * 1.5 * solving;
}

template <class T>
std::optional<Cholesky<T>> RidgeSolver::factorise(double alpha, double least_pivot) {
  const std::size_t room = budget() - SymmetricMatrix<T>::bytes(size_);
  low_rank_.reset();
  // The passes that follow are in double. If there were none yet, there may be none to come.
  const std::size_t kept = std::min(room, SymmetricMatrix<double>::bytes(size_));
  const bool is_needed = left_out_ || std::is_same_v<T, float> || options_.alpha.size() > 1;
  matrix_.set_allowance(is_needed && kept == SymmetricMatrix<double>::bytes(size_) ? kept : 0);
  return Cholesky<T>::of(matrix_.scaled<T>(scales_, alpha), least_pivot, runtime_);
}

}  // namespace gramian

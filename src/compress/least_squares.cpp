#include "compress/least_squares.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "compress/draws.h"
#include "gram/make_gram.h"
#include "gramian/error.h"
#include "linalg/cholesky.h"
#include "linalg/product.h"

namespace gramian {
namespace {

/// The penalties on the coefficients, as shares of a centre's mean sum of squares. Gradient steps
/// need a start whose coefficients do not cancel each other, since a centre could then not move.
constexpr double starting_penalty = 1e-2;
constexpr double choosing_penalty = 1e-5;
constexpr double final_penalty = 1e-8;
/// Log odds beyond this change no answer, so no centre is spent on following them.
constexpr double largest_fitted_log_odds = 6;

/// Choosing costs the cube of the number of candidates, and matters less if the centres can move.
constexpr std::size_t candidates_per_centre = 4;
constexpr std::size_t many_moving_candidates = 1500;
constexpr std::size_t many_fixed_candidates = 5000;
/// The equations are summed over a sample of the lesson, which is larger for the final ones.
constexpr std::size_t rows_per_candidate = 4;
constexpr std::size_t rows_per_final_centre = 30;
constexpr std::size_t spare_rows = 2000;
constexpr std::size_t usual_repeats = 8;

/// The equations of least squares, for the coefficients of some centres.
struct NormalEquations {
  EigenMatrix products;  ///< Of the centres' kernel values.
  EigenMatrix sides;     ///< Centres × functions.
  /// The offsets follow from these means, which were taken out of the values and the targets.
  Eigen::RowVectorXd value_means;
  Eigen::RowVectorXd target_means;
};

RowMajorMatrix targets_to_fit(const Lesson& lesson, std::span<const Index> ids) {
  const Matrix& all = lesson.targets;
  RowMajorMatrix targets =
      RowMajorMatrix::Map(all.values.data(), static_cast<Eigen::Index>(all.rows),
                          static_cast<Eigen::Index>(all.columns))(ids, Eigen::all);
  if (!lesson.is_for_classes) return targets;
  if (all.columns == 1)
    return targets.cwiseMax(-largest_fitted_log_odds).cwiseMin(largest_fitted_log_odds);
  for (Eigen::Index row = 0; row < targets.rows(); ++row) {
    // The two best classes are put on either side of zero.
    auto own = targets.row(row).array();
    Eigen::Index best = 0;
    const double top = own.maxCoeff(&best);
    own[best] = -HUGE_VAL;
    const double middle = std::midpoint(top, own.maxCoeff());
    own[best] = top;
    own = (own - middle).max(-largest_fitted_log_odds / 2).min(largest_fitted_log_odds / 2);
  }
  return targets;
}

NormalEquations normal_equations(const Kernel& kernel, const Rows& centres, const Lesson& lesson,
                                 std::span<const Index> ids, const Runtime& runtime) {
  constexpr std::size_t rows_at_once = 1024;
  constexpr std::size_t panel = 192;
  const std::size_t size = centres.size();
  const auto count = static_cast<Eigen::Index>(size);
  const auto gram = make_gram(kernel, centres, RowRole::support_vectors, runtime);
  const auto columns = gram->columns<double>(all_indices(size), Reuse::unlikely, runtime);
  RowMajorMatrix targets = targets_to_fit(lesson, ids);
  NormalEquations equations;
  equations.products.setZero(count, count);
  equations.sides.setZero(count, targets.cols());
  equations.value_means.setZero(count);
  equations.target_means = targets.colwise().mean();
  if (lesson.fixed_offset) equations.target_means.setConstant(*lesson.fixed_offset);
  targets.rowwise() -= equations.target_means;
  const std::size_t width = padded_width(size);
  const Buffer<double> buffer(rows_at_once * width);
  // The first rows' means are taken out at once, so that nothing large cancels in the end.
  Eigen::RowVectorXd rest = Eigen::RowVectorXd::Zero(count);
  for (std::size_t first = 0; first < ids.size(); first += rows_at_once) {
    const RowSet some = RowSet{&lesson.rows, ids}.slice(first, first + rows_at_once);
    columns->block_into(some, buffer.data(), width, runtime);
    auto values = RowMajorMatrix::Map(buffer.data(), static_cast<Eigen::Index>(some.size()),
                                      static_cast<Eigen::Index>(width))
                      .leftCols(count);
    if (!lesson.fixed_offset) {
      if (first == 0) equations.value_means = values.colwise().mean();
      values.rowwise() -= equations.value_means;
      rest += values.colwise().sum() / static_cast<double>(ids.size());
    }
    const MatrixView<double> all = view_of(values);
    runtime.for_ranges(size, panel, [&](std::size_t begin, std::size_t end) {
      runtime.check_stop();
      add_product(view_of(equations.products).block(begin, begin, size - begin, end - begin), 1.0,
                  all.column_range(begin, size).transposed(), all.column_range(begin, end));
    });
    add_product(view_of(equations.sides), 1.0, all.transposed(),
                view_of(targets).row_range(first, first + some.size()), runtime);
  }
  for (Eigen::Index c = 0; c < count; ++c) {
    auto below = equations.products.col(c).tail(count - c);
    below -= static_cast<double>(ids.size()) * rest[c] * rest.tail(count - c).transpose();
    equations.products.row(c).tail(count - c) = below.transpose().eval();
  }
  equations.value_means += rest;
  if (equations.products.allFinite()) return equations;
  throw InputError("overflow: the kernel's values are too large to compress the model");
}

void add_penalty(NormalEquations& equations, double share) {
  auto diagonal = equations.products.diagonal().array();
  // The floor is for rows that the kernel cannot tell apart.
  const double floor = 1e-12 * equations.value_means.cwiseAbs2().mean() + 1e-100;
  diagonal += std::max(share * diagonal.mean(), floor);
}

/// Orthogonal least squares (Chen, Cowan and Grant, 1991), as a Cholesky factorisation with pivots.
std::vector<Index> best_candidates(const NormalEquations& equations, std::size_t count,
                                   const Runtime& runtime) {
  const Eigen::Index size = equations.products.rows();
  if (std::cmp_greater_equal(count, size)) return all_indices(static_cast<std::size_t>(size));
  EigenMatrix factor(size, static_cast<Eigen::Index>(count));
  EigenMatrix sides = equations.sides;
  Eigen::ArrayXd pivots = equations.products.diagonal();
  const double least_pivot = 1e-12 * pivots.maxCoeff();
  std::vector<Index> chosen;
  while (chosen.size() < count) {
    runtime.check_stop();
    const Eigen::ArrayXd gains = sides.rowwise().squaredNorm().array() / pivots;
    Eigen::Index best = 0;
    if ((pivots > least_pivot).select(gains, -1).maxCoeff(&best) < 0) break;
    const std::size_t done = chosen.size();
    auto column = factor.col(static_cast<Eigen::Index>(done));
    column = equations.products.col(best);
    const MatrixView<double> earlier = view_of(factor).column_range(0, done);
    add_product(view_of(column), -1.0, earlier,
                earlier.block(static_cast<std::size_t>(best), 0, 1, done).transposed(), runtime);
    const double root = std::sqrt(pivots[best]);
    column /= root;
    const Eigen::RowVectorXd removed = sides.row(best) / root;
    for (Eigen::Index f = 0; f < sides.cols(); ++f) sides.col(f) -= removed[f] * column;
    pivots -= column.array().square();
    pivots[best] = 0;
    chosen.push_back(static_cast<Index>(best));
  }
  return chosen;
}

Expansion solve_for(const Kernel& kernel, const Rows& candidates, const NormalEquations& equations,
                    std::span<const Index> chosen, const Runtime& runtime) {
  const EigenMatrix products = equations.products(chosen, chosen);
  const auto factor = Cholesky<double>::of(SymmetricMatrix<double>(view_of(products)), 0, runtime);
  if (!factor) throw InputError("the kernel's values are too alike to compress the model");
  EigenMatrix coefficients = equations.sides(chosen, Eigen::all);
  factor->solve(view_of(coefficients), runtime);
  std::vector<double> offsets(equations.target_means.begin(), equations.target_means.end());
  for (Eigen::Index f = 0; f < coefficients.cols(); ++f)
    offsets[f] -= equations.value_means(chosen).dot(coefficients.col(f));
  return {kernel, candidates.select(chosen), to_matrix(coefficients), std::move(offsets)};
}

}  // namespace

Expansion choose_centres(const Lesson& lesson, std::size_t vectors, std::mt19937_64& random,
                         const Runtime& runtime) {
  const bool moves = lesson.moves_centres();
  const std::size_t many = moves ? many_moving_candidates : many_fixed_candidates;
  const std::size_t count =
      std::min(candidates_per_centre * vectors + many / 8, std::max(vectors, many));
  const std::vector<Index> ids =
      draw_distinct(lesson.importance, rows_per_candidate * count + spare_rows, random);
  const Rows candidates = lesson.rows.select(std::span(ids).first(std::min(count, ids.size())));
  NormalEquations equations = normal_equations(lesson.kernel, candidates, lesson, ids, runtime);
  add_penalty(equations, moves ? starting_penalty : choosing_penalty);
  return solve_for(lesson.kernel, candidates, equations,
                   best_candidates(equations, vectors, runtime), runtime);
}

Expansion refit_coefficients(const Expansion& student, const Lesson& lesson,
                             const Runtime& runtime) {
  const Rows& centres = student.centres();
  // Important rows of a small lesson are repeated, which gives them their weight.
  const bool is_even = !lesson.is_for_classes && !lesson.fixed_offset;
  const std::size_t count = std::min(rows_per_final_centre * centres.size() + 10 * spare_rows,
                                     (is_even ? 1 : usual_repeats) * lesson.rows.size());
  const std::vector<Index> ids = WeightedDraws(lesson.importance).evenly(count);
  NormalEquations equations = normal_equations(student.kernel(), centres, lesson, ids, runtime);
  add_penalty(equations, final_penalty);
  return solve_for(student.kernel(), centres, equations, all_indices(centres.size()), runtime);
}

}  // namespace gramian

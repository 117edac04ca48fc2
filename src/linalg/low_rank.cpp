#include "linalg/low_rank.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>
#include <vector>

#include "gramian/error.h"
#include "linalg/product.h"
#include "linalg/triangular.h"

namespace gramian {
namespace {

/// Pivots are drawn this many at a time, so that matrix products can do the work.
constexpr std::size_t candidates_per_round = 128;
/// What is left of the trace is rounding error, once it is under this share of the whole.
constexpr double least_share_of_trace = 1e-13;

/// Distinct rows, drawn with chances in proportion to their positive weights.
std::vector<Index> draw_candidates(const Eigen::ArrayXd& weights, std::mt19937_64& random) {
  std::vector<double> sums(weights.size());
  double total = 0;
  for (Eigen::Index row = 0; row < weights.size(); ++row)
    sums[row] = total += std::max(weights[row], 0.0);
  std::vector<Index> rows;
  for (std::size_t k = 0; k < candidates_per_round; ++k) {
    const double point = static_cast<double>(random() >> 11) * 0x1p-53 * total;
    const auto row = static_cast<Index>(std::ranges::upper_bound(sums, point) - sums.begin());
    if (row < weights.size() && std::ranges::find(rows, row) == rows.end()) rows.push_back(row);
  }
  return rows;
}

struct Pivots {
  std::vector<Index> rows;
  EigenMatrix lower;  ///< The Cholesky factor of their block.
};

/// Factorises the candidates' block, but passes over each one that the earlier ones nearly explain.
/// Such a pivot would add little, and would magnify the rounding errors.
Pivots accept_pivots(const std::vector<Index>& candidates, EigenMatrix block, std::size_t most) {
  constexpr double least_share_left = 0.1;
  const Eigen::VectorXd before = block.diagonal();
  std::vector<Eigen::Index> accepted;
  for (Eigen::Index j = 0; j < block.rows() && accepted.size() < most; ++j) {
    if (!(before[j] > 0 && block(j, j) > least_share_left * before[j])) continue;
    accepted.push_back(j);
    block.col(j) /= std::sqrt(block(j, j));
    for (Eigen::Index k = j + 1; k < block.rows(); ++k)
      block.col(k).tail(block.rows() - k) -= block(k, j) * block.col(j).tail(block.rows() - k);
  }
  Pivots pivots = {{}, EigenMatrix::Zero(accepted.size(), accepted.size())};
  for (std::size_t j = 0; j < accepted.size(); ++j) {
    pivots.rows.push_back(candidates[accepted[j]]);
    for (std::size_t i = j; i < accepted.size(); ++i)
      pivots.lower(i, j) = block(accepted[i], accepted[j]);
  }
  return pivots;
}

EigenMatrix chosen_rows(ReadView<double> matrix, const std::vector<Index>& rows) {
  EigenMatrix chosen(rows.size(), matrix.columns);
  for (std::size_t c = 0; c < matrix.columns; ++c) {
    for (std::size_t k = 0; k < rows.size(); ++k) chosen(k, c) = matrix(rows[k], c);
  }
  return chosen;
}

/// The columns that the pivots add to `factor`.
void make_columns(MatrixView<double> added, const Pivots& pivots, ReadView<double> factor,
                  GramOperator& matrix, const Eigen::VectorXd& scales, const Runtime& runtime) {
  matrix.copy_columns(pivots.rows, added);
  const EigenMatrix known = chosen_rows(factor, pivots.rows);
  runtime.for_ranges(added.rows, 256, [&](std::size_t begin, std::size_t end) {
    runtime.check_stop();
    const MatrixView<double> part = added.row_range(begin, end);
    for (std::size_t c = 0; c < part.columns; ++c) {
      Eigen::Map<Eigen::ArrayXd>(&part(0, c), part.rows) *=
          scales.segment(begin, part.rows).array() * scales[pivots.rows[c]];
    }
    add_product(part, -1, factor.row_range(begin, end), view_of(known).transposed());
    solve_lower(view_of(pivots.lower), part.transposed());
  });
}

EigenMatrix lower_square(ReadView<double> factor, const Runtime& runtime) {
  constexpr std::size_t side = 128;
  EigenMatrix square = EigenMatrix::Zero(factor.columns, factor.columns);
  runtime.for_ranges(factor.columns, side, [&](std::size_t begin, std::size_t end) {
    add_product(view_of(square).block(begin, 0, end - begin, end), 1,
                factor.column_range(begin, end).transposed(), factor.column_range(0, end), runtime);
  });
  return square;
}

}  // namespace

LowRank::LowRank(GramOperator& matrix, const Eigen::VectorXd& scales, Limits limits,
                 const Runtime& runtime)
    : runtime_(runtime) {
  const std::size_t size = matrix.gram().size();
  const std::size_t step = round_up(size, 16) + 8;
  values_ = Buffer<double>(step * limits.most_rank);
  factor_ = {values_.data(), size, limits.most_rank, 1, step};
  Eigen::ArrayXd left = scales.array().square() *
                        Eigen::Map<const Eigen::ArrayXd>(matrix.gram().diagonal().data(), size);
  double trace = left.abs().sum();
  const double enough = std::max(limits.enough, least_share_of_trace * trace);
  std::mt19937_64 random;  // Any fixed draw will do, and it makes the result repeatable.
  std::size_t most_rank = std::min(limits.usual_rank, limits.most_rank);
  for (bool helps = true; helps && rank_ < most_rank && trace > enough;) {
    const std::vector<Index> candidates = draw_candidates(left, random);
    if (candidates.empty()) break;
    const EigenMatrix their_scales = chosen_rows(view_of(scales), candidates);
    EigenMatrix block = their_scales.col(0).asDiagonal() * matrix.square(candidates) *
                        their_scales.col(0).asDiagonal();
    if (!block.allFinite()) throw InputError("kernel overflow: the Gram matrix is not finite");
    const EigenMatrix known = chosen_rows(factor(), candidates);
    add_lower_square(view_of(block), -1, view_of(known));
    const Pivots pivots = accept_pivots(candidates, std::move(block), most_rank - rank_);
    if (pivots.rows.empty()) break;
    const MatrixView<double> added = factor_.column_range(rank_, rank_ + pivots.rows.size());
    make_columns(added, pivots, factor(), matrix, scales, runtime);
    const double trace_before = trace;
    // Of an indefinite matrix, a column can take more from the diagonal than is there.
    for (std::size_t c = 0; helps && c < added.columns; ++c) {
      const auto after = left - Eigen::Map<const Eigen::ArrayXd>(&added(0, c), size).square();
      const double trace_after = after.abs().sum();
      helps = trace_after < trace;
      if (!helps) break;
      left = after;
      trace = trace_after;
      pivots_.push_back(pivots.rows[c]);
      ++rank_;
    }
    const bool falls_fast = trace < trace_before * std::exp2(added.columns / -64.0);
    most_rank = falls_fast ? limits.most_rank : std::min(limits.usual_rank, limits.most_rank);
    runtime.report_steps(0, 1);
  }
  if (limits.preconditions) square_ = lower_square(factor(), runtime);
  left_out_ = trace / static_cast<double>(size);
}

std::size_t LowRank::bytes(std::size_t size, std::size_t rank) {
  return sizeof(double) * rank * (size + 2 * rank);
}

LowRank::Preconditioner::Preconditioner(const LowRank& approximation, double alpha)
    : approximation_(approximation) {
  if (approximation.rank_ == 0) return;
  // The floor keeps the preconditioner definite in spite of rounding, even where alpha is 0.
  const double shift =
      std::max({alpha + approximation.left_out_, 1e-12 * approximation.square_.trace(), 1e-150});
  SymmetricMatrix<double> inner(view_of(approximation.square_));
  for (std::size_t k = 0; k < inner.size(); ++k) *inner.from(k, k).data += shift;
  inner_ = Cholesky<double>::of(std::move(inner), 0, approximation.runtime_);
}

// By Woodbury's identity, shift · (F Fᵀ + shift · I)⁻¹ is I - F (Fᵀ F + shift · I)⁻¹ Fᵀ.
RowMajorMatrix LowRank::Preconditioner::operator()(const RowMajorMatrix& vectors) const {
  RowMajorMatrix result = vectors;
  if (!inner_) return result;
  const Runtime& runtime = approximation_.runtime_;
  const ReadView<double> factor = approximation_.factor();
  RowMajorMatrix coordinates = RowMajorMatrix::Zero(factor.columns, vectors.cols());
  add_product(view_of(coordinates), 1, factor.transposed(), view_of(vectors), runtime);
  inner_->solve(view_of(coordinates), runtime);
  add_product(view_of(result), -1, factor, view_of(coordinates), runtime);
  return result;
}

}  // namespace gramian

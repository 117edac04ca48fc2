#include "compress/mixed_rows.h"

#include <algorithm>
#include <numeric>

#include "base/buffer.h"
#include "compress/draws.h"
#include "data/arrays.h"
#include "linalg/product.h"

namespace gramian {
namespace {

/// So many parents look for their neighbours among the same random rows.
constexpr std::size_t parents_at_once = 512;
/// A neighbour is the nearest of this many random rows, or of a twentieth of a small set.
constexpr std::size_t most_rows_searched = 1024;
/// A scattered row lies up to so many times as far from its parent as the neighbour does.
constexpr double farthest_scatter = 16;

/// For each parent, the nearest of the others that differs from it.
std::vector<Index> nearest_among(const RowsView& rows, std::span<const Index> parents,
                                 std::span<const Index> others) {
  // Distances come from products, which are accurate only if the rows lie around the origin.
  const Eigen::RowVectorXd origin = rows.row(others[0]);
  const RowMajorMatrix from = rows(parents, Eigen::all).rowwise() - origin;
  const RowMajorMatrix to = rows(others, Eigen::all).rowwise() - origin;
  RowMajorMatrix distances = to.rowwise().squaredNorm().transpose().replicate(from.rows(), 1);
  add_product(view_of(distances), -2.0, view_of(from), view_of(to).transposed());
  std::vector<Index> nearest(parents.begin(), parents.end());
  for (Eigen::Index p = 0; p < from.rows(); ++p) {
    double least = HUGE_VAL;
    for (Eigen::Index k = 0; k < to.rows(); ++k) {
      if (!(distances(p, k) < least) || from.row(p) == to.row(k)) continue;
      least = distances(p, k);
      nearest[p] = others[k];
    }
  }
  return nearest;
}

/// Whether each feature has at most two values, as a flag or a category's feature has.
std::vector<char> two_valued_features(const RowsView& rows) {
  const Eigen::RowVectorXd low = rows.colwise().minCoeff();
  const Eigen::RowVectorXd high = rows.colwise().maxCoeff();
  std::vector<char> two_valued(rows.cols(), 1);
  for (Eigen::Index row = 0; row < rows.rows(); ++row) {
    for (Eigen::Index j = 0; j < rows.cols(); ++j) {
      if (rows(row, j) != low[j] && rows(row, j) != high[j]) two_valued[j] = 0;
    }
  }
  return two_valued;
}

/// Moves each feature of `row` along its gap to the neighbour, by a share from -0.5 to 1. Half of
/// that share is common to all features. A feature of two values can only take the neighbour's.
void mix_with(const Eigen::RowVectorXd& neighbour, const std::vector<char>& two_valued,
              std::span<double> row, std::mt19937_64& random) {
  const double common = draw_share(random);
  for (Eigen::Index j = 0; j < neighbour.size(); ++j) {
    if (neighbour[j] == row[j]) continue;
    const double own = draw_share(random);
    if (two_valued[j] == 0) {
      row[j] += std::lerp(-0.5, 1.0, std::midpoint(own, common)) * (neighbour[j] - row[j]);
    } else if (common > 0.5 && own < 0.5) {
      row[j] = neighbour[j];
    }
  }
}

/// Moves `row` in a random direction, by up to `farthest_scatter` times its gaps to the neighbour.
void scatter_from(const Eigen::RowVectorXd& neighbour, std::span<double> row,
                  std::mt19937_64& random) {
  const double reach = std::pow(farthest_scatter, draw_share(random));
  for (Eigen::Index j = 0; j < neighbour.size(); ++j)
    row[j] += std::lerp(-reach, reach, draw_share(random)) * (neighbour[j] - row[j]);
}

}  // namespace

MixedRows mix_rows(const RowsView& rows, std::span<const double> importance, std::size_t count,
                   bool scatters, std::mt19937_64& random, const Runtime& runtime) {
  const WeightedDraws parent_draws(importance);
  const std::vector<char> two_valued = two_valued_features(rows);
  const std::size_t searched =
      std::clamp<std::size_t>(importance.size() / 20, 8, most_rows_searched);
  const std::uint64_t seed = random();
  Matrix mixed = zeros(count, static_cast<std::size_t>(rows.cols()));
  RowMajorMatrix squares = RowMajorMatrix::Zero(
      static_cast<Eigen::Index>(divide_up(count, parents_at_once)), rows.cols());
  runtime.for_ranges(count, parents_at_once, [&](std::size_t begin, std::size_t end) {
    runtime.check_stop();
    std::mt19937_64 own(seed + begin);
    std::vector<Index> parents(end - begin);
    for (Index& parent : parents) parent = parent_draws(own);
    std::vector<Index> others(searched);
    for (Index& other : others) other = static_cast<Index>(own() % importance.size());
    const std::vector<Index> neighbours = nearest_among(rows, parents, others);
    for (std::size_t k = 0; k < parents.size(); ++k) {
      const Eigen::RowVectorXd neighbour = rows.row(neighbours[k]);
      squares.row(static_cast<Eigen::Index>(begin / parents_at_once)) +=
          (neighbour - rows.row(parents[k])).cwiseAbs2();
      const std::span<double> row = row_of(mixed, begin + k);
      std::copy_n(rows.row(parents[k]).data(), row.size(), row.begin());
      if (scatters && k % 2 == 1) {
        scatter_from(neighbour, row, own);
      } else {
        mix_with(neighbour, two_valued, row, own);
      }
    }
  });
  MixedRows result;
  result.rows = Rows::dense(std::move(mixed.values), mixed.columns);
  result.spacing = (squares.colwise().sum() / static_cast<double>(count)).cwiseSqrt();
  return result;
}

}  // namespace gramian

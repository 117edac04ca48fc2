#include "compress/mixed_rows.h"

#include <algorithm>
#include <numeric>

#include "base/buffer.h"
#include "compress/draws.h"
#include "compress/knob.h"
#include "linalg/product.h"

namespace gramian {
namespace {

/// So many parents look for their neighbours among the same random rows.
constexpr std::size_t parents_at_once = 512;
/// A neighbour is the nearest of this many random rows, or of a twentieth of a small set.
const std::size_t most_rows_searched = knob("SEARCH", 1024);

/// For each parent, the nearest of the others that differs from it.
std::vector<Index> nearest_among(const RowMajorMatrix& rows, std::span<const Index> parents,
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
std::vector<char> two_valued_features(const RowMajorMatrix& rows) {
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

}  // namespace

MixedRows mix_rows(const RowMajorMatrix& rows, std::span<const double> importance,
                   std::size_t count, std::mt19937_64& random, const Runtime& runtime) {
  std::vector<double> totals(importance.size());
  std::partial_sum(importance.begin(), importance.end(), totals.begin());
  const std::vector<char> two_valued = two_valued_features(rows);
  const std::size_t searched = std::clamp<std::size_t>(totals.size() / 20, 8, most_rows_searched);
  const std::uint64_t seed = random();
  MixedRows mixed;
  mixed.rows.resize(static_cast<Eigen::Index>(count), rows.cols());
  RowMajorMatrix squares = RowMajorMatrix::Zero(
      static_cast<Eigen::Index>(divide_up(count, parents_at_once)), rows.cols());
  const double back = knob("BACK", 0.25), reach = knob("REACH", 0.75), together = knob("TOG", 0.5);
  runtime.for_ranges(count, parents_at_once, [&](std::size_t begin, std::size_t end) {
    runtime.check_stop();
    std::mt19937_64 own(seed + begin);
    std::vector<Index> parents(end - begin);
    for (Index& parent : parents) {
      const auto found = std::ranges::lower_bound(totals, draw_share(own) * totals.back());
      parent = static_cast<Index>(found - totals.begin());
    }
    std::vector<Index> others(searched);
    for (Index& other : others) other = static_cast<Index>(own() % totals.size());
    const std::vector<Index> neighbours = nearest_among(rows, parents, others);
    for (std::size_t k = 0; k < parents.size(); ++k) {
      const Eigen::RowVectorXd gaps = rows.row(neighbours[k]) - rows.row(parents[k]);
      squares.row(static_cast<Eigen::Index>(begin / parents_at_once)) += gaps.cwiseAbs2();
      auto row = mixed.rows.row(static_cast<Eigen::Index>(begin + k));
      row = rows.row(parents[k]);
      const double common = draw_share(own);
      for (Eigen::Index j = 0; j < rows.cols(); ++j) {
        if (gaps[j] == 0) continue;
        const double share = std::lerp(-back, reach, std::lerp(draw_share(own), common, together));
        if (two_valued[j] == 0) {
          row[j] += share * gaps[j];
        } else if (common > 0.5 && draw_share(own) < 0.5) {
          row[j] = rows(neighbours[k], j);
        }
      }
    }
  });
  mixed.spacing = (squares.colwise().sum() / static_cast<double>(count)).cwiseSqrt();
  return mixed;
}

}  // namespace gramian

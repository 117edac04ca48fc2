#include "solver/linear/row_moments.h"

#include <iterator>

#include "solver/linear/linear_policy.h"

namespace gramian {
namespace {

/// So many rows are multiplied at once.
constexpr std::size_t moment_batch = 64;

/// A row that is taken out leaves its rounding error behind. So the matrix is built afresh once
/// this many times its present rows have been taken out.
constexpr std::size_t most_removed_per_member = 16;

double dense_moment_work(const FeatureTable& rows) {
  const auto width = static_cast<double>(rows.width());
  return width * ((width + 32) / 2 * linear_policy::matrix_product_work + 3);
}

double scattered_moment_work(const FeatureTable& rows) {
  const double length = rows.row_length() + 1;
  return length * (length + 8) / 2 * linear_policy::scattered_work;
}

}  // namespace

double RowMoments::row_work(const FeatureTable& rows) {
  return std::min(dense_moment_work(rows), scattered_moment_work(rows));
}

const SquareMatrix& RowMoments::of(std::span<const Index> members, const Runtime& runtime) {
  std::vector<Index> entering;
  std::vector<Index> leaving;
  std::ranges::set_difference(members, members_, std::back_inserter(entering));
  std::ranges::set_difference(members_, members, std::back_inserter(leaving));
  removed_ += leaving.size();
  if (entering.size() + leaving.size() >= members.size() ||
      removed_ > most_removed_per_member * members.size()) {
    matrix_ = SquareMatrix(problem_.rows.width());
    removed_ = 0;
    add(members, 1, runtime);
  } else {
    add(entering, 1, runtime);
    add(leaving, -1, runtime);
  }
  members_.assign(members.begin(), members.end());
  return matrix_;
}

void RowMoments::add(std::span<const Index> rows, double sign, const Runtime& runtime) {
  const FeatureTable& table = problem_.rows;
  if (scattered_moment_work(table) < dense_moment_work(table)) {
    std::vector<Rows::Entry> entries(table.width());
    for (const Index row : rows) {
      std::size_t count = 0;
      table.for_each_value(row, [&](std::size_t column, double value) {
        entries[count++] = {static_cast<Index>(column), value};
      });
      for (std::size_t a = 0; a < count; ++a) {
        double* out = matrix_.row(entries[a].column);
        const double factor = sign * problem_.costs[row] * entries[a].value;
        for (std::size_t b = a; b < count; ++b) out[entries[b].column] += factor * entries[b].value;
      }
    }
    return;
  }
  const std::size_t stride = matrix_.stride();
  for (std::size_t first = 0; first < rows.size(); first += moment_batch) {
    runtime.check_stop();
    const std::size_t depth = std::min(moment_batch, rows.size() - first);
    plain_.assign(depth * stride, 0.0);
    weighted_.assign(depth * stride, 0.0);
    for (std::size_t k = 0; k < depth; ++k) {
      const Index row = rows[first + k];
      table.add(row, 1, &plain_[k * stride]);
      table.add(row, sign * problem_.costs[row], &weighted_[k * stride]);
    }
    matrix_.add_products(weighted_.data(), plain_.data(), depth, 0, runtime);
  }
}

}  // namespace gramian

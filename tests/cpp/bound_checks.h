// That a Gram's error bounds hold, whatever its device.
#ifndef GRAMIAN_TESTS_BOUND_CHECKS_H
#define GRAMIAN_TESTS_BOUND_CHECKS_H

#include <numeric>

#include "gram_checks.h"

namespace gramian::test {

/// Tables on which float does badly in some rows and well in the others.
inline std::vector<Rows> awkward_tables(std::size_t rows, unsigned seed) {
  const auto changed = [&](const Rows& table, const auto& change) {
    std::vector<Point> points = points_of(table);
    for (std::size_t r = 0; r < points.size(); ++r) {
      for (auto& [column, value] : points[r]) value = change(r, column, value);
    }
    return sparse_from(points, table.columns());
  };
  const auto far_cluster = [](std::size_t r, Index column, double value) {
    return r % 9 != 0 ? value : value / 10 + (column == 0 ? 9 : 0);
  };
  const auto heavy_tails = [](std::size_t r, Index, double value) {
    return value * std::pow(1.5, static_cast<double>(r % 13) - 8);
  };
  return {changed(random_dense(rows, 3, seed), far_cluster),
          changed(random_dense(rows, 40, seed), heavy_tails),
          changed(random_dense(rows, 60, seed, 0.15), far_cluster),
          changed(random_text(rows, 6e4, seed), heavy_tails)};
}

/// Checks the bounds of `left` on each float entry and on both kinds of sum. Returns the largest
/// share of its bound that an entry's error reaches.
inline double check_bounds(const Gram& gram, const Rows& left, const Matrix& exact) {
  const Runtime runtime({});
  const Rounding rounding = rounding_of<float>;
  const std::vector<Index> ids = all_indices(exact.rows);
  std::vector<EntryBound> bounds(ids.size());
  gram.bound_entries({&left, ids}, rounding, bounds);
  const auto columns = gram.columns<float>(all_indices(exact.columns), Reuse::likely, runtime);
  const auto block = block_of(*columns, {&left, ids}, exact.columns, runtime);

  // Of one sign and nearly one size, so that the sums' roundings do not cancel.
  std::vector<double> weights(exact.columns);
  for (std::size_t c = 0; c < weights.size(); ++c) weights[c] = 1 + static_cast<double>(c % 3) / 70;
  const double mass = std::accumulate(weights.begin(), weights.end(), 0.0);
  ColumnWeights<float> runs(exact.columns, 1);
  runs.add_run(0, 0, weights);
  std::vector<double> projected(ids.size());
  columns->project({&left, ids}, runs, projected, runtime);
  const bool own = &left.storage() == &gram.local_rows()->storage();
  std::vector<double> accumulated(ids.size());
  if (own) {
    gram.accumulate<float>(all_indices(exact.columns), weights, ids, accumulated, Reuse::likely,
                           runtime);
  }

  double reached = 0;
  const GramTraits& traits = gram.traits();
  for (std::size_t r = 0; r < ids.size(); ++r) {
    const EntryBound& bound = bounds[r];
    if (bound.error == unbounded) continue;
    double sum = 0;
    for (std::size_t c = 0; c < exact.columns; ++c) {
      reached = std::max(reached, std::abs(block[r][c] - exact(r, c)) / bound.error);
      if (!(std::abs(block[r][c]) <= bound.magnitude)) ADD_FAILURE() << r << ", " << c;
      sum += weights[c] * exact(r, c);
    }
    EXPECT_NEAR(projected[r], sum, bound.sum_error(mass, traits.project_roundings, rounding)) << r;
    EXPECT_NEAR(projected[r], sum,
                bound.sum_error(mass, projected[r], traits.project_roundings, rounding))
        << r;
    if (!own) continue;
    EXPECT_NEAR(accumulated[r], sum, bound.sum_error(mass, traits.accumulate_roundings, rounding))
        << r;
  }
  EXPECT_LE(reached, 1);
  return reached;
}

/// For one kernel, with the rows of `right` and with new ones.
template <class EachWay>
void check_case_bounds(const KernelCase& test, const Rows& left, const Rows& right,
                       const EachWay& each_way) {
  const Matrix own = plain_matrix(test.plain, right.select(all_indices(40)), right);
  const Matrix foreign = plain_matrix(test.plain, left, right);
  each_way([&](const auto& make) {
    const std::unique_ptr<Gram> gram = make(test.kernel, right);
    // A bound that is infinite, or absurdly large, would hold but be of no use.
    EXPECT_GT(check_bounds(*gram, *gram->local_rows(), own), 1e-6);
    check_bounds(*gram, left, foreign);
  });
}

/// For every kernel and awkward table, with its own rows and with new ones. `each_way` calls its
/// argument with a function from a kernel and rows to a Gram.
template <class EachWay>
void check_all_bounds(const EachWay& each_way) {
  const std::vector<Rows> tables = awkward_tables(130, 1);
  const std::vector<Rows> others = awkward_tables(27, 2);
  for (std::size_t t = 0; t < tables.size(); ++t) {
    for (const bool further : {false, true}) {
      const Rows right = further ? sizes_of(tables[t]) : tables[t];
      const Rows left = further ? sizes_of(others[t]) : others[t];
      for (const KernelCase& test : further ? further_cases() : kernel_cases()) {
        SCOPED_TRACE(test.kernel.str() + " on table " + std::to_string(t));
        check_case_bounds(test, left, right, each_way);
      }
    }
    for (const KernelCase& test : weighted_cases(tables[t].columns())) {
      SCOPED_TRACE(std::string(test.kernel.name()) + " with weights on table " + std::to_string(t));
      check_case_bounds(test, others[t], tables[t], each_way);
    }
  }
}

}  // namespace gramian::test

#endif

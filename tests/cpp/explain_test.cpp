#include "gramian/explain.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <stop_token>

#include "analysis/explain/shapley.h"
#include "gramian/error.h"

namespace gramian {
namespace {

constexpr std::size_t explained_columns = 7;
/// A text of four words, a feature of two columns, and one of a single column.
const ExplainOptions text_and_groups = {.features = {0, 0, 1, 0, 0, 1, 2}, .texts = {0}};

Rows rows_with_zeros(std::size_t count, std::uint64_t seed, bool is_sparse) {
  std::mt19937_64 random(seed);
  std::vector<double> all;
  std::vector<std::int64_t> offsets = {0};
  std::vector<Index> indices;
  std::vector<double> values;
  for (std::size_t k = 0; k < count * explained_columns; ++k) {
    all.push_back(random() % 3 == 0 ? 0 : static_cast<double>(random() % 200) / 100 - 0.995);
    if (all.back() != 0) {
      indices.push_back(static_cast<Index>(k % explained_columns));
      values.push_back(all.back());
    }
    if ((k + 1) % explained_columns == 0) offsets.push_back(std::ssize(values));
  }
  return is_sparse ? Rows::sparse(offsets, indices, values, explained_columns)
                   : Rows::dense(all, explained_columns);
}

Expansion wavy_expansion(const Kernel& kernel, bool is_sparse) {
  Matrix coefficients = {19, 1};
  for (int c = 0; c < 19; ++c) coefficients.values.push_back(std::sin(c));
  return {kernel, rows_with_zeros(19, 1, is_sparse), coefficients, {0.5}};
}

std::vector<double> all_values(const Rows& rows, std::size_t row) {
  std::vector<double> values(explained_columns);
  for (const auto& [column, value] : rows.entries(row)) values[column] = value;
  return values;
}

/// The mean gain of each column over all orders in which the columns of a feature stay together.
/// The words that the row lacks enter as one, and their gain goes to the first of them.
std::vector<double> owen_values(const Expansion& function, const std::vector<double>& row,
                                const Rows& background) {
  std::vector<std::vector<std::vector<Index>>> teams = {{{}}, {{2, 5}}, {{6}}};
  for (const Index word : {0, 1, 3, 4}) {
    (row[word] == 0 ? teams[0][0] : teams[0].emplace_back()).push_back(word);
  }
  std::vector<double> mixed;
  std::vector<Index> entering;  // For each mixed row, or -1.
  double orders = 0;
  for (std::size_t u = 0; u < background.size(); ++u) {
    std::vector<std::size_t> order = {0, 1, 2};
    std::ranges::sort(teams[0]);
    do {
      do {
        std::vector<double> now = all_values(background, u);
        const auto note = [&](Index column) {
          mixed.insert(mixed.end(), now.begin(), now.end());
          entering.push_back(column);
        };
        note(-1);
        for (const std::size_t team : order) {
          for (const std::vector<Index>& player : teams[team]) {
            for (const Index column : player) now[column] = row[column];
            note(player.empty() ? -1 : player[0]);
          }
        }
        ++orders;
      } while (std::ranges::next_permutation(teams[0]).found);
    } while (std::ranges::next_permutation(order).found);
  }
  const std::vector<double> payoffs = function(Rows::dense(mixed, explained_columns)).values;
  std::vector<double> gains(explained_columns);
  for (std::size_t k = 0; k < entering.size(); ++k) {
    if (entering[k] >= 0) gains[entering[k]] += (payoffs[k] - payoffs[k - 1]) / orders;
  }
  return gains;
}

TEST(Explain, WordsHaveTheirOwenValues) {
  for (const char* text : {"rbf(gamma=0.5) + linear", "poly(2, 0.5, 1) * laplacian", "matern"}) {
    for (const bool is_sparse : {false, true}) {
      SCOPED_TRACE(text);
      const Expansion function = wavy_expansion(Kernel::parse(text), is_sparse);
      const Rows rows = rows_with_zeros(3, 2, is_sparse);
      const Rows background = rows_with_zeros(2, 3, is_sparse);
      const Explanation found = explain(function, rows, background, text_and_groups);
      ASSERT_EQ(found.is_exact(), function.kernel().name() != "matern");
      for (std::size_t row = 0; row < rows.size(); ++row) {
        const std::vector<double> gains = owen_values(function, all_values(rows, row), background);
        const auto error = [&](std::size_t feature) {
          return 1e-12 + (found.is_exact() ? 0 : 4 * found.standard_errors[0](row, feature));
        };
        EXPECT_NEAR(found.values[0](row, 0), gains[0] + gains[1] + gains[3] + gains[4], error(0));
        EXPECT_NEAR(found.values[0](row, 1), gains[2], error(1));
        EXPECT_NEAR(found.values[0](row, 2), gains[6], error(2));
        EXPECT_GT(found.words[row].size(), 1U);
        for (const WordValue& word : found.words[row]) {
          if (word.column < 0) continue;
          EXPECT_NEAR(word.values[0], gains[word.column],
                      1e-12 + (found.is_exact() ? 0 : 4 * word.standard_errors[0]));
        }
      }
    }
  }
}

TEST(Explain, TheFormulaAgreesWithBothWaysToEvaluateCoalitions) {
  const Runtime runtime({});
  const Link same = [](double value) { return value; };
  for (const bool is_sparse : {false, true}) {
    const Expansion function = wavy_expansion(Kernel::parse("rbf + 2*laplacian + 1"), is_sparse);
    const RowFunction of_rows = [&](const Rows& some, const Runtime&) { return function(some); };
    const Rows rows = rows_with_zeros(2, 2, is_sparse);
    const Rows background = rows_with_zeros(is_sparse ? 3 : 9, 3, is_sparse);
    const auto expect_equal = [](const Explanation& one, const Explanation& other) {
      for (std::size_t k = 0; k < one.values[0].values.size(); ++k) {
        EXPECT_NEAR(one.values[0].values[k], other.values[0].values[k], 1e-12);
      }
    };
    const Explanation exact = explain(function, rows, background);
    expect_equal(exact, explain_function(of_rows, rows, background, {}, runtime));
    expect_equal(exact, explain_link(function, same, rows, background, {}, runtime));
    // These two draw the same orders.
    expect_equal(explain_function(of_rows, rows, background, text_and_groups, runtime),
                 explain_link(function, same, rows, background, text_and_groups, runtime));
  }
}

TEST(Explain, RefusesWrongOptionsAndCanBeCancelled) {
  const Expansion function = wavy_expansion(Kernel::rbf(), false);
  const Rows rows = rows_with_zeros(2, 2, false);
  EXPECT_THROW(explain(function, rows, {}, {.features = {0, 1}}), InputError);
  EXPECT_THROW(explain(function, rows, {}, {.features = {0, 1, 2, 3, 4, 5, -1}}), InputError);
  EXPECT_THROW(explain(function, rows, {}, {.texts = {7}}), InputError);
  std::stop_source source;
  source.request_stop();
  EXPECT_THROW(explain(function, rows, {}, {}, {.stop = source.get_token()}), Cancelled);
}

}  // namespace
}  // namespace gramian

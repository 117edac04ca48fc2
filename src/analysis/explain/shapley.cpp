#include "analysis/explain/shapley.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <utility>

#include "analysis/explain/coalition_values.h"
#include "analysis/explain/exact_values.h"
#include "base/random.h"
#include "data/arrays.h"
#include "data/row_storage.h"
#include "gramian/error.h"
#include "gramian/front/cells.h"
#include "kernel/kernel_node.h"

namespace gramian {
namespace {

/// Up to here, all coalitions cost at most a few times as much as a sample of them.
constexpr std::size_t most_features_to_enumerate = 10;
/// Links have a lower limit, because a report explains many rows of a table model, which may have
/// very many centres.
constexpr std::size_t most_features_to_enumerate_links = 8;
/// Fewer rows than this are a poor background for themselves.
constexpr std::size_t least_rows_for_own_background = 20;

Game make_game(const Rows& rows, const Rows& background, std::size_t least_columns,
               const ExplainOptions& options) {
  if (rows.is_text() || background.is_text()) {
    throw InputError("strings have no columns, so they cannot be explained by their features");
  }
  if (rows.size() > 0 && !rows.is_sparse() && !background.is_sparse() &&
      rows.columns() != background.columns()) {
    throw InputError(fmt::format("the rows have {} columns, but the background has {}",
                                 rows.columns(), background.columns()));
  }
  const std::size_t columns = std::max({rows.columns(), background.columns(), least_columns});
  return {rows, background, FeatureGroups(options, columns), options.seed};
}

RowFunction function_of(const Expansion& expansion) {
  return [&expansion](const Rows& rows, const Runtime& runtime) {
    Matrix values = zeros(rows.size(), expansion.offsets().size());
    const auto keep = [&values](std::size_t row, std::span<const double> own) {
      std::ranges::copy(own, row_of(values, row).begin());
    };
    expansion.evaluator().evaluate(rows, {}, keep, runtime);
    return values;
  };
}

/// The kernel's terms, if the functions have a formula. Several cells have none, since a change of
/// one feature may move a row to another cell.
auto exact_terms(const Expansion& functions, const Game& game) {
  auto terms = product_terms(functions.kernel(), game.features.of_column.size());
  if (has_several_cells(functions)) terms.reset();
  return terms;
}

/// An explanation with its base values, and room for the rest.
Explanation blank_explanation(const RowFunction& function, const Game& game,
                              const Runtime& runtime) {
  Matrix values;
  try {
    values = function(game.background, runtime);
  } catch (const InputError& error) {
    throw InputError(fmt::format("in the background: {}", error.what()));
  }
  Explanation explanation;
  explanation.base_values.resize(values.columns);
  for (std::size_t f = 0; f < values.columns; ++f) {
    for (std::size_t row = 0; row < values.rows; ++row)
      explanation.base_values[f] += values(row, f);
    explanation.base_values[f] /= static_cast<double>(values.rows);
    explanation.values.push_back(zeros(game.rows.size(), game.features.count));
  }
  if (game.features.has_texts) explanation.words.resize(game.rows.size());
  return explanation;
}

Explanation explain_by_coalitions(const RowFunction& function, const Payoffs& payoffs,
                                  const Game& game, std::size_t most_to_enumerate,
                                  const Runtime& runtime) {
  Explanation explanation = blank_explanation(function, game, runtime);
  if (game.features.count > most_to_enumerate || game.features.has_texts) {
    explanation.standard_errors = explanation.values;
    explanation.warnings.emplace_back().message =
        "this model has no exact formula for its Shapley values, so they are sampled; "
        "they still add up, and each has a standard error";
  }
  record_coalition_values(payoffs, game, runtime, explanation);
  return explanation;
}

}  // namespace

Rows sample_of_centres(const Rows& centres) {
  std::vector<Index> chosen = all_indices(centres.size());
  std::mt19937_64 random(0);
  shuffle(chosen, random);
  chosen.resize(std::min(chosen.size(), usual_background_rows));
  std::ranges::sort(chosen);
  return centres.select(chosen);
}

Explanation explain_function(const RowFunction& function, const Rows& rows, const Rows& background,
                             const ExplainOptions& options, const Runtime& runtime) {
  const Game game = make_game(rows, background, 0, options);
  return explain_by_coalitions(function, payoffs_by_rows(function, game, runtime), game,
                               most_features_to_enumerate, runtime);
}

Explanation explain_link(const Expansion& function, const Link& link, const Rows& rows,
                         const Rows& background, const ExplainOptions& options,
                         const Runtime& runtime) {
  const RowFunction linked = [&](const Rows& some, const Runtime& own) {
    Matrix values = function_of(function)(some, own);
    for (double& value : values.values) value = link(value);
    return values;
  };
  const Game game = make_game(rows, background, function.centres().columns(), options);
  const auto terms = exact_terms(function, game);
  if (!terms || std::ranges::any_of(*terms, [](const auto& term) { return !term.dots.empty(); })) {
    return explain_function(linked, rows, background, options, runtime);
  }
  return explain_by_coalitions(
      linked, payoffs_by_factors(function.evaluator().sums(), *terms, link, runtime), game,
      most_features_to_enumerate_links, runtime);
}

Explanation explain(const Expansion& functions, const Rows& rows, const Rows& background,
                    const ExplainOptions& options, const Context& context) {
  if (is_precomputed(functions.kernel())) {
    throw InputError(
        "a precomputed kernel does not show the features, so they cannot be explained; fit the "
        "model on the features, with the kernel as an expression or a function");
  }
  const Rows& centres = functions.centres();
  // Without centres the functions are constant, and any background will do.
  const Rows others = background.size() > 0 ? background
                      : centres.size() > 0  ? sample_of_centres(centres)
                                            : rows;
  if (others.size() == 0) throw InputError("a model without centres needs a background");
  const Runtime runtime(context);
  const RowFunction function = function_of(functions);
  // This throws for rows that the model would refuse to predict.
  if (!centres.is_text()) function(rows, runtime);
  const Game game = make_game(rows, others, centres.columns(), options);
  const auto terms = exact_terms(functions, game);
  if (!terms) {
    return explain_by_coalitions(function, payoffs_by_rows(function, game, runtime), game,
                                 most_features_to_enumerate, runtime);
  }
  Explanation explanation = blank_explanation(function, game, runtime);
  record_exact_values(functions.evaluator().sums(), *terms, game, runtime, explanation);
  return explanation;
}

Explanation explain(const LinearModel& model, const Rows& rows, const Rows& background,
                    const ExplainOptions& options, const Context& context) {
  if (background.size() == 0 && rows.size() < 2) {
    throw InputError(
        "a linear model keeps no training rows, so one row has nothing to be compared with; give "
        "a background, such as a sample of the training rows");
  }
  const std::size_t functions = model.weights.rows;
  Matrix identity = zeros(functions, functions);
  for (std::size_t f = 0; f < functions; ++f) identity(f, f) = 1;
  const Expansion expansion(Kernel::linear(),
                            Rows::dense(model.weights.values, model.weights.columns),
                            std::move(identity), model.intercepts);
  if (background.size() > 0) return explain(expansion, rows, background, options, context);
  Explanation explanation = explain(expansion, rows, rows, options, context);
  if (rows.size() < least_rows_for_own_background) {
    explanation.warnings.push_back(
        {.message = fmt::format("a linear model keeps no training rows, so these {} rows are "
                                "compared only with each other; give a background, such as a "
                                "sample of the training rows",
                                rows.size())});
  }
  return explanation;
}

}  // namespace gramian

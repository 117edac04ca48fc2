#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "analysis/explain/shapley.h"
#include "data/arrays.h"
#include "gramian/error.h"
#include "gramian/explain.h"
#include "model/combinations.h"
#include "table/cells/table.h"
#include "table/fit/table_model.h"

namespace gramian {
namespace {

/// The table's columns as the features of an explanation.
struct ColumnFeatures {
  ExplainOptions options;
  std::vector<std::string> names;
  /// For each feature: its first encoded column, and its words if it has any.
  std::vector<std::pair<std::size_t, const std::vector<std::string>*>> vocabularies;
};

ColumnFeatures column_features(const Encoder& encoder, const TableExplainOptions& request) {
  ColumnFeatures found = {{.seed = request.seed}, {}, {}};
  if (encoder.indexed) {
    for (Feature& feature : encoder.features()) found.names.push_back(std::move(feature.name));
    return found;
  }
  std::vector<Index>& of_column = found.options.features;
  for (std::size_t k = 0; k < encoder.columns.size(); ++k) {
    const ColumnSpec& column = encoder.columns[k];
    if (column.type == ColumnType::ignored) continue;
    const auto feature = static_cast<Index>(found.names.size());
    const std::size_t width = encoder.width(k);
    const bool has_words = column.type == ColumnType::text || column.type == ColumnType::sequence;
    if (request.words && has_words && width > 0) found.options.texts.push_back(feature);
    found.names.push_back(column.name);
    found.vocabularies.emplace_back(of_column.size(), &encoder.codings[k].terms);
    of_column.insert(of_column.end(), width, feature);
  }
  return found;
}

/// The last columns may have no encoded features, as a text without a known word has none.
void widen(std::vector<Matrix>& matrices, std::size_t columns) {
  for (Matrix& matrix : matrices) {
    if (matrix.columns == columns) continue;
    Matrix wide = zeros(matrix.rows, columns);
    for (std::size_t row = 0; row < matrix.rows; ++row) {
      std::ranges::copy(row_of(matrix, row), row_of(wide, row).begin());
    }
    matrix = std::move(wide);
  }
}

/// Adds `weight` times the log odds of a pair's second class against its first.
void add_log_odds(const Predictor& machine, ClassPair pair, double weight, Combination& score) {
  const std::size_t classes = machine.classes.size();
  const std::size_t number = pair_number(pair, classes);
  if (const auto* svm = std::get_if<Model>(&machine.model)) {
    score.factors.emplace_back(number, weight * svm->data().probability_a[number]);
    score.constant += weight * svm->data().probability_b[number];
    return;
  }
  const Sigmoid sigmoid = machine.fits_probabilities() ? Sigmoid{-1, 0} : machine.sigmoids[number];
  if (classes > 2) score.factors.emplace_back(pair.first, weight * sigmoid.a);
  score.factors.emplace_back(classes > 2 ? pair.second : 0, -weight * sigmoid.a);
  score.constant += weight * sigmoid.b;
}

double threshold_log_odds(const TableModelData& model) {
  if (!model.threshold) return 0;
  const double odds = model.threshold->probability / (1 - model.threshold->probability);
  return model.threshold->positive == 1 ? std::log(odds) : -std::log(odds);
}

/// A class's score is the mean of its log odds against every class. Where the pairs agree with each
/// other, as in logistic regression, that is its log probability up to a number that all share.
std::vector<Combination> class_scores(const TableModelData& model) {
  const std::size_t classes = model.classes.size();
  std::vector<Combination> scores(classes == 2 ? 1 : classes);
  if (classes == 2) {
    add_log_odds(model.machine, {0, 1}, 1, scores[0]);
    scores[0].constant -= threshold_log_odds(model);
    return scores;
  }
  const double weight = 1 / static_cast<double>(classes);
  for (const ClassPair pair : class_pairs(classes)) {
    add_log_odds(model.machine, pair, -weight, scores[pair.first]);
    add_log_odds(model.machine, pair, weight, scores[pair.second]);
  }
  return scores;
}

/// What the explanation is to add up to, as the model itself computes it.
Matrix answers_of(const TableModelData& model, const Rows& rows, const Context& context) {
  TablePredictions predicted = model.predict_encoded(rows, context);
  if (model.task == TableTask::regression) return {rows.size(), 1, std::move(predicted.values)};
  if (model.task == TableTask::anomaly)
    return {rows.size(), 1, std::move(predicted.anomaly_scores)};
  Matrix& logs = predicted.probabilities;
  for (double& value : logs.values) {
    value = std::log(std::max(value, std::numeric_limits<double>::min()));
  }
  if (logs.columns > 2) {
    for (std::size_t row = 0; row < logs.rows; ++row) {
      const std::span own = row_of(logs, row);
      const double mean = std::reduce(own.begin(), own.end()) / static_cast<double>(own.size());
      for (double& value : own) value -= mean;
    }
    return std::move(logs);
  }
  Matrix odds = zeros(rows.size(), 1);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    odds.values[row] = logs(row, 1) - logs(row, 0) - threshold_log_odds(model);
  }
  return odds;
}

Explanation explain_encoded(const TableModelData& model, const Rows& rows, const Rows& background,
                            const ExplainOptions& options, const Context& context) {
  const Expansion& machine = model.machine.expansion();
  const TargetScale& target = model.target_scale;
  const auto explain_scores = [&](const std::vector<Combination>& scores) {
    return explain(combine_functions(machine, scores), rows, background, options, context);
  };
  if (model.task == TableTask::classification) return explain_scores(class_scores(model));
  if (model.task == TableTask::regression) {
    if (!target.squaring)
      return explain_scores(
          {Combination{.factors = {{0, target.scale}}, .constant = target.centre}});
    const Link restore = [&target](double value) { return target.restore(value); };
    return explain_link(machine, restore, rows, background, options, Runtime(context));
  }
  // An anomaly score is a constant minus the machine's value. The constant changes no Shapley
  // value, and taking the base from the model's own scores includes it.
  Explanation explanation = explain_scores({Combination{.factors = {{0, -1.0}}}});
  double sum = 0;
  for (const double score : answers_of(model, background, context).values) sum += score;
  explanation.base_values = {sum / static_cast<double>(background.size())};
  return explanation;
}

/// What the base and the values lack of the model's answers. Rounding counts as 0, so that rows
/// which need no adjustment all have the same base.
Matrix adjustments_of(const Explanation& explanation, Matrix answers, double unit) {
  // Log odds that are recovered from a probability of 1 - 1e-7 have lost seven of their digits.
  constexpr double rounding = 1e-9;
  for (std::size_t row = 0; row < answers.rows; ++row) {
    for (std::size_t f = 0; f < explanation.values.size(); ++f) {
      double rest = answers(row, f) - explanation.base_values[f];
      double size = unit + std::abs(explanation.base_values[f]);
      for (const double value : row_of(explanation.values[f], row)) {
        rest -= value;
        size += std::abs(value);
      }
      answers(row, f) = std::abs(rest) <= rounding * size ? 0 : rest;
    }
  }
  return answers;
}

Rows background_of(const TableModelData& model, const Table* given, const Rows& rows,
                   std::vector<Warning>& warnings) {
  if (given != nullptr) {
    check_lengths(*given);
    Rows encoded = model.encoder.encode(*given, warnings, model.target);
    if (encoded.size() == 0) throw InputError(given->source + " has no rows for a background");
    return encoded;
  }
  if (model.background.size() > 0) return model.background;
  if (model.machine.centres().size() > 0) return sample_of_centres(model.machine.centres());
  // Without centres the model is a constant, and any row will do.
  return Rows::sparse({0, 0}, {}, {}, rows.columns());
}

std::vector<std::string> function_names(const TableModelData& model) {
  if (model.task == TableTask::regression) return {model.target};
  return model.classes.size() == 2 ? std::vector{model.classes[1]} : model.classes;
}

}  // namespace

Explanation explain(const TableModel& model, const Table& table, const TableExplainOptions& options,
                    const Context& context) {
  const TableModelData& data = model.data();
  check_lengths(table);
  std::vector<Warning> warnings;
  const Rows rows = data.encoder.encode(table, warnings, data.target);
  const Rows background = background_of(data, options.background, rows, warnings);
  ColumnFeatures features = column_features(data.encoder, options);
  Explanation explanation = explain_encoded(data, rows, background, features.options, context);
  widen(explanation.values, features.names.size());
  widen(explanation.standard_errors, features.names.size());

  explanation.adjustments =
      adjustments_of(explanation, answers_of(data, rows, context), data.target_scale.scale);
  for (std::vector<WordValue>& words : explanation.words) {
    for (WordValue& word : words) {
      const auto& [first, vocabulary] = features.vocabularies[word.feature];
      if (word.column >= 0)
        word.word = (*vocabulary)[static_cast<std::size_t>(word.column) - first];
    }
  }
  explanation.feature_names = std::move(features.names);
  if (data.encoder.indexed) explanation.feature_indices = data.encoder.indexed->indices;
  explanation.function_names = function_names(data);
  append(explanation.warnings, warnings);
  explanation.warnings = std::move(warnings);
  return explanation;
}

}  // namespace gramian

#include "export/samples.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "data/arrays.h"
#include "data/row_storage.h"
#include "evaluate/metrics.h"
#include "table/cells/dates.h"
#include "table/fit/table_model.h"

namespace gramian {
namespace {

constexpr std::size_t rows_tried = 16;
constexpr std::size_t most_rows_kept = 8;
/// The samples of a wide model are fewer, so that a self-test still fits a small device.
constexpr std::size_t most_numbers_kept = 1024;

/// Rows that each lie a quarter of the way from one centre to another. Weight vectors say nothing
/// of where rows lie, so their rows are just small numbers.
Matrix rows_among_centres(const PortableSums& sums) {
  Matrix rows = zeros(rows_tried, sums.features);
  const std::size_t count = sums.centres.size();
  for (std::size_t row = 0; row < rows.rows; ++row) {
    if (sums.are_weights) {
      for (std::size_t j = 0; j < rows.columns; ++j) {
        rows(row, j) = std::sin(static_cast<double>((row + 1) * (j + 1)));
      }
      continue;
    }
    const std::size_t near = row * count / rows_tried;
    for (const auto [column, value] : sums.centres.entries(near)) rows(row, column) = 0.75 * value;
    for (const auto [column, value] : sums.centres.entries((near + count / 2) % count)) {
      rows(row, column) += 0.25 * value;
    }
  }
  return rows;
}

/// Inputs whose features are close to these. Every fourth row has a missing value.
Matrix inputs_for(const Matrix& features, const PortableInputs& inputs) {
  Matrix values = zeros(features.rows, inputs.count);
  for (std::size_t row = 0; row < values.rows; ++row) {
    // This stands for a date that counts only by its cycles.
    for (const DateCycle& cycle : inputs.cycles) values(row, cycle.input) = 20000.0 + 37.0 * row;
    for (const ScaledNumber& number : inputs.numbers) {
      double feature = features(row, number.feature);
      if (!inputs.warps.empty()) feature = inputs.warps[number.feature].inverse(feature);
      feature = std::clamp(feature, -largest_encoded_number, largest_encoded_number);
      values(row, number.input) = number.centre + number.scale * feature;
    }
    for (const auto [input, feature] : inputs.unit_vector)
      values(row, input) = features(row, feature);
    for (const OneHot& one_hot : inputs.one_hots) {
      const auto own =
          row_of(features, row)
              .subspan(one_hot.feature, inputs.columns[one_hot.input].categories.size());
      values(row, one_hot.input) = static_cast<double>(std::ranges::max_element(own) - own.begin());
    }
    for (std::size_t k = 0; k < inputs.columns.size(); ++k) {
      if (inputs.columns[k].type == ColumnType::date) values(row, k) = std::floor(values(row, k));
      if (row % 4 == 3 && k == row / 4 % inputs.count) values(row, k) = std::nan("");
    }
  }
  return values;
}

Table table_of_inputs(const Matrix& values, const PortableInputs& inputs, const TableModel& model) {
  Table table;
  if (const std::optional<Index> first = model.first_index()) {
    Matrix shifted = zeros(values.rows, *first + values.columns);
    for (std::size_t row = 0; row < values.rows; ++row) {
      std::ranges::copy(row_of(values, row), &shifted(row, *first));
    }
    table.features = Rows::dense(std::move(shifted.values), shifted.columns);
  }
  std::size_t input = 0;
  const Encoder& encoder = model.data().encoder;
  for (std::size_t k = 0; k < encoder.columns.size(); ++k) {
    if (encoder.columns[k].type == ColumnType::ignored) continue;
    TableColumn column = {encoder.columns[k].name};
    const bool is_used = encoder.width(k) > 0;
    for (std::size_t row = 0; row < values.rows; ++row) {
      const double value = is_used ? values(row, input) : std::nan("");
      if (encoder.columns[k].type == ColumnType::number) {
        column.numbers.push_back(value);
      } else if (std::isnan(value)) {
        column.cells.push_back("");
      } else if (encoder.columns[k].type == ColumnType::date) {
        column.cells.push_back(date_text(value));
      } else {
        column.cells.push_back(inputs.columns[input].categories[static_cast<std::size_t>(value)]);
      }
    }
    table.columns.push_back(std::move(column));
    input += is_used ? 1 : 0;
  }
  return table;
}

/// The rows as the machine takes them.
Rows encoded_samples(const Matrix& values, const ExportSource& source, const PortableModel& model) {
  if (!source.table) return Rows::dense(values.values, values.columns);
  std::vector<Warning> ignored;
  return source.table->data().encoder.encode(table_of_inputs(values, model.inputs, *source.table),
                                             ignored);
}

Matrix exported_functions(const Matrix& values, std::span<const SourceFunction> functions) {
  Matrix exported = zeros(values.rows, functions.size());
  for (std::size_t row = 0; row < values.rows; ++row) {
    for (std::size_t f = 0; f < functions.size(); ++f) {
      exported(row, f) = functions[f].sign * values(row, functions[f].source) + functions[f].shift;
    }
  }
  return exported;
}

Matrix log_odds_of(const Matrix& probabilities, const ClassRule& rule) {
  Matrix odds = zeros(probabilities.rows, rule.classes() == 2 ? 1 : rule.classes());
  for (std::size_t row = 0; row < odds.rows; ++row) {
    std::vector<double> logs;
    for (const double p : row_of(probabilities, row)) {
      logs.push_back(std::log(std::max(p, std::numeric_limits<double>::min())));
    }
    const double mean = std::reduce(logs.begin(), logs.end()) / static_cast<double>(logs.size());
    for (std::size_t c = 0; c < odds.columns; ++c) {
      odds(row, c) = odds.columns == 1 ? logs[1] - logs[0] + rule.log_odds_shift() : logs[c] - mean;
    }
  }
  return odds;
}

void answer_with_classes(const ExportSource& source, const OrderedClasses& classes,
                         const Rows& rows, const Matrix& functions, SampleAnswers& answers) {
  const ClassRule& rule = classes.rule;
  const bool has_probabilities = rule.probability_rule != ProbabilityRule::none;
  Predictions made;
  if (source.table) {
    TablePredictions predicted = source.table->data().predict_encoded(rows, {});
    made.labels = std::move(predicted.values);
    made.probabilities = std::move(predicted.probabilities);
  } else {
    made = source.machine.evaluate(rows, {.probabilities = has_probabilities}, {});
  }
  answers.probabilities = zeros(rows.size(), has_probabilities ? rule.classes() : 0);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t c = 0; c < answers.probabilities.columns; ++c) {
      answers.probabilities(row, c) = made.probabilities(row, classes.order[c]);
    }
  }
  answers.decision_values = rule.decision_form == DecisionForm::values ? functions
                            : rule.decision_form == DecisionForm::log_odds
                                ? log_odds_of(answers.probabilities, rule)
                                : one_against_rest(functions, rule.classes());
  answers.predictions = zeros(rows.size(), 1);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const auto scores = row_of(answers.decision_values, row);
    const std::vector<double>& labels = classes.machine_labels;
    answers.predictions(row, 0) = static_cast<double>(
        rule.breaks_ties ? std::ranges::max_element(scores) - scores.begin()
                         : std::ranges::find(labels, made.labels[row]) - labels.begin());
  }
}

/// How far the row's functions are from giving another answer.
double margin_from_tie(const ClassRule& rule, std::span<const double> functions,
                       std::span<const double> decision_values) {
  std::vector<double> values(functions.begin(), functions.end());
  if (rule.layout == ScoreLayout::by_class) {
    std::ranges::sort(values, std::greater());
    return values[0] - values[1];
  }
  if (rule.threshold) values.push_back(decision_values[0]);
  for (double& value : values) value = std::abs(value);
  return std::ranges::min(values);
}

/// Evenly spaced rows from those that are not among the quarter nearest to a tie.
std::vector<std::size_t> rows_to_test(const PortableModel& model, const Matrix& functions,
                                      const SampleAnswers& answers) {
  std::vector<std::size_t> rows(rows_tried);
  std::iota(rows.begin(), rows.end(), 0);
  if (const ClassRule* rule = model.class_rule()) {
    std::ranges::stable_sort(rows, std::greater(), [&](std::size_t row) {
      return margin_from_tie(*rule, row_of(functions, row), row_of(answers.decision_values, row));
    });
    rows.resize(rows_tried * 3 / 4);
  }
  const std::size_t numbers = answers.inputs.columns + answers.predictions.columns +
                              answers.decision_values.columns + answers.probabilities.columns;
  std::vector<std::size_t> kept(
      std::clamp<std::size_t>(most_numbers_kept / numbers, 1, most_rows_kept));
  for (std::size_t k = 0; k < kept.size(); ++k) kept[k] = rows[k * rows.size() / kept.size()];
  return kept;
}

void keep_only(std::span<const std::size_t> rows, Matrix& matrix) {
  Matrix kept = zeros(rows.size(), matrix.columns);
  for (std::size_t k = 0; k < rows.size() && matrix.columns > 0; ++k) {
    std::ranges::copy(row_of(matrix, rows[k]), &kept(k, 0));
  }
  matrix = std::move(kept);
}

}  // namespace

Samples take_samples(const ExportSource& source, const OrderedClasses& classes,
                     const PortableModel& model) {
  Samples samples;
  SampleAnswers& answers = samples.answers;
  answers.inputs = rows_among_centres(model.sums);
  if (model.inputs.is_encoded) answers.inputs = inputs_for(answers.inputs, model.inputs);
  if (!model.inputs.needs_double()) {
    constexpr double largest = std::numeric_limits<float>::max();
    for (double& value : answers.inputs.values) {
      value = static_cast<float>(std::clamp(value, -largest, largest));
    }
  }
  const Rows rows = encoded_samples(answers.inputs, source, model);
  const Matrix functions = exported_functions(source.machine.expansion()(rows), classes.functions);
  if (const auto* rule = std::get_if<ValueRule>(&model.rule)) {
    answers.predictions = functions;
    for (double& value : answers.predictions.values) {
      value = rule->amplitude ? *rule->amplitude * std::cos(value) : rule->scale.restore(value);
    }
  } else {
    answer_with_classes(source, classes, rows, functions, answers);
  }
  for (std::size_t f = 0; f < functions.columns; ++f) {
    std::vector<double> values(functions.rows);
    for (std::size_t row = 0; row < functions.rows; ++row) values[row] = functions(row, f);
    samples.spreads.push_back(moments_of(values).deviation);
  }
  const std::vector<std::size_t> kept = rows_to_test(model, functions, answers);
  for (Matrix* matrix :
       {&answers.inputs, &answers.predictions, &answers.decision_values, &answers.probabilities}) {
    keep_only(kept, *matrix);
  }
  return samples;
}

}  // namespace gramian

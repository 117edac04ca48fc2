// The description of a model for the writers of C and of ONNX, which read nothing else.

#ifndef GRAMIAN_EXPORT_PORTABLE_MODEL_H
#define GRAMIAN_EXPORT_PORTABLE_MODEL_H

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "export/portable_inputs.h"
#include "export/portable_sums.h"
#include "model/predictor.h"
#include "table/fit/target_scale.h"

namespace gramian {

using ExportedLabels =
    std::variant<std::vector<std::int64_t>, std::vector<double>, std::vector<std::string>>;

/// What the functions of a classifier mean.
enum class ScoreLayout {
  one,       ///< For two classes: one function, which is positive for the second.
  by_class,  ///< A function for each class. The largest wins.
  by_pair    ///< A function for each of class_pairs(), which is a vote for the first if positive.
};

enum class DecisionForm {
  values,            ///< The functions themselves.
  one_against_rest,  ///< As one_against_rest() makes of class pairs.
  log_odds           ///< As TableClassifier.decision_function makes of the probabilities.
};

enum class ProbabilityRule { none, softmax, sigmoids };

/// How the functions turn into a class, decision values and probabilities.
struct ClassRule {
  ExportedLabels labels = {};
  ScoreLayout layout = ScoreLayout::one;
  std::vector<std::size_t> tie_order = {};  ///< All classes. The earlier one wins a tie.
  bool breaks_ties = false;  ///< Whether one_against_rest() decides, and not the votes alone.
  /// Whether the labels are -1 for an outlier and 1 for an inlier, and not classes of the user's.
  bool is_one_class = false;
  DecisionForm decision_form = DecisionForm::values;
  ProbabilityRule probability_rule = ProbabilityRule::none;
  /// For each class pair, the probability of its first class, given the value that favours that.
  std::vector<Sigmoid> sigmoids = {};
  bool favours_decided = false;  ///< Whether favour_decided() mends the probabilities.
  std::optional<Threshold> threshold = {};

  [[nodiscard]] std::size_t classes() const { return tie_order.size(); }
  /// What is added to the log odds of the second of two classes, so that 0 is the threshold.
  [[nodiscard]] double log_odds_shift() const;
};

/// How the functions turn into numbers.
struct ValueRule {
  TargetScale scale = {};
  /// For Fourier features. If present, a value is this times the cosine of its function.
  std::optional<double> amplitude = {};
  bool is_flat = false;  ///< Whether a row has one value, and not a list of them.
};

/// Some rows, and the library's own answers for them.
struct SampleAnswers {
  Matrix inputs = {};
  Matrix predictions = {};  ///< The place of the class, or else the values.
  Matrix decision_values = {};
  Matrix probabilities = {};
};

struct PortableModel {
  std::string kernel_text;  ///< For people to read.
  PortableInputs inputs;
  PortableSums sums;
  std::variant<ClassRule, ValueRule> rule;
  SampleAnswers samples = {};
  /// Whether the kernel and the sums may be computed in float.
  bool float_suffices = false;

  /// Null unless the model classifies.
  [[nodiscard]] const ClassRule* class_rule() const { return std::get_if<ClassRule>(&rule); }
  /// Requires a model that classifies.
  [[nodiscard]] std::size_t decision_values() const;
};

}  // namespace gramian

#endif

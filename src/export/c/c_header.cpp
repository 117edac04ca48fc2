#include <fmt/format.h>

#include "export/c/c_parts.h"

namespace gramian {
namespace {

/// The part of a constant's name that comes from the user's text, or else from its number.
std::string constant_part(std::string_view text, std::size_t number) {
  constexpr std::size_t longest = 40;
  const std::string words = c_words(c_words(text).substr(0, longest));
  if (words.empty()) return std::to_string(number);
  const bool is_negative =
      text.starts_with('-') && text.size() > 1 && text[1] >= '0' && text[1] <= '9';
  return (is_negative ? "MINUS_" : "") + in_capitals(words);
}

std::string_view column_advice(const InputColumn& column) {
  if (column.type == ColumnType::category) return "the code of a category";
  return column.type == ColumnType::date ? "a date, in days since 1970-01-01" : "a number";
}

void add_column_constants(const std::vector<InputColumn>& columns, CText& c) {
  // No other public name has _COLUMN_ or _CODE_ after the model's own name.
  UniqueNames names;
  std::vector<std::string> parts;
  c.add("\n/* The place of each column in `features`. A missing value is NAN. */\nenum {\n");
  for (std::size_t k = 0; k < columns.size(); ++k) {
    parts.push_back(names.take(constant_part(columns[k].name, k)));
    c.add("  @NAME@_COLUMN_@part@ = @place@, /* @text@: @advice@ */\n",
          {{"part", parts[k]},
           {"place", std::to_string(k)},
           {"text", c_string(columns[k].name)},
           {"advice", std::string(column_advice(columns[k]))}});
  }
  c.add("};\nextern const char *const @name@_columns[@NAME@_FEATURES];\n");
  UniqueNames codes;
  bool has_categories = false;
  for (std::size_t k = 0; k < columns.size(); ++k) {
    const std::vector<std::string>& categories = columns[k].categories;
    if (categories.empty()) continue;
    has_categories = true;
    c.add("\n/* The categories of @text@. Any other is -1. */\nenum {\n",
          {{"text", c_string(columns[k].name)}});
    for (std::size_t code = 0; code < categories.size(); ++code) {
      const std::string& text = categories[code];
      c.add("  @NAME@_CODE_@part@ = @code@, /* @text@ */\n",
            {{"part",
              codes.take(parts[k] + '_' + (text.empty() ? "MISSING" : constant_part(text, code)))},
             {"code", std::to_string(code)},
             {"text", text.empty() ? "the same as NAN" : c_string(text)}});
    }
    c.add("};\n");
  }
  if (!has_categories) return;
  c.add(R"(
/* The code of the column's category with this text in UTF-8, or else -1. ASCII white space around
 * the text is ignored, as it was in training. */
int @name@_category_code(int column, const char *text);
)");
}

std::string decision_advice(const ClassRule& rule) {
  if (rule.is_one_class) return "one value, which is positive for an inlier";
  if (rule.layout == ScoreLayout::one) return "one value, which is positive for class 1";
  if (rule.layout == ScoreLayout::by_pair && rule.decision_form == DecisionForm::values) {
    return "a value for each pair of classes (0, 1), (0, 2), ..., positive for its first";
  }
  return "a score for each class";
}

void declare_classifier(const PortableModel& model, const ClassRule& rule, CText& c) {
  c.add("#define @NAME@_DECISION_VALUES @count@\n",
        {{"count", std::to_string(model.decision_values())}});
  c.add(rule.is_one_class ? "\n/* Returns 1 for an inlier, and -1 for an outlier. */\n"
                          : R"(#define @NAME@_CLASSES @count@

/* The labels, as UTF-8. */
extern const char *const @name@_classes[@NAME@_CLASSES];

/* Returns the place of the predicted class in @name@_classes. */
)",
        {{"count", std::to_string(rule.classes())}});
  c.add(R"(int @name@_predict(const @input@ *features);

/* Writes @advice@. */
void @name@_decision_function(const @input@ *features, float *values);
)",
        {{"advice", decision_advice(rule)}});
  if (rule.probability_rule == ProbabilityRule::none) return;
  c.add(R"(
/* Writes the probability of each class. */
#define @NAME@_HAS_PROBABILITIES 1
void @name@_predict_proba(const @input@ *features, float *probabilities);
)");
}

void declare_regressor(const PortableModel& model, const ValueRule& rule, CText& c) {
  c.add("#define @NAME@_OUTPUTS @count@\n\n", {{"count", std::to_string(model.sums.functions)}});
  c.add(rule.is_flat
            ? "/* Returns the predicted value. */\nfloat @name@_predict(const @input@ *features);\n"
            : R"(/* Writes @NAME@_OUTPUTS values. */
void @name@_predict(const @input@ *features, float *values);
)");
}

}  // namespace

void add_c_header(const PortableModel& model, CText& c) {
  c.add(R"(@mark@, in C99. Link it with libm.
 *
 * Kernel: @kernel@
 * @what@: @count@
 * Arithmetic: @real@
 *
 * Each function takes one row of @NAME@_FEATURES numbers. None allocates memory or keeps any state.
 * Do not compile the source with -ffast-math, which ignores NAN and reorders sums.
 */

#ifndef GRAMIAN_EXPORTED_@NAME@_H
#define GRAMIAN_EXPORTED_@NAME@_H

#ifdef __cplusplus
extern "C" {
#endif

#define @NAME@_FEATURES @features@
)",
        {{"kernel", c_string(model.kernel_text)},
         {"count", std::to_string(model.sums.centres.size())},
         {"what", model.sums.are_weights ? "Weight vectors" : "Centres"},
         {"real", std::string(c_type(c.real()))},
         {"features", std::to_string(model.inputs.count)}});
  if (const ClassRule* rule = model.class_rule()) {
    declare_classifier(model, *rule, c);
  } else {
    declare_regressor(model, std::get<ValueRule>(model.rule), c);
  }
  if (!model.inputs.columns.empty()) add_column_constants(model.inputs.columns, c);
  c.add(R"(
/* Exists if the source is compiled with @NAME@_SELF_TEST defined. It predicts some stored rows, and
 * returns how many of the answers differ from gramian's own. So 0 is a pass. */
int @name@_self_test(void);

#ifdef __cplusplus
}
#endif

#endif
)");
}

}  // namespace gramian

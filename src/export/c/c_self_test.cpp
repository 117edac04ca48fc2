#include "export/c/c_parts.h"

namespace gramian {
namespace {

/// Each returns the statements that check row r.
std::string add_expected_classes(const SampleAnswers& samples, const ClassRule& rule, CText& c) {
  std::vector<std::string> classes;
  for (const double place : samples.predictions.values) {
    classes.push_back(
        std::to_string(rule.is_one_class && place == 0 ? -1 : static_cast<int>(place)));
  }
  c.add_array("int", "expected_labels", classes);
  c.add_numbers("expected_values", samples.decision_values.values, CReal::single);
  std::string checks = R"(    float values[@NAME@_DECISION_VALUES];
    if (@name@_predict(row) != expected_labels[r]) ++wrong;
    @name@_decision_function(row, values);
    wrong += count_wrong(values, expected_values, r, @NAME@_DECISION_VALUES);
)";
  if (rule.probability_rule == ProbabilityRule::none) return checks;
  c.add_numbers("expected_probabilities", samples.probabilities.values, CReal::single);
  return checks + R"(    float probabilities[CLASSES];
    @name@_predict_proba(row, probabilities);
    wrong += count_wrong(probabilities, expected_probabilities, r, CLASSES);
)";
}

std::string add_expected_values(const SampleAnswers& samples, const ValueRule& rule, CText& c) {
  c.add_numbers("expected_values", samples.predictions.values, CReal::single);
  return std::string("    float values[FUNCTIONS];\n") +
         (rule.is_flat ? "    values[0] = @name@_predict(row);\n"
                       : "    @name@_predict(row, values);\n") +
         "    wrong += count_wrong(values, expected_values, r, FUNCTIONS);\n";
}

}  // namespace

void add_c_self_test(const PortableModel& model, CText& c) {
  const SampleAnswers& samples = model.samples;
  const CReal input = model.inputs.needs_double() ? CReal::twice : CReal::single;
  c.add(
      "\n#ifdef @NAME@_SELF_TEST\n\n/* Made-up rows, and the answers that gramian gave for them. "
      "*/\n");
  std::vector<std::string> inputs;
  for (const double value : samples.inputs.values) {
    inputs.push_back(value == 0 ? "0" : c_number(value, input));
  }
  c.add_array(c_type(input), "test_rows", inputs);
  const ClassRule* rule = model.class_rule();
  const std::string checks = rule != nullptr
                                 ? add_expected_classes(samples, *rule, c)
                                 : add_expected_values(samples, std::get<ValueRule>(model.rule), c);
  c.add(R"(
static int count_wrong(const float *found, const float *expected, size_t r, size_t count) {
  int wrong = 0;
  for (size_t k = 0; k < count; ++k) {
    const float value = expected[r * count + k];
    const float allowed = 1e-3f * (fabsf(value) > 1 ? fabsf(value) : 1);
    if (!(fabsf(found[k] - value) <= allowed)) ++wrong;
  }
  return wrong;
}

int @name@_self_test(void) {
  int wrong = 0;
  for (size_t r = 0; r < @rows@; ++r) {
    const @input@ *row = &test_rows[r * @NAME@_FEATURES];
@checks@  }
  return wrong;
}

#endif
)",
        {{"rows", std::to_string(samples.inputs.rows)}, {"checks", c.expand(checks)}});
}

}  // namespace gramian

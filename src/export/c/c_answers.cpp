#include <fmt/format.h>

#include "export/c/c_parts.h"
#include "model/probabilities.h"

namespace gramian {
namespace {

void add_c_labels(const ExportedLabels& labels, CText& c) {
  std::vector<std::string> texts;
  std::visit(
      [&](const auto& all) {
        for (const auto& label : all) texts.push_back(fmt::format("{}", label));
      },
      labels);
  c.add_strings("", c.expand("@name@_classes"), texts);
}

void add_c_one_against_rest(CText& c) {
  c.add(R"(
/* A class's votes, plus less than a third of a vote that grows with its summed values. */
static void one_against_rest(const real *values, real *scores) {
  real sums[CLASSES];
  for (size_t i = 0; i < CLASSES; ++i) scores[i] = sums[i] = 0;
  for (size_t i = 0, pair = 0; i < CLASSES; ++i) {
    for (size_t j = i + 1; j < CLASSES; ++j, ++pair) {
      scores[values[pair] >= 0 ? i : j] += 1;
      sums[i] += values[pair];
      sums[j] -= values[pair];
    }
  }
  for (size_t i = 0; i < CLASSES; ++i) scores[i] += sums[i] / (fabs@f@(sums[i]) + 1) / 3;
}
)");
}

void add_c_decide(const ClassRule& rule, CText& c) {
  if (rule.layout == ScoreLayout::one) {
    c.add("\nstatic size_t decide(const real *values) { return values[0] @above@ 0 ? 1 : 0; }\n",
          {{"above", rule.tie_order[0] == 0 ? ">" : ">="}});
    return;
  }
  c.add("\n/* The earlier of these classes wins a tie. */\n");
  c.add_indices("tie_order", rule.tie_order);
  c.add("\nstatic size_t decide(const real *values) {\n");
  if (rule.layout == ScoreLayout::by_class) {
    c.add("  const real *scores = values;\n");
  } else if (rule.breaks_ties) {
    c.add("  real scores[CLASSES];\n  one_against_rest(values, scores);\n");
  } else {
    c.add(R"(  size_t scores[CLASSES];
  for (size_t i = 0; i < CLASSES; ++i) scores[i] = 0;
  for (size_t i = 0, pair = 0; i < CLASSES; ++i) {
    for (size_t j = i + 1; j < CLASSES; ++j, ++pair) ++scores[values[pair] > 0 ? i : j];
  }
)");
  }
  c.add(R"(  size_t best = tie_order[0];
  for (size_t k = 1; k < CLASSES; ++k) {
    if (scores[tie_order[k]] > scores[best]) best = tie_order[k];
  }
  return best;
}
)");
}

void add_c_softmax(const ClassRule& rule, CText& c) {
  c.add("\nstatic void find_probabilities(const real *values, double *p) {\n");
  c.add(rule.layout == ScoreLayout::one
            ? "  p[0] = 0;\n  p[1] = (double)values[0];\n"
            : "  for (size_t i = 0; i < CLASSES; ++i) p[i] = (double)values[i];\n");
  c.add(R"(  double largest = p[0];
  double total = 0;
  for (size_t i = 1; i < CLASSES; ++i) largest = p[i] > largest ? p[i] : largest;
  for (size_t i = 0; i < CLASSES; ++i) total += p[i] = exp(p[i] - largest);
  for (size_t i = 0; i < CLASSES; ++i) p[i] /= total;
}
)");
}

/// Adds couple(values, p), as write_probabilities() has it.
void add_c_coupling(const ClassRule& rule, CText& c) {
  std::vector<double> sigmoids;
  for (const Sigmoid sigmoid : rule.sigmoids)
    sigmoids.insert(sigmoids.end(), {sigmoid.a, sigmoid.b});
  c.add("\n");
  c.add_numbers("sigmoids", sigmoids, c.real());
  c.add(R"(
/* Platt's probability of a pair's first class, given the value that favours that class. */
static double pair_probability(size_t pair, real value) {
  const double least = @least@;
  const double p =
      1 / (1 + exp((double)sigmoids[2 * pair] * (double)value + (double)sigmoids[2 * pair + 1]));
  return p < least ? least : p > 1 - least ? 1 - least : p;
}
)",
        {{"least", c_number(least_pair_probability)}});
  if (rule.layout == ScoreLayout::one) {
    c.add(R"(
static void couple(const real *values, double *p) {
  p[0] = pair_probability(0, -values[0]);
  p[1] = 1 - p[0];
}
)");
    return;
  }
  c.add(
      R"(
/* The place of row i and column j, with j <= i, in the lower half of a matrix. */
static size_t lower(size_t i, size_t j) { return i * (i + 1) / 2 + j; }

/* The second method of Wu, Lin and Weng (2004): solve Q p = 1, and scale p to a sum of 1. */
static void couple(const real *values, double *p) {
  double q[CLASSES * (CLASSES + 1) / 2];
  double total = 0;
  for (size_t i = 0; i < CLASSES; ++i) p[i] = q[lower(i, i)] = 1;
  for (size_t i = 0, pair = 0; i < CLASSES; ++i) {
    for (size_t j = i + 1; j < CLASSES; ++j, ++pair) {
      const double r = pair_probability(pair, @value@);
      q[lower(i, i)] += (1 - r) * (1 - r);
      q[lower(j, j)] += r * r;
      q[lower(j, i)] = 1 - r * (1 - r);
    }
  }
  /* Q is positive definite, so elimination needs no pivots. */
  for (size_t k = 0; k < CLASSES; ++k) {
    for (size_t i = k + 1; i < CLASSES; ++i) {
      const double factor = q[lower(i, k)] / q[lower(k, k)];
      for (size_t j = k + 1; j <= i; ++j) q[lower(i, j)] -= factor * q[lower(j, k)];
      p[i] -= factor * p[k];
    }
  }
  for (size_t k = CLASSES; k-- > 0;) {
    for (size_t i = k + 1; i < CLASSES; ++i) p[k] -= q[lower(i, k)] * p[i];
    p[k] /= q[lower(k, k)];
  }
  for (size_t i = 0; i < CLASSES; ++i) total += p[i] = p[i] > 0 ? p[i] : 0;
  for (size_t i = 0; i < CLASSES; ++i) p[i] /= total;
}
)",
      {{"value", rule.layout == ScoreLayout::by_pair ? "values[pair]" : "values[i] - values[j]"}});
}

void add_c_sigmoids(const ClassRule& rule, CText& c) {
  add_c_coupling(rule, c);
  c.add(
      "\nstatic void find_probabilities(const real *values, double *p) {\n  couple(values, p);\n");
  if (rule.favours_decided) {
    c.add(
        R"(  /* Moves just enough probability to the decided class to make it the most probable. */
  const size_t decided = decide(values);
  double rival = 0;
  for (size_t i = 0; i < CLASSES; ++i) rival = i != decided && p[i] > rival ? p[i] : rival;
  const double lead = p[decided] - rival;
  if (lead >= @lead@) return;
  const double moved = (@lead@ - lead) / (1 - lead);
  for (size_t i = 0; i < CLASSES; ++i) p[i] *= 1 - moved;
  p[decided] += moved;
)",
        {{"lead", c_number(least_lead)}});
  }
  c.add("}\n");
}

void add_c_predict(const ClassRule& rule, CText& c) {
  c.add(R"(
int @name@_predict(const @input@ *features) {
  real values[FUNCTIONS];
  evaluate(features, values);
)");
  if (const auto& threshold = rule.threshold) {
    c.add(R"(  double p[CLASSES];
  find_probabilities(values, p);
  return p[@positive@] >= @least@ ? @positive@ : @other@;
}
)",
          {{"positive", std::to_string(threshold->positive)},
           {"other", std::to_string(1 - threshold->positive)},
           {"least", c_number(threshold->probability)}});
  } else {
    c.add(rule.is_one_class ? "  return decide(values) == 1 ? 1 : -1;\n}\n"
                            : "  return (int)decide(values);\n}\n");
  }
}

void add_c_decision_function(const ClassRule& rule, CText& c) {
  c.add(R"(
void @name@_decision_function(const @input@ *features, float *values) {
  real functions[FUNCTIONS];
  evaluate(features, functions);
)");
  if (rule.decision_form == DecisionForm::values) {
    c.add("  for (size_t f = 0; f < FUNCTIONS; ++f) values[f] = (float)functions[f];\n}\n");
    return;
  }
  if (rule.decision_form == DecisionForm::one_against_rest) {
    c.add(R"(  real scores[CLASSES];
  one_against_rest(functions, scores);
  for (size_t i = 0; i < CLASSES; ++i) values[i] = (float)scores[i];
}
)");
    return;
  }
  c.add(R"(  double logs[CLASSES];
  find_probabilities(functions, logs);
  for (size_t i = 0; i < CLASSES; ++i) logs[i] = log(logs[i] > DBL_MIN ? logs[i] : DBL_MIN);
)");
  c.add(rule.classes() == 2 ? "  values[0] = (float)(logs[1] - logs[0] + @shift@);\n}\n"
                            : R"(  double total = 0;
  for (size_t i = 0; i < CLASSES; ++i) total += logs[i];
  for (size_t i = 0; i < CLASSES; ++i) values[i] = (float)(logs[i] - total / CLASSES);
}
)",
        {{"shift", c_number(rule.log_odds_shift())}});
}

void add_c_classifier(const ClassRule& rule, CText& c) {
  if (!rule.is_one_class) {
    c.add("\n#define CLASSES @NAME@_CLASSES\n");
    add_c_labels(rule.labels, c);
  }
  if (rule.decision_form == DecisionForm::one_against_rest) add_c_one_against_rest(c);
  if (!rule.threshold || rule.favours_decided) add_c_decide(rule, c);
  if (rule.probability_rule == ProbabilityRule::softmax) add_c_softmax(rule, c);
  if (rule.probability_rule == ProbabilityRule::sigmoids) add_c_sigmoids(rule, c);
  add_c_predict(rule, c);
  add_c_decision_function(rule, c);
  if (rule.probability_rule == ProbabilityRule::none) return;
  c.add(R"(
void @name@_predict_proba(const @input@ *features, float *probabilities) {
  real values[FUNCTIONS];
  double p[CLASSES];
  evaluate(features, values);
  find_probabilities(values, p);
  for (size_t i = 0; i < CLASSES; ++i) probabilities[i] = (float)p[i];
}
)");
}

void add_c_regressor(const ValueRule& rule, CText& c) {
  const TargetScale& scale = rule.scale;
  c.add("\nstatic float output_of(real function) {\n");
  if (rule.amplitude) {
    c.add("  return (float)(@size@ * cos((double)function));\n",
          {{"size", c_number(*rule.amplitude)}});
  } else if (scale.centre == 0 && scale.scale == 1 && !scale.squaring) {
    c.add("  return (float)function;\n");
  } else {
    const Squaring squaring = scale.squaring.value_or(Squaring{});
    c.add(scale.squaring ? R"(  /* The machine predicts the square root of the target. */
  const double root = fmax(@centre@ + @scale@ * (double)function, 0);
  return (float)fmax(@offset@ + @factor@ * root * root, 0);
)"
                         : "  return (float)(@centre@ + @scale@ * (double)function);\n",
          {{"centre", c_number(scale.centre)},
           {"scale", c_number(scale.scale)},
           {"offset", c_number(squaring.offset)},
           {"factor", c_number(squaring.factor)}});
  }
  c.add(rule.is_flat ? R"(}

float @name@_predict(const @input@ *features) {
  real functions[FUNCTIONS];
  evaluate(features, functions);
  return output_of(functions[0]);
}
)"
                     : R"(}

void @name@_predict(const @input@ *features, float *values) {
  real functions[FUNCTIONS];
  evaluate(features, functions);
  for (size_t f = 0; f < FUNCTIONS; ++f) values[f] = output_of(functions[f]);
}
)");
}

}  // namespace

void add_c_answers(const PortableModel& model, CText& c) {
  if (const ClassRule* rule = model.class_rule()) return add_c_classifier(*rule, c);
  add_c_regressor(std::get<ValueRule>(model.rule), c);
}

}  // namespace gramian

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "export/c/c_parts.h"

namespace gramian {
namespace {

/// The function that gives one term of a measure.
struct CTerm {
  std::string_view name;
  std::string_view value;
};

CTerm c_term(MeasureKind kind) {
  switch (kind) {
    case MeasureKind::squared_distance:
      return {"squared_difference", "(x - z) * (x - z)"};
    case MeasureKind::l1_distance:
      return {"absolute_difference", "fabs@f@(x - z)"};
    case MeasureKind::chi2_distance:
      return {"chi2_difference", "x + z > 0 ? (x - z) * (x - z) / (x + z) : 0"};
    case MeasureKind::intersection:
      return {"smaller", "x < z ? x : z"};
    default:
      return {"product", "x * z"};
  }
}

/// What a formula sets the row against.
enum class Against { itself, dense_centre, sparse_centre };

/// Writes one formula as the statements of a function, which can see `row`, and the centre `c`.
class CFormula {
 public:
  /// `tag` tells its arrays from those of other formulas.
  CFormula(const Formula& formula, Against against, std::string tag, std::size_t features, CText& c)
      : formula_(formula), against_(against), tag_(std::move(tag)), features_(features), c_(c) {}

  void add_arrays() {
    for (std::size_t m = 0; m < formula_.measures.size(); ++m) {
      const PortableMeasure& measure = formula_.measures[m];
      if (measure.kind == MeasureKind::inverse_lengths) continue;
      if (has_weights(measure)) {
        c_.add_numbers(array("weights", m),
                       is_sparse() ? measure.weight_by_feature(features_) : measure.weights,
                       c_.real());
      }
      if (measure.columns && !measure.columns->empty() && !is_sparse()) {
        c_.add_indices(array("columns", m),
                       std::vector<std::size_t>(measure.columns->begin(), measure.columns->end()));
      }
    }
  }

  /// A sparse centre corrects the distance from the origin, in the features that it has.
  void add_distances_from_origin() {
    for (std::size_t m = 0; m < formula_.measures.size(); ++m) {
      if (!is_distance(formula_.measures[m].kind)) continue;
      c_.add(R"(  row->from_origin[@m@] = 0;
  for (size_t j = 0; j < WIDTH; ++j) row->from_origin[@m@] += @weight@@term@((real)x[j], 0);
)",
             fields(m, "j"));
    }
  }

  /// Returns the name of the result.
  std::string add_statements() {
    for (std::size_t m = 0; m < formula_.measures.size(); ++m) add_measure(m);
    for (const Step& step : formula_.steps) {
      c_.add("  const real v@out@ = @value@;\n",
             {{"out", std::to_string(step.out)}, {"value", step_value(step)}});
    }
    return fmt::format("v{}", formula_.result());
  }

 private:
  [[nodiscard]] bool is_sparse() const { return against_ == Against::sparse_centre; }

  [[nodiscard]] bool has_weights(const PortableMeasure& measure) const {
    return !measure.weights.empty() || (is_sparse() && measure.columns);
  }

  [[nodiscard]] std::string array(std::string_view what, std::size_t m) const {
    return fmt::format("{}{}_{}", tag_, what, m);
  }

  [[nodiscard]] CText::Fields fields(std::size_t m, std::string_view weight_index) const {
    const PortableMeasure& measure = formula_.measures[m];
    return {{"m", std::to_string(m)},
            {"term", std::string(c_term(measure.kind).name)},
            {"weight", has_weights(measure)
                           ? fmt::format("(real){}[{}] * ", array("weights", m), weight_index)
                           : ""}};
  }

  void add_measure(std::size_t m) {
    const PortableMeasure& measure = formula_.measures[m];
    if (measure.kind == MeasureKind::inverse_lengths) {
      c_.add(
          against_ == Against::itself
              ? "  const real v@m@ = row->inverse_lengths[@n@] * row->inverse_lengths[@n@];\n"
              : "  const real v@m@ = row->inverse_lengths[@n@] * (real)inverse_lengths_@n@[c];\n",
          {{"m", std::to_string(m)}, {"n", std::to_string(measure.length)}});
    } else if (is_sparse()) {
      add_sparse_measure(m);
    } else {
      add_dense_measure(m);
    }
  }

  void add_dense_measure(std::size_t m) {
    const PortableMeasure& measure = formula_.measures[m];
    const bool has_columns = measure.columns && !measure.columns->empty();
    CText::Fields all = fields(m, "k");
    all["j"] = has_columns ? array("columns", m) + "[k]" : "k";
    all["z"] = against_ == Against::itself ? "row->x[j]" : "centres[c * WIDTH + j]";
    // Weights of 0 are left out, and perhaps all are.
    if (measure.terms(features_) == 0) all["weight"] = "0 * ";
    all["count"] = has_columns ? std::to_string(measure.terms(features_)) : "WIDTH";
    c_.add(R"(  real v@m@ = 0;
  for (size_t k = 0; k < @count@; ++k) {
    const size_t j = @j@;
    v@m@ += @weight@@term@((real)row->x[j], (real)@z@);
  }
)",
           all);
  }

  void add_sparse_measure(std::size_t m) {
    c_.add(is_distance(formula_.measures[m].kind) ? R"(  real v@m@ = row->from_origin[@m@];
  for (size_t k = entry_starts[c]; k < entry_starts[c + 1]; ++k) {
    const size_t j = entry_features[k];
    const real x = (real)row->x[j];
    v@m@ += @weight@(@term@(x, (real)entry_values[k]) - @term@(x, 0));
  }
  if (v@m@ < 0) v@m@ = 0;
)"
                                                  : R"(  real v@m@ = 0;
  for (size_t k = entry_starts[c]; k < entry_starts[c + 1]; ++k) {
    const size_t j = entry_features[k];
    v@m@ += @weight@@term@((real)row->x[j], (real)entry_values[k]);
  }
)",
           fields(m, "j"));
  }

  [[nodiscard]] std::string step_value(const Step& step) const {
    const auto number = [this](double value) { return c_number(value, c_.real()); };
    const std::string times = step.a == 1 ? "" : number(step.a) + " * ";
    const std::string scaled = fmt::format("{}v{}", times, step.x);
    std::string affine = step.b == 0 ? scaled : scaled + " + " + number(step.b);
    switch (step.kind) {
      case StepKind::constant:
        return number(step.b);
      case StepKind::power:
        return step.degree == 1 ? affine : fmt::format("whole_power({}, {})", affine, step.degree);
      case StepKind::decay:
        return c_.expand("exp@f@(-(@x@))", {{"x", scaled}});
      case StepKind::exp:
        return c_.expand("exp@f@(@x@)", {{"x", scaled}});
      case StepKind::matern:
        return fmt::format("matern({}, {})", scaled, step.degree);
      case StepKind::tanh:
        return c_.expand("tanh@f@(@x@)", {{"x", affine}});
      case StepKind::add:
        return fmt::format("{} + v{}", scaled, step.y);
      case StepKind::multiply:
      case StepKind::rescale:
        break;
    }
    return fmt::format("v{} * v{}", step.x, step.y);
  }

  const Formula& formula_;
  Against against_;
  std::string tag_;
  std::size_t features_;
  CText& c_;
};

/// Adds only the functions that are called, since compilers warn of the others.
void add_c_helpers(const PortableKernel& kernel, CText& c) {
  std::set<MeasureKind> measures;
  std::set<StepKind> steps;
  const auto note = [&](const Formula& formula) {
    for (const PortableMeasure& measure : formula.measures) measures.insert(measure.kind);
    for (const Step& step : formula.steps) {
      if (step.kind != StepKind::power || step.degree != 1) steps.insert(step.kind);
    }
  };
  note(kernel.formula);
  for (const InverseLength& length : kernel.lengths) note(length.self);
  measures.erase(MeasureKind::inverse_lengths);
  for (const MeasureKind kind : measures) {
    const CTerm term = c_term(kind);
    c.add("\nstatic real @term@(real x, real z) { return @value@; }\n",
          {{"term", std::string(term.name)}, {"value", c.expand(term.value)}});
  }
  if (steps.contains(StepKind::power)) {
    c.add(R"(
static real whole_power(real base, unsigned long exponent) {
  real power = 1;
  for (; exponent > 0; exponent /= 2, base *= base) {
    if (exponent % 2 == 1) power *= base;
  }
  return power;
}
)");
  }
  if (steps.contains(StepKind::matern)) {
    c.add(R"(
static real matern(real square, int degree) {
  const real r = sqrt@f@(square);
  if (r > 800) return 0;
  return (1 + (degree > 0 ? r : 0) + (degree > 1 ? r * r / 3 : 0)) * exp@f@(-r);
}
)");
  }
}

void add_c_centres(const PortableSums& sums, CText& c) {
  c.add(sums.are_weights ? "\n/* Each function has one centre, which is its weight vector. */\n"
                         : "\n");
  if (sums.is_sparse) {
    const SparseArrays arrays = sparse_arrays(sums.centres);
    c.add("/* Centre c is 0 but for the entries from entry_starts[c] up to the next start. */\n");
    c.add_indices("entry_starts", arrays.starts);
    c.add_indices("entry_features", arrays.columns);
    c.add_numbers("entry_values", arrays.values, c.real());
  } else {
    c.add_numbers("centres", dense_centres(sums), c.real());
  }
  // A length that only another length uses is never taken of a centre.
  for (const PortableMeasure& measure : sums.kernel.formula.measures) {
    if (measure.kind != MeasureKind::inverse_lengths) continue;
    c.add_numbers(fmt::format("inverse_lengths_{}", measure.length),
                  sums.kernel.lengths[measure.length].of_centres, c.real());
  }
}

}  // namespace

void add_c_kernel(const PortableSums& sums, CText& c) {
  const PortableKernel& kernel = sums.kernel;
  add_c_centres(sums, c);
  CFormula formula(kernel.formula, sums.is_sparse ? Against::sparse_centre : Against::dense_centre,
                   "", sums.features, c);
  formula.add_arrays();
  add_c_helpers(kernel, c);

  const bool starts_at_origin =
      sums.is_sparse &&
      std::ranges::any_of(kernel.formula.measures, is_distance, &PortableMeasure::kind);
  c.add(
      "\n/* A row, and what the kernel needs of it alone. */\nstruct row {\n  const feature *x;\n");
  if (!kernel.lengths.empty()) {
    c.add("  real inverse_lengths[@n@];\n", {{"n", std::to_string(kernel.lengths.size())}});
  }
  if (starts_at_origin) {
    c.add("  real from_origin[@n@];\n", {{"n", std::to_string(kernel.formula.measures.size())}});
  }
  c.add("};\n\n");

  std::string lengths;
  for (std::size_t n = 0; n < kernel.lengths.size(); ++n) {
    CFormula self(kernel.lengths[n].self, Against::itself, fmt::format("length_{}_", n),
                  sums.features, c);
    self.add_arrays();
    c.add("static real inverse_length_@n@(const struct row *row) {\n", {{"n", std::to_string(n)}});
    const std::string square = self.add_statements();
    c.add("  return @square@ > 0 ? 1 / sqrt@f@(@square@) : 0;\n}\n\n", {{"square", square}});
    lengths += fmt::format("  row->inverse_lengths[{0}] = inverse_length_{0}(row);\n", n);
  }
  c.add("static void start_row(struct row *row, const feature *x) {\n  row->x = x;\n@lengths@",
        {{"lengths", lengths}});
  if (starts_at_origin) formula.add_distances_from_origin();
  c.add("}\n\n/* K(row, centre c) */\nstatic real kernel(const struct row *row, size_t c) {\n");
  const std::string result = formula.add_statements();
  c.add("  return @result@;\n}\n", {{"result", result}});
}

}  // namespace gramian

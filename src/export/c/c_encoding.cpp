#include <fmt/format.h>

#include <algorithm>

#include "export/c/c_parts.h"

namespace gramian {
namespace {

void add_c_names(const PortableInputs& inputs, CText& c) {
  std::vector<std::string> names;
  std::vector<std::string> categories;
  std::vector<std::size_t> starts = {0};
  for (const InputColumn& column : inputs.columns) {
    names.push_back(column.name);
    categories.insert(categories.end(), column.categories.begin(), column.categories.end());
    starts.push_back(categories.size());
  }
  c.add("\n");
  c.add_strings("", c.expand("@name@_columns"), names);
  if (categories.empty()) return;
  c.add_strings("static ", "categories", categories);
  c.add_indices("category_starts", starts);
  c.add(R"(
static const char *after_spaces(const char *text) {
  while (*text != '\0' && (unsigned char)*text <= ' ') ++text;
  return text;
}

/* What is left of the text after the prefix, or NULL if it starts otherwise. */
static const char *after_prefix(const char *text, const char *prefix) {
  for (; *prefix != '\0'; ++prefix, ++text) {
    if (*text != *prefix) return NULL;
  }
  return text;
}

int @name@_category_code(int column, const char *text) {
  int code_if_trimmed = -1;
  if (column < 0 || column >= @NAME@_FEATURES) return -1;
  for (size_t k = category_starts[column]; k < category_starts[column + 1]; ++k) {
    const int code = (int)(k - category_starts[column]);
    const char *rest = after_prefix(text, categories[k]);
    if (rest != NULL && *rest == '\0') return code;
    rest = after_prefix(after_spaces(text), categories[k]);
    if (rest != NULL && *after_spaces(rest) == '\0') code_if_trimmed = code;
  }
  return code_if_trimmed;
}
)");
}

void add_c_input_reader(const PortableInputs& inputs, CText& c) {
  c.add("\nstatic double input_at(const @input@ *features, size_t k) {\n");
  for (std::size_t k = 0; k < inputs.columns.size(); ++k) {
    for (const double number : inputs.columns[k].missing_numbers) {
      c.add("  if (k == @k@ && features[k] == @number@) return (double)NAN;\n",
            {{"k", std::to_string(k)},
             {"number", c_number(number, inputs.needs_double() ? CReal::twice : CReal::single)}});
    }
  }
  c.add("  return (double)features[k];\n}\n");
}

/// Adds a function `name` that runs `body` for each item, which it sees as `it`.
template <class Item, class Format>
void add_c_stage(const std::string& name, std::string_view members, const std::vector<Item>& items,
                 const Format& format, std::string_view body, std::string& calls, CText& c) {
  if (items.empty()) return;
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const Item& item : items) {
    texts.push_back(fmt::format("{{{}, {}{}}}", item.input, item.feature, format(item)));
  }
  const CText::Fields fields = {{"stage", name},
                                {"members", std::string(members)},
                                {"count", std::to_string(items.size())},
                                {"body", std::string(body)}};
  c.add("\nstruct @stage@ {\n  size_t input, feature;@members@\n};\n", fields);
  c.add_array("struct " + name, name + "s", texts);
  c.add(R"(
static void add_@stage@s(const @input@ *features, double *encoded) {
  for (size_t k = 0; k < @count@; ++k) {
    const struct @stage@ *it = &@stage@s[k];
    const double value = input_at(features, it->input);@body@
  }
}
)",
        fields);
  calls += fmt::format("  add_{}s(features, encoded);\n", name);
}

/// Returns the calls of the functions that it adds.
std::string add_c_stages(const PortableInputs& inputs, CText& c) {
  std::string calls;
  const auto nothing = [](const FeatureOfInput&) { return ""; };
  const auto of_number = [](const ScaledNumber& n) {
    return fmt::format(", {}, {}, {}", c_number(n.centre), c_number(n.scale), c_number(n.fill));
  };
  add_c_stage("number", "\n  double centre, scale, fill;", inputs.numbers, of_number,
              fmt::format(R"(
    const double scaled = ((isnan(value) ? it->fill : value) - it->centre) / it->scale;
    encoded[it->feature] = scaled < -{0} ? -{0} : scaled > {0} ? {0} : scaled;)",
                          largest_encoded_number),
              calls, c);
  const auto of_cycle = [](const DateCycle& cycle) { return ", " + c_number(cycle.period); };
  add_c_stage("cycle", "\n  double days;", inputs.cycles, of_cycle, R"(
    if (isnan(value)) continue;
    const double angle = 6.283185307179586 * fmod(value, it->days) / it->days;
    encoded[it->feature] = cos(angle);
    encoded[it->feature + 1] = sin(angle);)",
              calls, c);
  add_c_stage("missing_flag", "", inputs.missing_flags, nothing, R"(
    encoded[it->feature] = isnan(value) ? 1 : 0;)",
              calls, c);
  const auto of_one_hot = [&inputs](const OneHot& one_hot) {
    const std::vector<std::string>& all = inputs.columns[one_hot.input].categories;
    const auto missing = std::ranges::find(all, "");
    return fmt::format(", {}, {}, {}", all.size(),
                       missing == all.end() ? -1 : missing - all.begin(), c_number(one_hot.unseen));
  };
  add_c_stage("one_hot", "\n  size_t count;\n  double code_if_missing, unseen;", inputs.one_hots,
              of_one_hot, R"(
    const double code = isnan(value) ? it->code_if_missing : value;
    if (code >= 0 && code < (double)it->count) {
      encoded[it->feature + (size_t)code] = 1;
    } else {
      for (size_t j = 0; j < it->count; ++j) encoded[it->feature + j] = it->unseen;
    })",
              calls, c);
  add_c_stage("count", "", inputs.unit_vector, nothing, R"(
    encoded[it->feature] = value;)",
              calls, c);
  return calls;
}

void add_c_warps(const std::vector<Warp>& warps, CText& c) {
  std::vector<std::size_t> starts = {0};
  std::vector<double> centres;
  std::vector<double> scales;
  std::vector<double> knots;
  std::vector<double> heights;
  for (const Warp& warp : warps) {
    centres.push_back(warp.centre);
    scales.push_back(warp.scale);
    knots.insert(knots.end(), warp.knots.begin(), warp.knots.end());
    heights.insert(heights.end(), warp.heights.begin(), warp.heights.end());
    starts.push_back(knots.size());
  }
  c.add("\n");
  c.add_numbers("warp_centres", centres, CReal::twice);
  c.add_numbers("warp_scales", scales, CReal::twice);
  c.add_indices("knot_starts", starts);
  c.add_numbers("knots", knots, CReal::twice);
  c.add_numbers("heights", heights, CReal::twice);
  c.add(R"(
/* Pulls in a feature's tails, and then follows straight segments between its knots. */
static double warp(size_t j, double value) {
  size_t k = knot_starts[j];
  if (k == knot_starts[j + 1]) return value;
  const double pulled = 2 * asinh((value - (double)warp_centres[j]) / (double)warp_scales[j] / 2);
  while (k + 2 < knot_starts[j + 1] && pulled >= (double)knots[k + 1]) ++k;
  const double share = (pulled - (double)knots[k]) / ((double)knots[k + 1] - (double)knots[k]);
  return (double)heights[k] + share * ((double)heights[k + 1] - (double)heights[k]);
}
)");
}

}  // namespace

void add_c_encoding(const PortableInputs& inputs, CText& c) {
  if (!inputs.columns.empty()) add_c_names(inputs, c);
  add_c_input_reader(inputs, c);
  const std::string calls = add_c_stages(inputs, c);
  if (!inputs.warps.empty()) add_c_warps(inputs.warps, c);
  c.add(R"(
/* Turns a row of the table into the features that the machine was trained on. */
static void encode(const @input@ *features, feature *x) {
  double encoded[WIDTH];
  for (size_t j = 0; j < WIDTH; ++j) encoded[j] = 0;
@calls@)",
        {{"calls", calls}});
  if (!inputs.unit_vector.empty()) {
    c.add(R"(  double squares = 0;
  for (size_t j = 0; j < WIDTH; ++j) squares += encoded[j] * encoded[j];
  const double length = squares > 0 ? sqrt(squares) : 1;
  for (size_t j = 0; j < WIDTH; ++j) encoded[j] /= length;
)");
  }
  c.add("  for (size_t j = 0; j < WIDTH; ++j) x[j] = (feature)@value@;\n}\n",
        {{"value", inputs.warps.empty() ? "encoded[j]" : "warp(j, encoded[j])"}});
}

}  // namespace gramian

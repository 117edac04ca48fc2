#include "table/encode/encoder_sections.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "data/arrays.h"
#include "gramian/error.h"
#include "table/encode/terms.h"

namespace gramian {
namespace {

using Doubles = std::vector<double>;
using Integers = std::vector<std::int64_t>;

// A file holds the place in these lists, so they may only grow.
constexpr std::array stored_types = {ColumnType::ignored,  ColumnType::number,
                                     ColumnType::category, ColumnType::text,
                                     ColumnType::sequence, ColumnType::date};
constexpr std::array stored_orders = {DateOrder::unknown, DateOrder::day_first,
                                      DateOrder::month_first};
constexpr std::array stored_forms = {CellForm::usual, CellForm::literal, CellForm::without_units,
                                     CellForm::time_of_day};

constexpr std::size_t integers_per_column = 7;
constexpr std::size_t numbers_per_column = 5;
constexpr std::size_t numbers_per_scale = 4;

void require(bool condition, std::string_view what) {
  if (!condition) throw InputError(fmt::format("the stored encoder's {} are malformed", what));
}

template <class List, class T>
std::int64_t code_of(const List& list, T value) {
  return std::find(list.begin(), list.end(), value) - list.begin();
}

void put_strings(const std::vector<std::string>& strings, const std::string& name,
                 Sections& sections) {
  std::string text;
  Integers ends;
  for (const std::string& string : strings) {
    text += string;
    ends.push_back(static_cast<std::int64_t>(text.size()));
  }
  sections[name + ".text"] = std::move(text);
  sections[name + ".ends"] = std::move(ends);
}

std::vector<std::string> get_strings(const Sections& sections, const std::string& name) {
  const auto& text = section<std::string>(sections, name + ".text");
  std::vector<std::string> strings;
  std::size_t start = 0;
  for (const std::int64_t stored_end : section<Integers>(sections, name + ".ends")) {
    const auto end = static_cast<std::size_t>(stored_end);
    require(start <= end && end <= text.size(), "strings");
    strings.push_back(text.substr(start, end - start));
    start = end;
  }
  require(start == text.size(), "strings");
  return strings;
}

const Doubles& get_finite(const Sections& sections, std::string_view name) {
  const auto& values = section<Doubles>(sections, name);
  require(std::all_of(values.begin(), values.end(), [](double v) { return std::isfinite(v); }),
          "numbers");
  return values;
}

void append_scale(const NumberScale& scale, Doubles& numbers) {
  numbers.insert(numbers.end(), {scale.centre, scale.scale, scale.low, scale.high});
}

NumberScale scale_at(const Doubles& numbers, std::size_t first) {
  const NumberScale scale = {numbers[first], numbers[first + 1], numbers[first + 2],
                             numbers[first + 3]};
  require(scale.scale > 0 && scale.low <= scale.high, "scales");
  return scale;
}

/// Hands out the consecutive parts of a list that all the columns share.
template <class T>
class Parts {
 public:
  explicit Parts(std::vector<T> values) : values_(std::move(values)) {}

  std::vector<T> take(std::size_t count) {
    require(count <= values_.size() - taken_, "lists");
    const auto first = values_.begin() + static_cast<std::ptrdiff_t>(taken_);
    taken_ += count;
    return {first, first + static_cast<std::ptrdiff_t>(count)};
  }
  [[nodiscard]] bool all_taken() const { return taken_ == values_.size(); }

 private:
  std::vector<T> values_;
  std::size_t taken_ = 0;
};

bool has_weights(ColumnType type) {
  return type == ColumnType::text || type == ColumnType::sequence;
}

void check_coding(ColumnType type, const ColumnCoding& coding) {
  const auto within = [](const Doubles& values) {
    return std::all_of(values.begin(), values.end(),
                       [](double v) { return v >= 1e-6 && v <= 1e6; });
  };
  require(within(coding.periods) && (coding.periods.empty() || type == ColumnType::date),
          "periods");
  require(within(coding.weights), "weights");
  require(coding.terms.empty() || has_weights(type) || type == ColumnType::category, "terms");
  require(std::adjacent_find(coding.terms.begin(), coding.terms.end(), std::greater_equal()) ==
              coding.terms.end(),
          "terms");
  require(type == ColumnType::sequence
              ? coding.kmer_length >= 1 && coding.kmer_length <= max_kmer_length
              : coding.kmer_length == 0 && coding.sequence_length == 0,
          "k-mers");
}

void put_indexed(const IndexedCoding& coding, Sections& sections) {
  Doubles scales;
  for (const NumberScale& scale : coding.scales) append_scale(scale, scales);
  sections["encoder.indexed.indices"] = coding.indices;
  sections["encoder.indexed.scales"] = std::move(scales);
  sections["encoder.indexed.unit_length"] = Integers{coding.unit_length ? 1 : 0};
}

IndexedCoding get_indexed(const Sections& sections) {
  const auto& indices = section<std::vector<Index>>(sections, "encoder.indexed.indices");
  const Doubles& scales = get_finite(sections, "encoder.indexed.scales");
  const auto& unit_length = section<Integers>(sections, "encoder.indexed.unit_length");
  require(!indices.empty() && indices[0] >= 0 &&
              scales.size() == numbers_per_scale * indices.size() &&
              std::adjacent_find(indices.begin(), indices.end(), std::greater_equal()) ==
                  indices.end() &&
              (unit_length == Integers{0} || unit_length == Integers{1}),
          "indices");
  IndexedCoding coding = {.indices = indices, .unit_length = unit_length[0] == 1};
  for (std::size_t k = 0; k < indices.size(); ++k)
    coding.scales.push_back(scale_at(scales, numbers_per_scale * k));
  return coding;
}

/// What only the encoder of a learned kernel has: flags of missing numbers, and warps.
void put_learned_parts(const Encoder& encoder, Sections& sections) {
  if (encoder.warps.empty()) return;
  Integers flags;
  for (const ColumnCoding& coding : encoder.codings) flags.push_back(coding.flags_missing ? 1 : 0);
  Integers counts;
  Doubles numbers;
  for (const Warp& warp : encoder.warps) {
    counts.push_back(static_cast<std::int64_t>(warp.knots.size()));
    if (warp.knots.empty()) continue;
    append({warp.centre, warp.scale}, numbers);
    append(warp.knots, numbers);
    append(warp.heights, numbers);
  }
  sections["encoder.flags_missing"] = std::move(flags);
  sections["encoder.warps.counts"] = std::move(counts);
  sections["encoder.warps.numbers"] = std::move(numbers);
}

void get_learned_parts(const Sections& sections, Encoder& encoder) {
  if (!sections.contains("encoder.warps.counts")) return;
  const auto& flags =
      sized_section<Integers>(sections, "encoder.flags_missing", encoder.columns.size());
  for (std::size_t k = 0; k < flags.size(); ++k) {
    const ColumnType type = encoder.columns[k].type;
    const bool may_flag = type == ColumnType::number || type == ColumnType::date;
    require(flags[k] == 0 || (flags[k] == 1 && may_flag), "flags");
    encoder.codings[k].flags_missing = flags[k] == 1;
  }
  Parts numbers(get_finite(sections, "encoder.warps.numbers"));
  for (const std::int64_t count :
       sized_section<Integers>(sections, "encoder.warps.counts", encoder.feature_count())) {
    Warp& warp = encoder.warps.emplace_back();
    if (count == 0) continue;
    warp.centre = numbers.take(1)[0];
    warp.scale = numbers.take(1)[0];
    warp.knots = numbers.take(static_cast<std::size_t>(count));
    warp.heights = numbers.take(static_cast<std::size_t>(count));
    require(warp.is_valid(), "warps");
  }
  require(numbers.all_taken(), "warps");
}

/// What only the encoder of a detector has.
void put_unseen(const Encoder& encoder, Sections& sections) {
  Doubles values;
  for (const ColumnCoding& coding : encoder.codings) values.push_back(coding.unseen);
  if (std::ranges::any_of(values, [](double value) { return value > 0; }))
    sections["encoder.unseen"] = std::move(values);
}

void get_unseen(const Sections& sections, Encoder& encoder) {
  if (!sections.contains("encoder.unseen")) return;
  const auto& values = sized_section<Doubles>(sections, "encoder.unseen", encoder.columns.size());
  for (std::size_t k = 0; k < values.size(); ++k) {
    require(values[k] >= 0 && values[k] <= largest_encoded_number, "unseen categories");
    encoder.codings[k].unseen = values[k];
  }
}

void put_cycles_only(const Encoder& encoder, Sections& sections) {
  Integers flags;
  for (const ColumnCoding& coding : encoder.codings) flags.push_back(coding.is_cycles_only ? 1 : 0);
  if (std::ranges::count(flags, 1) > 0) sections["encoder.cycles_only"] = std::move(flags);
}

void get_cycles_only(const Sections& sections, Encoder& encoder) {
  if (!sections.contains("encoder.cycles_only")) return;
  const auto& flags =
      sized_section<Integers>(sections, "encoder.cycles_only", encoder.columns.size());
  for (std::size_t k = 0; k < flags.size(); ++k) {
    require(flags[k] == 0 || (flags[k] == 1 && !encoder.codings[k].periods.empty()), "cycles");
    encoder.codings[k].is_cycles_only = flags[k] == 1;
  }
}

}  // namespace

void put_rules(const std::vector<CellRules>& rules, const std::string& prefix, Sections& sections) {
  if (rules.empty() || rules[0].form == CellForm::version_1) return;
  Integers forms;
  std::vector<std::string> strings;
  for (const CellRules& one : rules) {
    forms.push_back(code_of(stored_forms, one.form));
    forms.push_back(static_cast<std::int64_t>(one.missing.size()));
    strings.push_back(one.unit);
    strings.insert(strings.end(), one.missing.begin(), one.missing.end());
  }
  sections[prefix + ".forms"] = std::move(forms);
  put_strings(strings, prefix + ".strings", sections);
}

std::vector<CellRules> get_rules(const Sections& sections, const std::string& prefix,
                                 std::size_t count) {
  if (!sections.contains(prefix + ".forms") && !sections.contains(prefix + ".strings.text")) {
    return std::vector<CellRules>(count, {CellForm::version_1});
  }
  const auto& forms = section<Integers>(sections, prefix + ".forms");
  Parts strings(get_strings(sections, prefix + ".strings"));
  require(forms.size() == 2 * count, "rules");
  std::vector<CellRules> rules(count);
  for (std::size_t k = 0; k < count; ++k) {
    const auto form = static_cast<std::size_t>(forms[2 * k]);
    if (form >= stored_forms.size()) {
      throw InputError("the stored encoder has a form of cell that needs a newer gramian");
    }
    rules[k].form = stored_forms[form];
    rules[k].unit = strings.take(1)[0];
    rules[k].missing = strings.take(static_cast<std::size_t>(forms[2 * k + 1]));
  }
  require(strings.all_taken(), "rules");
  return rules;
}

void put_encoder(const Encoder& encoder, Sections& sections) {
  std::vector<std::string> names;
  std::vector<std::string> reasons;
  std::vector<std::string> terms;
  Integers integers;
  Doubles numbers;
  Doubles periods;
  Doubles weights;
  std::vector<CellRules> rules;
  for (std::size_t k = 0; k < encoder.columns.size(); ++k) {
    const ColumnSpec& spec = encoder.columns[k];
    const ColumnCoding& coding = encoder.codings[k];
    names.push_back(spec.name);
    reasons.push_back(spec.reason);
    rules.push_back(spec.rules);
    integers.insert(integers.end(),
                    {code_of(stored_types, spec.type), code_of(stored_orders, spec.date_order)});
    for (const std::size_t count : {spec.missing, coding.terms.size(), coding.periods.size(),
                                    coding.kmer_length, coding.sequence_length}) {
      integers.push_back(static_cast<std::int64_t>(count));
    }
    append_scale(coding.number, numbers);
    numbers.push_back(coding.fill);
    terms.insert(terms.end(), coding.terms.begin(), coding.terms.end());
    periods.insert(periods.end(), coding.periods.begin(), coding.periods.end());
    weights.insert(weights.end(), coding.weights.begin(), coding.weights.end());
  }
  put_strings(names, "encoder.names", sections);
  put_strings(reasons, "encoder.reasons", sections);
  put_strings(terms, "encoder.terms", sections);
  sections["encoder.columns"] = std::move(integers);
  sections["encoder.numbers"] = std::move(numbers);
  sections["encoder.periods"] = std::move(periods);
  sections["encoder.weights"] = std::move(weights);
  put_rules(rules, "encoder.rules", sections);
  if (encoder.indexed) put_indexed(*encoder.indexed, sections);
  put_learned_parts(encoder, sections);
  put_unseen(encoder, sections);
  put_cycles_only(encoder, sections);
}

Encoder get_encoder(const Sections& sections) {
  const std::vector<std::string> names = get_strings(sections, "encoder.names");
  const std::vector<std::string> reasons = get_strings(sections, "encoder.reasons");
  const auto& integers = section<Integers>(sections, "encoder.columns");
  const Doubles& numbers = get_finite(sections, "encoder.numbers");
  Parts terms(get_strings(sections, "encoder.terms"));
  Parts periods(get_finite(sections, "encoder.periods"));
  Parts weights(get_finite(sections, "encoder.weights"));
  require(reasons.size() == names.size() && integers.size() == integers_per_column * names.size() &&
              numbers.size() == numbers_per_column * names.size() &&
              std::all_of(integers.begin(), integers.end(), [](std::int64_t v) { return v >= 0; }),
          "columns");

  const std::vector<CellRules> rules = get_rules(sections, "encoder.rules", names.size());
  Encoder encoder;
  for (std::size_t k = 0; k < names.size(); ++k) {
    std::array<std::size_t, integers_per_column> row{};
    std::copy_n(&integers[integers_per_column * k], row.size(), row.begin());
    const auto [type_code, order_code, missing, term_count, period_count, kmer_length, length] =
        row;
    if (type_code >= stored_types.size() || order_code >= stored_orders.size()) {
      throw InputError("the stored encoder has a kind of column that needs a newer gramian");
    }
    const ColumnType type = stored_types[type_code];
    encoder.columns.push_back(
        {names[k], type, reasons[k], missing, stored_orders[order_code], rules[k]});
    encoder.codings.push_back({.number = scale_at(numbers, numbers_per_column * k),
                               .fill = numbers[numbers_per_column * k + numbers_per_scale],
                               .periods = periods.take(period_count),
                               .terms = terms.take(term_count),
                               .weights = weights.take(has_weights(type) ? term_count : 0),
                               .kmer_length = kmer_length,
                               .sequence_length = length});
    check_coding(type, encoder.codings.back());
  }
  require(terms.all_taken() && periods.all_taken() && weights.all_taken(), "lists");
  if (sections.contains("encoder.indexed.indices")) encoder.indexed = get_indexed(sections);
  get_learned_parts(sections, encoder);
  get_unseen(sections, encoder);
  get_cycles_only(sections, encoder);
  require(encoder.feature_count() > 0, "columns");
  return encoder;
}

}  // namespace gramian

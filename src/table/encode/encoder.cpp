#include "table/encode/encoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>
#include <unordered_map>

#include "data/row_storage.h"
#include "gramian/error.h"
#include "kernel/feature_weights.h"
#include "kernel/kernel_node.h"
#include "table/cells/cells.h"
#include "table/cells/dates.h"
#include "table/cells/labels.h"
#include "table/cells/numbers.h"
#include "table/cells/unicode_text.h"
#include "table/encode/feature_blocks.h"
#include "table/encode/terms.h"

namespace gramian {
namespace {

std::size_t width_of(const ColumnSpec& spec, const ColumnCoding& coding) {
  if (spec.type == ColumnType::ignored) return 0;
  const bool is_numeric = spec.type == ColumnType::number || spec.type == ColumnType::date;
  if (!is_numeric) return coding.terms.size();
  return 1 + 2 * coding.periods.size() + (coding.flags_missing ? 1 : 0);
}

double scaled(double value, const NumberScale& scale) {
  // Halved, so that the difference cannot overflow.
  const double feature = (value / 2 - scale.centre / 2) / scale.scale * 2;
  return std::clamp(feature, -largest_encoded_number, largest_encoded_number);
}

bool is_far(double value, const NumberScale& scale) {
  const double margin = scale.high / 2 - scale.low / 2;
  return value < scale.low - margin || value > scale.high + margin;
}

/// Rows that share an oddity, to be told in one warning.
struct Oddity {
  std::size_t rows = 0;
  std::size_t first = 0;

  void note(std::size_t row) {
    if (rows++ == 0) first = row;
  }
  void warn(const Table& table, std::string_view what, std::vector<Warning>& warnings) const {
    const std::string more =
        rows == 1 ? ""
                  : fmt::format(" (and likewise in {} more row{})", rows - 1, rows == 2 ? "" : "s");
    warnings.push_back(
        {Warning::Kind::data, fmt::format("{}: {}{}", table.locate(first), what, more)});
  }
};

std::string far_message(double value, std::string_view where, const NumberScale& scale,
                        bool is_date) {
  const auto text = [&](double v) { return is_date ? date_text(v) : fmt::format("{:g}", v); };
  return fmt::format("{} in {} is far outside its range in training, {} to {}", text(value), where,
                     text(scale.low), text(scale.high));
}

/// Finds words, k-mers or categories among a column's terms, which are sorted. It searches at
/// first, and makes a hash table only after so many searches that the table is likely to pay.
class TermIndex {
 public:
  explicit TermIndex(const std::vector<std::string>& terms) : terms_(terms) {}

  std::optional<std::size_t> find(std::string_view term) {
    if (searches_++ <= terms_.size() / 4) {
      const auto found = std::lower_bound(terms_.begin(), terms_.end(), term);
      if (found == terms_.end() || *found != term) return {};
      return found - terms_.begin();
    }
    if (places_.empty()) {
      for (std::size_t k = 0; k < terms_.size(); ++k) places_.emplace(terms_[k], k);
    }
    const auto found = places_.find(term);
    if (found == places_.end()) return {};
    return found->second;
  }

 private:
  const std::vector<std::string>& terms_;
  std::size_t searches_ = 0;
  std::unordered_map<std::string_view, std::size_t> places_;
};

class ColumnEncoder {
 public:
  ColumnEncoder(const Table& table, const TableColumn& column, const ColumnSpec& spec,
                const ColumnCoding& coding, BlockWriter& block, std::vector<Warning>& warnings)
      : table_(table),
        column_(column),
        spec_(spec),
        coding_(coding),
        warnings_(warnings),
        block_(block) {}

  void encode() && {
    if (column_.cells.size() + column_.numbers.size() != table_.size()) check_lengths(table_);
    if (spec_.type == ColumnType::number) {
      add_numbers(read_numbers(table_, column_, spec_.rules, warnings_));
    } else if (spec_.type == ColumnType::date) {
      const DateOrder order = choose_date_order(table_, column_, spec_.date_order);
      add_numbers(read_dates(table_, column_, order, spec_.rules));
    } else if (spec_.type == ColumnType::category) {
      add_categories(read_labels_as_spelled(column_, spec_.rules));
    } else {
      add_terms(read_texts(column_, spec_.rules));
    }
    if (spec_.missing == 0 && missing_.rows > 0) {
      missing_.warn(table_, where() + " has no value, though it always had in training", warnings_);
    }
  }

 private:
  [[nodiscard]] std::string where() const { return "the column " + quote_cell(spec_.name); }

  void add_numbers(const std::vector<double>& values) {
    Oddity far;
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (std::isnan(values[row])) missing_.note(row);
      if (!coding_.is_cycles_only) {
        if (is_far(values[row], coding_.number)) far.note(row);
        block_.add(0, scaled(std::isnan(values[row]) ? coding_.fill : values[row], coding_.number));
      }
      for (std::size_t k = 0; k < coding_.periods.size() && !std::isnan(values[row]); ++k) {
        const double angle =
            2 * std::numbers::pi * std::fmod(values[row], coding_.periods[k]) / coding_.periods[k];
        block_.add(2 * k + 1, std::cos(angle));
        block_.add(2 * k + 2, std::sin(angle));
      }
      if (coding_.flags_missing && std::isnan(values[row]))
        block_.add(width_of(spec_, coding_) - 1, 1);
      block_.end_row();
    }
    if (far.rows == 0) return;
    const bool is_date = spec_.type == ColumnType::date;
    far.warn(table_, far_message(values[far.first], where(), coding_.number, is_date), warnings_);
  }

  void add_categories(const TextCells& labels) {
    // These models stored a word such as None as the missing value, and respelled numbers.
    const bool is_version_1 = spec_.rules.form == CellForm::version_1;
    TermIndex as_spelled(coding_.terms);
    std::optional<LabelIndex> by_value;  // It is slow to make, and most labels do not need it.
    const auto find = [&](const std::string& label) {
      if (const auto exact = as_spelled.find(label); exact && !is_version_1) return exact;
      if (!by_value) by_value.emplace(coding_.terms, column_, spec_.rules.form);
      return by_value->find(label);
    };
    Oddity unseen;
    Oddity respelled;
    std::string_view taken_for;
    for (std::size_t row = 0; row < labels.size(); ++row) {
      const std::string label = labels[row];
      std::optional<std::size_t> category = find(label);
      if (label.empty() || (!category && is_version_1 && is_missing(label))) {
        missing_.note(row);
        category = find("");
      } else if (!category) {
        unseen.note(row);
      } else if (by_value && by_value->is_doubtful(label, *category)) {
        if (respelled.rows == 0) taken_for = coding_.terms[*category];
        respelled.note(row);
      }
      if (category) {
        block_.add(*category, 1);
      } else if (coding_.unseen > 0) {
        for (std::size_t k = 0; k < coding_.terms.size(); ++k) block_.add(k, coding_.unseen);
      }
      block_.end_row();
    }
    if (respelled.rows > 0) {
      respelled.warn(
          table_,
          fmt::format("{} in {} is taken for {}; training with --literal prevents that",
                      quote_cell(labels[respelled.first]), where(), quote_cell(taken_for)),
          warnings_);
    }
    if (unseen.rows == 0) return;
    unseen.warn(table_,
                fmt::format("{} in {} is unseen or too rare in training, so it counts as none of "
                            "the categories",
                            quote_cell(labels[unseen.first]), where()),
                warnings_);
  }

  void add_terms(const TextCells& cells) {
    TermIndex vocabulary(coding_.terms);
    Oddity other_length;
    std::vector<std::size_t> found;
    for (std::size_t row = 0; row < cells.size(); ++row) {
      const std::string cell = cells[row];
      if (cell.empty()) {
        missing_.note(row);
      } else if (coding_.sequence_length > 0 && count_characters(cell) != coding_.sequence_length) {
        other_length.note(row);
      }
      found.clear();
      for (const std::string& term : terms_of(cell, spec_.type, coding_)) {
        if (const auto known = vocabulary.find(term)) found.push_back(*known);
      }
      std::sort(found.begin(), found.end());
      for (auto term = found.begin(); term != found.end();) {
        const auto next = std::upper_bound(term, found.end(), *term);
        block_.add(*term, static_cast<double>(next - term) * coding_.weights[*term]);
        term = next;
      }
      block_.make_unit_length();
      block_.end_row();
    }
    if (other_length.rows == 0) return;
    other_length.warn(
        table_,
        fmt::format("the sequence in {} has {} symbols, but those in training had {}; "
                    "they are compared from their start",
                    where(), count_characters(cells[other_length.first]), coding_.sequence_length),
        warnings_);
  }

  const Table& table_;
  const TableColumn& column_;
  const ColumnSpec& spec_;
  const ColumnCoding& coding_;
  std::vector<Warning>& warnings_;
  BlockWriter& block_;
  Oddity missing_;
};

void encode_indexed(const Table& table, const IndexedCoding& coding, BlockWriter& block,
                    std::vector<Warning>& warnings) {
  if (!table.features) {
    throw InputError(
        fmt::format("the model was trained on LIBSVM text, which {} is not", table.source));
  }
  std::vector<std::size_t> centred;  // The features in which an absent entry is not 0.
  for (std::size_t k = 0; k < coding.scales.size(); ++k) {
    if (coding.scales[k].centre != 0) centred.push_back(k);
  }
  Oddity far;
  Oddity unseen;
  std::string far_text;
  std::size_t unseen_index = 0;
  for (std::size_t row = 0; row < table.size(); ++row) {
    bool row_is_far = false;
    bool row_has_unseen = false;
    const auto add = [&](std::size_t feature, double value) {
      const NumberScale& scale = coding.scales[feature];
      block.add(feature, coding.unit_length ? value : scaled(value, scale));
      if (coding.unit_length || !is_far(value, scale)) return;
      if (far_text.empty()) {
        far_text =
            far_message(value, fmt::format("feature {}", coding.indices[feature]), scale, false);
      }
      row_is_far = true;
    };
    auto absent = centred.begin();
    auto known = coding.indices.begin();
    table.features->storage().for_each_nonzero(row, [&](std::size_t column, double value) {
      const auto index = static_cast<Index>(column);
      if (known != coding.indices.end() && *known != index) {
        known = std::lower_bound(known, coding.indices.end(), index);
      }
      if (known == coding.indices.end() || *known != index) {
        if (unseen.rows == 0) unseen_index = column;
        // New words are to be expected, but an index 0 shows that the file counts from elsewhere.
        row_has_unseen = row_has_unseen || !coding.unit_length || index == 0;
        return;
      }
      const auto feature = static_cast<std::size_t>(known++ - coding.indices.begin());
      for (; absent != centred.end() && *absent <= feature; ++absent) {
        if (*absent < feature) add(*absent, 0);
      }
      add(feature, value);
    });
    for (; absent != centred.end(); ++absent) add(*absent, 0);
    if (coding.unit_length) block.make_unit_length();
    block.end_row();
    if (row_is_far) far.note(row);
    if (row_has_unseen) unseen.note(row);
  }
  if (far.rows > 0) far.warn(table, far_text, warnings);
  if (unseen.rows > 0) {
    unseen.warn(
        table,
        fmt::format("feature {} was never used in training, so it is left out", unseen_index),
        warnings);
  }
}

/// The columns that a part of a kernel sees: their names, and how many features each has.
using Scope = std::vector<std::pair<std::string, std::size_t>>;

std::size_t place_in(const Scope& scope, const Column& column) {
  if (const Index* position = std::get_if<Index>(&column)) {
    if (static_cast<std::size_t>(*position) < scope.size())
      return static_cast<std::size_t>(*position);
    throw InputError(
        fmt::format("columns: there is no column {} among the {} that are used; they count from 0",
                    *position, scope.size()));
  }
  const auto& name = std::get<std::string>(column);
  auto found =
      std::find_if(scope.begin(), scope.end(), [&](const auto& c) { return c.first == name; });
  if (found == scope.end()) {
    const std::string key = name_key(name);
    found = std::find_if(scope.begin(), scope.end(),
                         [&](const auto& c) { return name_key(c.first) == key; });
  }
  if (found != scope.end()) return static_cast<std::size_t>(found - scope.begin());
  throw InputError(
      fmt::format("columns: {} is not among the columns that are used", quote_cell(name)));
}

Kernel resolve(const Kernel& kernel, const Scope& scope) {
  KernelNode node = kernel.node();
  Scope inner;
  std::vector<Column> features;
  for (const Column& column : node.columns) {
    const std::size_t place = place_in(scope, column);
    std::size_t first = 0;
    for (std::size_t k = 0; k < place; ++k) first += scope[k].second;
    for (std::size_t k = 0; k < scope[place].second; ++k)
      features.emplace_back(static_cast<Index>(first + k));
    inner.push_back(scope[place]);
  }
  node.columns = std::move(features);
  for (Kernel& operand : node.operands) {
    operand = resolve(operand, node.op == KernelOp::columns ? inner : scope);
  }
  return Kernel(std::move(node));
}

}  // namespace

std::size_t Encoder::feature_count() const {
  std::size_t count = indexed ? indexed->indices.size() : 0;
  for (std::size_t k = 0; k < columns.size(); ++k) count += width_of(columns[k], codings[k]);
  return count;
}

std::size_t Encoder::width(std::size_t column) const {
  return width_of(columns[column], codings[column]);
}

std::vector<Feature> Encoder::features() const {
  std::vector<Feature> all;
  for (std::size_t k = 0; k < columns.size(); ++k) {
    const ColumnSpec& spec = columns[k];
    const ColumnCoding& coding = codings[k];
    if (spec.type == ColumnType::number || spec.type == ColumnType::date) {
      all.push_back({spec.name, spec.type, coding.number.centre, coding.number.scale});
    }
    for (const double period : coding.periods) {
      all.push_back({fmt::format("{}: cosine over {:g} days", spec.name, period)});
      all.push_back({fmt::format("{}: sine over {:g} days", spec.name, period)});
    }
    if (coding.flags_missing) all.push_back({spec.name + " is missing"});
    for (const std::string& term : coding.terms) {
      const std::string_view relation = spec.type == ColumnType::category ? "=" : "has";
      all.push_back(
          {fmt::format("{} {} {}", spec.name, relation, term.empty() ? "(missing)" : term),
           spec.type});
    }
  }
  for (std::size_t k = 0; indexed && k < indexed->indices.size(); ++k) {
    const NumberScale& scale = indexed->scales[k];
    all.push_back({fmt::format("feature {}", indexed->indices[k]), ColumnType::number, scale.centre,
                   scale.scale});
  }
  for (std::size_t k = 0; k < warps.size(); ++k) all[k].warp = warps[k];
  return all;
}

std::vector<OneHotFeatures> Encoder::categories() const {
  std::vector<OneHotFeatures> found;
  std::size_t first = 0;
  for (std::size_t k = 0; k < columns.size(); ++k) {
    const std::size_t count = width_of(columns[k], codings[k]);
    if (columns[k].type == ColumnType::category && count > 0) found.push_back({first, count});
    first += count;
  }
  return found;
}

ColumnIndex Encoder::index(const Table& table, const std::string& target) const {
  std::vector<std::string> names = {target};
  for (const ColumnSpec& column : columns) names.push_back(column.name);
  return ColumnIndex(table, names);
}

Rows Encoder::encode(const Table& table, std::vector<Warning>& warnings,
                     const std::string& target) const {
  const ColumnIndex by_name = index(table, target);
  std::vector<FeatureBlock> blocks;
  for (std::size_t k = 0; k < columns.size(); ++k) {
    const ColumnType type = columns[k].type;
    if (type == ColumnType::ignored) continue;
    const auto write = [&, k](BlockWriter& block, std::vector<Warning>& found) {
      ColumnEncoder(table, by_name[columns[k].name], columns[k], codings[k], block, found).encode();
    };
    blocks.push_back({width(k), write, type == ColumnType::text || type == ColumnType::sequence});
  }
  if (indexed) {
    const auto write = [&](BlockWriter& block, std::vector<Warning>& found) {
      encode_indexed(table, *indexed, block, found);
    };
    blocks.push_back({indexed->indices.size(), write});
  }
  const Rows rows = side_by_side(blocks, table.size(), warnings);
  return warps.empty() ? rows : warp_rows(rows, warps);
}

Kernel Encoder::resolve_columns(const Kernel& kernel) const {
  if (contains(kernel, KernelOp::spectrum) || contains(kernel, KernelOp::mismatch) ||
      contains(kernel, KernelOp::weighted_degree)) {
    throw InputError(
        "a string kernel cannot be used on a table, whose texts and sequences are already turned "
        "into counts of words and k-mers; use a kernel on numbers, such as linear or rbf");
  }
  Scope scope;
  for (std::size_t k = 0; k < columns.size(); ++k) {
    if (columns[k].type != ColumnType::ignored) {
      scope.emplace_back(columns[k].name, width_of(columns[k], codings[k]));
    }
  }
  if (indexed) {
    for (const Index index : indexed->indices) scope.emplace_back(std::to_string(index), 1);
  }
  Kernel resolved = resolve(kernel, scope);
  check_weight_counts(resolved, feature_count());
  return resolved;
}

}  // namespace gramian

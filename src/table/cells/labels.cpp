#include "table/cells/labels.h"

#include <algorithm>

#include "table/cells/cells.h"
#include "table/cells/unicode_text.h"

namespace gramian {
namespace {

/// A spelling is taken for a typing error if another of the same value is 50 times as common.
constexpr std::size_t typo_ratio = 50;
/// In codes up to this length, such as letters and genotypes, case has meaning.
constexpr std::size_t longest_code = 2;

/// True and false are the numbers 1 and 0.
std::optional<double> number_of(const std::string& label) {
  if (const std::optional<bool> truth = parse_truth(label)) return *truth ? 1 : 0;
  return parse_bare_number(label);
}

/// The same for all the spellings of a value.
std::string value_key(const std::string& label) {
  const std::optional<double> number = number_of(label);
  return number ? shortest_text(*number) : label_key(label);
}

bool is_number_or_missing(const std::string& label) {
  return number_of(label) || is_missing(label);
}

/// For two spellings with one value_key(): whether they are one value even if both are common.
/// Among words, numbers are codes, such as 410.1 and 410.10.
bool spell_one_value(const std::string& first, const std::string& second, bool all_numbers) {
  return all_numbers ||
         (!is_number(first) && !is_number(second) && count_characters(second) > longest_code);
}

/// Calls change() once for each different cell.
template <class Change>
TextCells change_each(const TextCells& cells, Change change) {
  DistinctCells spellings = cells.distinct();
  TextCells changed;
  for (const std::string& cell : spellings.values) changed.push_back(change(cell));
  return changed.select(std::make_shared<const std::vector<Index>>(std::move(spellings.places)));
}

using Spelling = std::pair<std::string, std::size_t>;

/// The labels that share their value_key() with another label, with their counts. Even millions of
/// identifiers have few of these.
std::vector<Spelling> rival_spellings(const DistinctCells& labels) {
  TextCells keys;
  for (const std::string& label : labels.values) keys.push_back(value_key(label));
  const DistinctCells values = keys.distinct();
  std::vector<Spelling> rivals;
  for (std::size_t k = 0; k < values.places.size(); ++k) {
    if (values.counts[values.places[k]] > 1 && !labels.values[k].empty())
      rivals.emplace_back(labels.values[k], labels.counts[k]);
  }
  return rivals;
}

}  // namespace

TextCells read_labels_as_spelled(const TableColumn& column, const CellRules& rules) {
  return change_each(as_text(column), [&](const std::string& cell) {
    return rules.lacks_label(cell) ? std::string() : compose(cell);
  });
}

std::vector<Respelling> find_respellings(const TextCells& labels, const CellRules& rules) {
  if (rules.form == CellForm::literal) return {};
  const DistinctCells different = labels.distinct();
  std::vector<Spelling> spellings = rival_spellings(different);
  if (spellings.empty()) return {};
  std::ranges::sort(spellings, [](const Spelling& a, const Spelling& b) {
    return a.second != b.second ? a.second > b.second : a.first < b.first;
  });
  const bool all_numbers = std::ranges::all_of(different.values, is_number_or_missing);
  std::unordered_map<std::string, Spelling> commonest;
  std::vector<Respelling> respellings;
  for (const auto& [label, count] : spellings) {
    const auto [entry, is_new] = commonest.try_emplace(value_key(label), label, count);
    if (is_new) continue;
    const auto& [best, best_count] = entry->second;
    const bool is_rare = typo_ratio * count <= best_count;
    if (spell_one_value(label, best, all_numbers) || (is_rare && !is_number(label))) {
      respellings.push_back({label, best, count, is_rare});
    }
  }
  return respellings;
}

TextCells read_labels(const TableColumn& column, const CellRules& rules) {
  TextCells labels = read_labels_as_spelled(column, rules);
  std::unordered_map<std::string, std::string> respelled;
  for (const Respelling& one : find_respellings(labels, rules)) respelled[one.from] = one.to;
  if (respelled.empty()) return labels;
  return change_each(labels, [&](const std::string& label) {
    const auto found = respelled.find(label);
    return found == respelled.end() ? label : found->second;
  });
}

LabelIndex::LabelIndex(const std::vector<std::string>& labels, const TableColumn& column,
                       CellForm form)
    : labels_(labels),
      column_(column),
      form_(form),
      all_numbers_(std::ranges::all_of(labels, is_number_or_missing)) {
  for (std::size_t k = 0; k < labels.size(); ++k) {
    exact_.emplace(labels[k], k);
    if (form == CellForm::version_1) {
      loose_.emplace(label_key(labels[k]), k);
    } else if (form != CellForm::literal) {
      const auto [entry, is_new] = loose_.emplace(value_key(labels[k]), k);
      if (!is_new) entry->second = std::nullopt;
    }
  }
}

std::optional<std::size_t> LabelIndex::find(const std::string& spelling) const {
  if (form_ == CellForm::version_1) return find_as_version_1(spelling);
  if (const auto found = exact_.find(spelling); found != exact_.end()) return found->second;
  const auto found = loose_.find(value_key(spelling));
  return found == loose_.end() ? std::nullopt : found->second;
}

bool LabelIndex::is_doubtful(const std::string& spelling, std::size_t found) const {
  return form_ != CellForm::version_1 && spelling != labels_[found] &&
         !spell_one_value(spelling, labels_[found], all_numbers_);
}

/// These models hold each number in its shortest spelling, and take the first of several labels
/// that match loosely.
std::optional<std::size_t> LabelIndex::find_as_version_1(const std::string& spelling) const {
  const std::optional<double> number = parse_bare_number(spelling, column_.decimal_mark);
  const std::string label = number ? shortest_text(*number) : spelling;
  if (const auto found = exact_.find(label); found != exact_.end()) return found->second;
  const auto found = loose_.find(label_key(label));
  return found == loose_.end() ? std::nullopt : found->second;
}

}  // namespace gramian

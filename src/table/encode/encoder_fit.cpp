#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <span>
#include <unordered_map>

#include "base/runtime.h"
#include "data/row_storage.h"
#include "gramian/error.h"
#include "table/cells/column_index.h"
#include "table/cells/dates.h"
#include "table/cells/labels.h"
#include "table/cells/numbers.h"
#include "table/cells/unicode_text.h"
#include "table/encode/encoder.h"
#include "table/encode/terms.h"

namespace gramian {
namespace {

constexpr std::size_t max_categories = 1000;
constexpr std::size_t max_terms = 100000;
constexpr std::size_t fewest_rows_for_threads = 10000;
constexpr std::size_t most_columns_at_once = 4;

using Counts = std::unordered_map<std::string, std::size_t>;

/// The mean and the standard deviation of sorted values and some zeros, without the wild values
/// that would squeeze all the others into a point.
NumberScale standard_scale(std::span<const double> sorted, std::size_t zeros = 0) {
  if (sorted.empty()) return {};
  NumberScale result = {.low = sorted.front(), .high = sorted.back()};
  if (zeros > 0) result = {.low = std::min(result.low, 0.0), .high = std::max(result.high, 0.0)};
  if (sorted.size() >= 10) {
    constexpr double wild = 20;
    const std::size_t tail = std::max<std::size_t>(1, sorted.size() / 100);
    const double low = sorted[tail];
    const double high = sorted[sorted.size() - 1 - tail];
    if (const double reach = wild * (high - low); reach > 0) {
      sorted = {std::lower_bound(sorted.begin(), sorted.end(), low - reach),
                std::upper_bound(sorted.begin(), sorted.end(), high + reach)};
    }
  }
  // In units of the largest value, so that no sum overflows.
  const double unit = std::max(std::abs(sorted.front()), std::abs(sorted.back()));
  if (result.low == result.high || unit == 0) {
    result.centre = result.low;
    return result;
  }
  const auto count = static_cast<double>(sorted.size() + zeros);
  double mean = 0;
  for (const double value : sorted) mean += value / unit;
  mean /= count;
  double squares = static_cast<double>(zeros) * mean * mean;
  for (const double value : sorted) squares += (value / unit - mean) * (value / unit - mean);
  result.centre = std::clamp(mean, -1.0, 1.0) * unit;
  result.scale = std::max(std::min(std::sqrt(squares / count), 1.0) * unit,
                          std::numeric_limits<double>::min());
  return result;
}

ColumnCoding fit_numbers(std::vector<double> values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  if (values.empty()) return {};
  std::sort(values.begin(), values.end());
  const double median = values[(values.size() - 1) / 2] / 2 + values[values.size() / 2] / 2;
  return {.number = standard_scale(values), .fill = median};
}

ColumnCoding fit_dates(const std::vector<double>& days, const std::vector<double>& only_cycles) {
  ColumnCoding coding = fit_numbers(days);
  coding.is_cycles_only = !only_cycles.empty();
  coding.periods = coding.is_cycles_only ? only_cycles : cycles_in(days);
  return coding;
}

/// The commonest terms, in alphabetical order.
std::vector<std::string> commonest(const Counts& counts, std::size_t least_count,
                                   std::size_t most) {
  std::vector<const Counts::value_type*> ranked;
  for (const auto& entry : counts) {
    if (entry.second >= least_count) ranked.push_back(&entry);
  }
  if (ranked.size() > most) {
    std::sort(ranked.begin(), ranked.end(), [](const auto* a, const auto* b) {
      return a->second != b->second ? a->second > b->second : a->first < b->first;
    });
    ranked.resize(most);
  }
  std::vector<std::string> terms;
  terms.reserve(ranked.size());
  for (const auto* entry : ranked) terms.push_back(entry->first);
  std::sort(terms.begin(), terms.end());
  return terms;
}

Counts count_categories(const TableColumn& column, const CellRules& rules) {
  const DistinctCells labels = read_labels(column, rules).distinct();
  Counts counts;
  for (std::size_t k = 0; k < labels.counts.size(); ++k)
    counts[labels.values[k]] = labels.counts[k];
  return counts;
}

/// In how many cells each term occurs.
Counts count_terms(const TextCells& cells, ColumnType type, const ColumnCoding& coding) {
  Counts counts;
  for (const std::string& cell : cells) {
    std::vector<std::string> terms = terms_of(cell, type, coding);
    std::sort(terms.begin(), terms.end());
    terms.erase(std::unique(terms.begin(), terms.end()), terms.end());
    for (std::string& term : terms) ++counts[std::move(term)];
  }
  return counts;
}

ColumnCoding fit_text(const TextCells& texts) {
  const Counts counts = count_terms(texts, ColumnType::text, {});
  ColumnCoding coding = {.terms = commonest(counts, 1, max_terms)};
  for (const std::string& word : coding.terms) {
    const double rarity =
        static_cast<double>(texts.size() + 1) / static_cast<double>(counts.at(word) + 1);
    coding.weights.push_back(1 + std::log(rarity));
  }
  return coding;
}

/// The longest k-mers of which there are at most `kinds`.
std::size_t kmer_length_for(double alphabet, double kinds) {
  const double length = std::log(kinds) / std::log(std::max(alphabet, 2.0));
  return std::clamp(static_cast<std::size_t>(length), std::size_t{1}, max_kmer_length);
}

ColumnCoding fit_sequences(const TextCells& sequences) {
  std::set<std::size_t> lengths;
  for (const std::string& sequence : sequences) {
    if (!sequence.empty()) lengths.insert(count_characters(sequence));
  }
  if (lengths.empty()) return {.kmer_length = 1};
  // Rare symbols, such as DNA's N, do not count towards the alphabet.
  const Counts symbols = count_terms(sequences, ColumnType::sequence, {.kmer_length = 1});
  const auto alphabet =
      static_cast<double>(commonest(symbols, sequences.size() / 10, max_terms).size());

  constexpr std::size_t longest_aligned = 1000;
  const bool by_position = lengths.size() == 1 && *lengths.begin() <= longest_aligned;
  const std::size_t longest = *lengths.rbegin();
  ColumnCoding coding = {
      .kmer_length = by_position ? std::min(kmer_length_for(alphabet, 100), longest)
                                 : std::min(kmer_length_for(alphabet, 10000), (longest + 3) / 4),
      .sequence_length = by_position ? longest : 0};
  coding.terms = commonest(count_terms(sequences, ColumnType::sequence, coding), 1, max_terms);
  for (const std::string& term : coding.terms) {
    // The weighted-degree kernel gives k-mers of length k the weight degree - k + 1.
    const std::size_t length =
        by_position ? count_characters(term) - term.find(':') - 1 : coding.kmer_length;
    coding.weights.push_back(std::sqrt(static_cast<double>(coding.kmer_length - length + 1)));
  }
  return coding;
}

/// Many features over one range, as pixels and indicators are, share a unit. Scaling each by its
/// own spread would make the rarest count the most.
void share_scale_if_alike(std::vector<NumberScale>& scales) {
  constexpr std::size_t many = 32;
  if (scales.size() < many) return;
  const auto width = [](const NumberScale& s) { return s.high / 2 - s.low / 2; };
  double widest = 0;
  for (const NumberScale& scale : scales) widest = std::max(widest, width(scale));
  const auto alike = std::count_if(scales.begin(), scales.end(),
                                   [&](const NumberScale& s) { return width(s) >= 0.9 * widest; });
  if (widest == 0 || 4 * static_cast<std::size_t>(alike) < 3 * scales.size()) return;
  for (NumberScale& scale : scales) {
    scale.centre = 0;
    scale.scale = std::min(2 * widest, std::numeric_limits<double>::max());
  }
}

IndexedCoding fit_indexed(const Rows& rows) {
  std::unordered_map<Index, std::vector<double>> columns;
  std::size_t entries = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    rows.storage().for_each_nonzero(row, [&](std::size_t column, double value) {
      columns[static_cast<Index>(column)].push_back(value);
      ++entries;
    });
  }
  IndexedCoding coding;
  for (const auto& column : columns) coding.indices.push_back(column.first);
  std::sort(coding.indices.begin(), coding.indices.end());
  // So wide and so sparse are counts of words.
  coding.unit_length = columns.size() > 1000 && 20 * entries < columns.size() * rows.size();
  for (const Index index : coding.indices) {
    std::vector<double>& values = columns[index];
    std::sort(values.begin(), values.end());
    NumberScale scale = standard_scale(values, rows.size() - values.size());
    const bool indicator = values.front() == values.back() && values.size() < rows.size();
    if (indicator) scale.scale = std::abs(values.front());
    if (indicator || 2 * values.size() < rows.size()) scale.centre = 0;  // Zeros stay zeros.
    if (coding.unit_length) scale = {.low = scale.low, .high = scale.high};
    coding.scales.push_back(scale);
  }
  if (!coding.unit_length) share_scale_if_alike(coding.scales);
  return coding;
}

ColumnCoding fit_column(const Table& table, const ColumnIndex& by_name, const ColumnSpec& spec) {
  if (spec.type == ColumnType::ignored) return {};
  const TableColumn& column = by_name[spec.name];
  switch (spec.type) {
    case ColumnType::number:
      return fit_numbers(read_numbers(table, column, spec.rules));
    case ColumnType::date:
      return fit_dates(read_dates(table, column, spec.date_order, spec.rules), spec.only_cycles);
    case ColumnType::category:
      return {.terms = commonest(count_categories(column, spec.rules), 1, max_categories)};
    case ColumnType::text:
      return fit_text(read_texts(column, spec.rules));
    default:
      return fit_sequences(read_texts(column, spec.rules));
  }
}

}  // namespace

std::vector<double> cycles_in(const std::vector<double>& days) {
  const NumberScale range = fit_numbers(days).number;
  std::vector<double> periods;
  for (const double period : {1.0, 7.0, 365.2425}) {
    const bool varies = std::any_of(days.begin(), days.end(), [&](double day) {
      return std::abs(std::remainder(day - range.low, period)) > period / 100;
    });
    if (varies && range.high - range.low >= 2 * period) periods.push_back(period);
  }
  return periods;
}

Encoder fit_encoder(const Table& table, std::vector<ColumnSpec> columns, const Context& context) {
  Encoder encoder = {.columns = std::move(columns)};
  const ColumnIndex by_name(table);
  const std::size_t count = encoder.columns.size();
  encoder.codings.resize(count);
  // Fitting a column sorts a copy of it, so only a few columns are fitted at once.
  const std::size_t at_once = table.size() < fewest_rows_for_threads ? 1 : most_columns_at_once;
  Runtime(context).for_each_job(count, at_once, [&](std::size_t k) {
    encoder.codings[k] = fit_column(table, by_name, encoder.columns[k]);
  });
  if (table.features) encoder.indexed = fit_indexed(*table.features);
  if (encoder.feature_count() > 0) return encoder;
  throw InputError(
      fmt::format("{} has nothing to learn from: besides the target, every column is "
                  "empty, constant or ignored",
                  table.source));
}

void set_unseen_categories_apart(const Table& table, Encoder& encoder) {
  // Where new categories are more common than this, they are nothing unusual.
  constexpr double ordinary_chance = 0.05;
  const ColumnIndex by_name(table);
  for (std::size_t k = 0; k < encoder.columns.size(); ++k) {
    const ColumnSpec& spec = encoder.columns[k];
    ColumnCoding& coding = encoder.codings[k];
    if (spec.type != ColumnType::category || coding.terms.empty()) continue;
    const Counts counts = count_categories(by_name[spec.name], spec.rules);
    // As Good and Turing did, this takes the rows that are alone in their category for new ones.
    std::size_t new_rows = 1;
    for (const auto& [label, count] : counts) {
      if (count == 1 || !std::ranges::binary_search(coding.terms, label)) new_rows += count;
    }
    const double chance = static_cast<double>(new_rows) / static_cast<double>(table.size() + 1);
    if (chance >= ordinary_chance) continue;
    // The squared distance to each category becomes 1 + apart². Two categories have 2 between them.
    const double apart = std::min(ordinary_chance / chance, largest_encoded_number / 2);
    const auto features = static_cast<double>(coding.terms.size());
    coding.unseen = (1 + std::sqrt(1 + features * apart * apart)) / features;
  }
}

}  // namespace gramian

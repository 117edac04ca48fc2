#include "table/fit/repeated_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "data/row_storage.h"

namespace gramian {
namespace {

/// Stops counting beyond few_values.
std::size_t count_levels(const Rows& rows, std::size_t feature) {
  std::set<double> levels;
  for (std::size_t row = 0; row < rows.size() && levels.size() <= few_values; ++row) {
    levels.insert(rows.storage().at(row, feature));
  }
  return levels.size();
}

/// Whether each column has few values and every combination of them occurs, so that the rows to be
/// predicted will equal training rows too. `different` is how many of the rows differ.
bool has_every_combination(const Encoder& encoder, const Rows& rows, std::size_t different) {
  std::size_t combinations = 1;
  for (const ColumnCoding& coding : encoder.codings) {
    if (!coding.weights.empty()) return false;  // Texts and sequences have no limit.
    combinations *= std::max<std::size_t>(coding.terms.size(), 1);
    if (combinations > different) return false;
  }
  const std::vector<Feature> features = encoder.features();
  for (std::size_t feature = 0; feature < features.size(); ++feature) {
    if (features[feature].type == ColumnType::category) continue;
    const std::size_t levels = count_levels(rows, feature);
    combinations *= levels;
    // A number with many values is a measurement, which could take yet others.
    if (levels > few_values || combinations > different) return false;
  }
  return true;
}

}  // namespace

std::size_t count_copies(const Encoder& encoder, const Rows& rows, std::span<const Index> originals,
                         std::vector<Warning>& warnings) {
  std::size_t different = 0;
  for (std::size_t row = 0; row < originals.size(); ++row) {
    if (std::cmp_equal(originals[row], row)) ++different;
  }
  const std::size_t copies = rows.size() - different;
  if (copies == 0 || rows.size() < fewest_rows_to_hold_out) return copies;
  const bool too_few = different < fewest_rows_to_hold_out;
  if (!too_few && !has_every_combination(encoder, rows, different)) return copies;
  warnings.push_back(
      {Warning::Kind::data,
       fmt::format("only {} of the {} rows differ, {}, so repeated rows are on both sides of each "
                   "split; the scores say nothing about rows unlike these",
                   different, rows.size(),
                   too_few ? "which is too few to hold any out"
                           : "and they have every combination of the columns' values")});
  return 0;
}

void release_usual_rows(std::span<Index> originals) {
  std::vector<std::size_t> counts(originals.size());
  for (const Index original : originals) ++counts[original];
  const std::size_t different = counts.size() - std::ranges::count(counts, 0U);
  const std::size_t usual_from = std::max(counts.size() / 20, 10 * counts.size() / different);
  for (std::size_t row = 0; row < originals.size(); ++row) {
    if (counts[originals[row]] > usual_from) originals[row] = static_cast<Index>(row);
  }
}

void warn_of_copies_across_groups(std::span<const Index> originals, std::span<const Index> groups,
                                  std::vector<Warning>& warnings) {
  std::size_t strays = 0;
  for (std::size_t row = 0; row < groups.size(); ++row) {
    if (groups[row] != groups[originals[row]]) ++strays;
  }
  if (strays == 0) return;
  warnings.push_back(
      {Warning::Kind::data,
       fmt::format("{} of {} rows repeat a row of another group, so they can be on both sides of a "
                   "split; if they are copies of one record, the scores are too good",
                   strays, groups.size())});
}

}  // namespace gramian

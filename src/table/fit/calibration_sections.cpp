#include <algorithm>
#include <cmath>
#include <utility>

#include "data/arrays.h"
#include "table/fit/table_calibration.h"

namespace gramian {
namespace {

using StoredCounts = std::vector<std::int64_t>;
using StoredNumbers = std::vector<double>;

const StoredCounts& get_counts(const Sections& sections, const std::string& name) {
  const auto& counts = section<StoredCounts>(sections, name);
  if (std::ranges::any_of(counts, [](std::int64_t count) { return count < 0; }))
    throw_missing_section(name);
  return counts;
}

std::vector<ScaleCurve> get_curves(const Sections& sections) {
  const StoredCounts& counts = get_counts(sections, "calibration.curves");
  const auto& knots = section<StoredNumbers>(sections, "calibration.knots");
  const auto& heights = sized_section<StoredNumbers>(sections, "calibration.heights", knots.size());
  std::vector<ScaleCurve> curves;
  std::int64_t first = 0;
  for (std::size_t k = 0; k < counts.size(); k += 2) {
    if (k + 1 == counts.size() || counts[k + 1] > std::ssize(knots) - first)
      throw_missing_section("calibration.curves");
    const std::int64_t end = first + counts[k + 1];
    curves.push_back({static_cast<std::size_t>(counts[k]),
                      StoredNumbers(knots.begin() + first, knots.begin() + end),
                      StoredNumbers(heights.begin() + first, heights.begin() + end)});
    first = end;
  }
  if (first != std::ssize(knots)) throw_missing_section("calibration.knots");
  return curves;
}

}  // namespace

void put_calibration(const TableCalibration& calibration, Sections& sections) {
  const auto stored = [](std::size_t count) { return static_cast<std::int64_t>(count); };
  const ScoreRanks& ranks = calibration.ranks;
  const MeasuredCoverage measured = calibration.measured.value_or(MeasuredCoverage());
  sections["calibration.scores"] = ranks.scores;
  sections["calibration.tails"] = ranks.tails;
  sections["calibration.counts"] =
      StoredCounts{stored(ranks.rows), stored(ranks.units), stored(measured.rows),
                   calibration.is_by_time ? 1 : 0, calibration.is_never_negative ? 1 : 0};
  sections["calibration.numbers"] = StoredNumbers{measured.level,
                                                  measured.coverage,
                                                  calibration.scale.above,
                                                  calibration.scale.below,
                                                  calibration.remoteness.usual,
                                                  calibration.remoteness.growth};
  StoredCounts curves;
  StoredNumbers knots;
  StoredNumbers heights;
  for (const ScaleCurve& curve : calibration.scale.curves) {
    append({stored(curve.feature), stored(curve.knots.size())}, curves);
    append(curve.knots, knots);
    append(curve.heights, heights);
  }
  sections["calibration.curves"] = std::move(curves);
  sections["calibration.knots"] = std::move(knots);
  sections["calibration.heights"] = std::move(heights);
}

std::optional<TableCalibration> get_calibration(const Sections& sections) {
  const auto first = sections.lower_bound("calibration.");
  if (first == sections.end() || !first->first.starts_with("calibration.")) return {};
  const StoredCounts& counts = get_counts(sections, "calibration.counts");
  if (counts.size() != 5 || counts[3] > 1 || counts[4] > 1)
    throw_missing_section("calibration.counts");
  const auto& numbers = sized_section<StoredNumbers>(sections, "calibration.numbers", 6);
  TableCalibration calibration;
  calibration.ranks.scores = section<StoredNumbers>(sections, "calibration.scores");
  calibration.ranks.tails = section<StoredNumbers>(sections, "calibration.tails");
  calibration.ranks.rows = static_cast<std::size_t>(counts[0]);
  calibration.ranks.units = static_cast<std::size_t>(counts[1]);
  if (counts[2] > 0)
    calibration.measured = {numbers[0], numbers[1], static_cast<std::size_t>(counts[2])};
  calibration.is_by_time = counts[3] == 1;
  calibration.is_never_negative = counts[4] == 1;
  calibration.scale = {numbers[2], numbers[3], get_curves(sections)};
  calibration.remoteness = {numbers[4], numbers[5]};
  return calibration;
}

}  // namespace gramian

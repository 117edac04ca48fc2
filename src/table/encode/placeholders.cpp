#include "table/encode/placeholders.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <string>

#include "table/cells/cells.h"
#include "table/cells/dates.h"

namespace gramian {
namespace {

/// The rows that have one value.
struct Level {
  std::size_t rows = 0;
  std::size_t first_row = 0;
};

/// Such as 99, -9, -999.9 and the year 9999.
bool is_all_nines(double value, bool is_date) {
  if (is_date) return date_text(value).starts_with("9999");
  return (value >= 99 || value <= -9) &&
         shortest_text(value).find_first_not_of("-.9") == std::string::npos;
}

}  // namespace

std::vector<std::size_t> find_placeholders(std::span<const double> values, bool are_dates) {
  // The range of the values so far that are not all nines. A placeholder must lie outside it.
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  std::map<double, Level> nines;
  for (std::size_t row = 0; row < values.size(); ++row) {
    const double value = values[row];
    if (std::isnan(value) || (value >= low && value <= high)) continue;
    if (is_all_nines(value, are_dates)) {
      ++nines.try_emplace(value, Level{.first_row = row}).first->second.rows;
    } else {
      low = std::min(low, value);
      high = std::max(high, value);
    }
  }
  if (low > high) return {};
  std::vector<std::size_t> rows;
  const auto consider = [&rows](const auto& entry, double nearest) {
    const auto& [value, level] = entry;
    const bool lies_apart = std::abs(nearest - value) > std::abs(value) / 10;
    if (level.rows > 1 || lies_apart) rows.push_back(level.first_row);
  };
  for (auto one = nines.begin(); one != nines.end() && one->first < low; ++one) consider(*one, low);
  for (auto one = nines.rbegin(); one != nines.rend() && one->first > high; ++one)
    consider(*one, high);
  return rows;
}

}  // namespace gramian

#include "learn/learned/warp.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "data/arrays.h"
#include "data/row_storage.h"
#include "evaluate/metrics.h"

namespace gramian {
namespace {

double along_segments(const std::vector<double>& from, const std::vector<double>& to,
                      double value) {
  const auto k = std::upper_bound(from.begin() + 1, from.end() - 1, value) - from.begin() - 1;
  return to[k] + (value - from[k]) * (to[k + 1] - to[k]) / (from[k + 1] - from[k]);
}

bool rises(const std::vector<double>& values) {
  return all_finite(values) &&
         std::ranges::adjacent_find(values, std::greater_equal()) == values.end();
}

}  // namespace

Warp Warp::for_values(std::vector<double> values, std::size_t segments) {
  std::ranges::sort(values);
  Warp warp = {values[values.size() / 2], moments_of(values).deviation};
  // A few wild values must not squeeze all the others into a point.
  const CentralRange central = central_range(values);
  if (central.high > central.low) warp.scale = std::min(warp.scale, central.high - central.low);
  if (segments == 0) return warp;
  const double low = warp.pull_in(values.front());
  const double high = warp.pull_in(values.back());
  // Quantiles put knots where the rows are, and even steps put them in the tails. Each knot lies
  // halfway between the two.
  for (std::size_t k = 0; k <= segments; ++k) {
    const double share = static_cast<double>(k) / static_cast<double>(segments);
    const double quantile = warp.pull_in(values[k * (values.size() - 1) / segments]);
    warp.knots.push_back(std::midpoint(quantile, std::lerp(low, high, share)));
  }
  warp.set_slopes(std::vector<double>(segments, 1));
  return warp;
}

double Warp::operator()(double value) const {
  return knots.empty() ? value : along_segments(knots, heights, pull_in(value));
}

double Warp::inverse(double warped) const {
  if (knots.empty()) return warped;
  return centre + 2 * scale * std::sinh(along_segments(heights, knots, warped) / 2);
}

bool Warp::is_valid() const {
  return std::isfinite(centre) && std::isfinite(scale) && scale > 0 && knots.size() != 1 &&
         heights.size() == knots.size() && rises(knots) && rises(heights);
}

double Warp::pull_in(double value) const { return 2 * std::asinh((value - centre) / scale / 2); }

double Warp::length_along(std::size_t segment, double pulled) const {
  if (segment > 0) pulled = std::max(pulled, knots[segment]);
  if (segment + 2 < knots.size()) pulled = std::min(pulled, knots[segment + 1]);
  return pulled - knots[segment];
}

void Warp::set_slopes(const std::vector<double>& slopes) {
  heights.assign(1, 0);
  for (std::size_t k = 0; k < slopes.size(); ++k)
    heights.push_back(heights[k] + slopes[k] * (knots[k + 1] - knots[k]));
  const double at_centre = along_segments(knots, heights, 0);
  for (double& height : heights) height -= at_centre;
}

Rows warp_rows(const Rows& rows, const std::vector<Warp>& warps) {
  std::vector<double> of_zero;
  of_zero.reserve(warps.size());
  for (const Warp& warp : warps) of_zero.push_back(warp(0));
  std::vector<std::int64_t> offsets = {0};
  std::vector<Index> indices;
  std::vector<double> values;
  std::vector<double> warped;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    warped = of_zero;
    rows.storage().for_each_nonzero(
        row, [&](std::size_t feature, double value) { warped[feature] = warps[feature](value); });
    if (!rows.is_sparse()) {
      append(warped, values);
      continue;
    }
    for (std::size_t feature = 0; feature < warped.size(); ++feature) {
      if (warped[feature] == 0) continue;
      indices.push_back(static_cast<Index>(feature));
      values.push_back(warped[feature]);
    }
    offsets.push_back(static_cast<std::int64_t>(values.size()));
  }
  if (!rows.is_sparse()) return Rows::dense(std::move(values), warps.size());
  return Rows::sparse(std::move(offsets), std::move(indices), std::move(values), warps.size());
}

}  // namespace gramian

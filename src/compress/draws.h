#ifndef GRAMIAN_COMPRESS_DRAWS_H
#define GRAMIAN_COMPRESS_DRAWS_H

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <span>
#include <vector>

#include "data/row_storage.h"

namespace gramian {

/// A number above 0 and below 1, drawn alike on every platform.
inline double draw_share(std::mt19937_64& random) {
  return (static_cast<double>(random() >> 12U) + 0.5) * 0x1p-52;
}

/// Draws places again and again, each with a chance in proportion to its positive weight.
class WeightedDraws {
 public:
  explicit WeightedDraws(std::span<const double> weights) : totals_(weights.size()) {
    std::partial_sum(weights.begin(), weights.end(), totals_.begin());
  }

  Index operator()(std::mt19937_64& random) const { return place_at(draw_share(random)); }

  /// So many places, in which each occurs as nearly in proportion to its weight as can be.
  [[nodiscard]] std::vector<Index> evenly(std::size_t count) const {
    std::vector<Index> places(count);
    for (std::size_t k = 0; k < count; ++k)
      places[k] = place_at((static_cast<double>(k) + 0.5) / static_cast<double>(count));
    return places;
  }

 private:
  [[nodiscard]] Index place_at(double share) const {
    return static_cast<Index>(std::ranges::lower_bound(totals_, share * totals_.back()) -
                              totals_.begin());
  }

  std::vector<double> totals_;
};

/// At most `count` different places, each drawn with a chance in proportion to its positive weight
/// (Efraimidis and Spirakis, 2006).
inline std::vector<Index> draw_distinct(std::span<const double> weights, std::size_t count,
                                        std::mt19937_64& random) {
  std::vector<double> keys(weights.size());
  for (std::size_t k = 0; k < keys.size(); ++k)
    keys[k] = -std::log(draw_share(random)) / weights[k];
  std::vector<Index> places = all_indices(keys.size());
  std::ranges::stable_sort(places, {}, [&keys](Index place) { return keys[place]; });
  places.resize(std::min(count, places.size()));
  return places;
}

}  // namespace gramian

#endif

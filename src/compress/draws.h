#ifndef GRAMIAN_COMPRESS_DRAWS_H
#define GRAMIAN_COMPRESS_DRAWS_H

#include <algorithm>
#include <cmath>
#include <random>
#include <span>
#include <vector>

#include "data/row_storage.h"

namespace gramian {

/// A number above 0 and below 1, drawn alike on every platform.
inline double draw_share(std::mt19937_64& random) {
  return (static_cast<double>(random() >> 12U) + 0.5) * 0x1p-52;
}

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

#ifndef GRAMIAN_BASE_RANDOM_H
#define GRAMIAN_BASE_RANDOM_H

#include <cstddef>
#include <cstdint>
#include <random>
#include <utility>
#include <vector>

namespace gramian {

/// Shuffles alike on every platform, which std::shuffle does not promise.
template <class T>
void shuffle(std::vector<T>& items, std::mt19937_64& random) {
  for (std::size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[random() % i]);
}

}  // namespace gramian

#endif

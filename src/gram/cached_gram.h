#ifndef GRAMIAN_GRAM_CACHED_GRAM_H
#define GRAMIAN_GRAM_CACHED_GRAM_H

#include <cstddef>
#include <memory>
#include <vector>

#include "gram/gram.h"

namespace gramian {

enum class CacheUse {
  one_fit,       ///< The entries between two groups are dropped once they are released.
  several_fits,  ///< Entries stay while there is room.
  keeps_all      ///< The same, and every request is taken as Reuse::likely.
};

/// Adds a row cache of `budget` bytes, which all class pairs and folds share.
///
/// `groups` are sets of rows that tend to be asked for together, such as classes. A row is cached
/// against one group at a time, so each class pair finds what another computed against its classes.
/// The cache changes no result, not even in the last bit.
std::unique_ptr<Gram> with_row_cache(std::unique_ptr<Gram> gram,
                                     const std::vector<std::vector<Index>>& groups,
                                     std::size_t budget, CacheUse use = CacheUse::several_fits);

}  // namespace gramian

#endif

#ifndef GRAMIAN_SOLVER_SELECTION_H
#define GRAMIAN_SOLVER_SELECTION_H

#include <cstddef>
#include <span>
#include <vector>

#include "solver/variables.h"

namespace gramian {

/// A sorted working set of at most about `size`: the free variables among `kept`, up to half of it,
/// and the worst violators of each direction and group.
std::vector<Index> select_worst(const Variables& variables, const Extremes& extremes,
                                std::span<const Index> candidates, std::span<const Index> kept,
                                std::size_t size);

/// A sorted working set: the `size` candidates of the highest `closeness`, which has one value for
/// each candidate.
std::vector<Index> select_closest(std::span<const Index> candidates,
                                  std::span<const float> closeness, std::size_t size);

}  // namespace gramian

#endif

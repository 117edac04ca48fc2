#ifndef GRAMIAN_MODEL_TOURNAMENT_H
#define GRAMIAN_MODEL_TOURNAMENT_H

#include <cstddef>
#include <functional>
#include <optional>

#include "model/model_shape.h"

namespace gramian {

/// A pair's decision value, and a bound on its error.
struct PairValue {
  double value = 0;
  double error = 0;
};

/// The class that most_voted() would give for the exact values of all pairs. It usually asks for
/// only a few pairs for each class. Gives nothing if the errors leave the winner in doubt, if a
/// value that it asked for is not finite, or if it has asked for `most_pairs` and is not yet done.
std::optional<std::size_t> find_most_voted(std::size_t classes, std::size_t most_pairs,
                                           const std::function<PairValue(ClassPair)>& value_of);

}  // namespace gramian

#endif

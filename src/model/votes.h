#ifndef GRAMIAN_MODEL_VOTES_H
#define GRAMIAN_MODEL_VOTES_H

#include <cstddef>
#include <span>

#include "gramian/data.h"

namespace gramian {

/// The class that wins most of its pairs. The first of several such classes is taken.
std::size_t most_voted(std::span<const double> decisions, std::size_t classes);

/// Whether that class wins wherever within `errors` the true decision values lie.
bool is_vote_certain(std::span<const double> decisions, std::span<const double> errors,
                     std::size_t classes);

/// Whether no such errors could change the sign of any decision value.
bool are_signs_certain(std::span<const double> decisions, std::span<const double> errors);

/// The class with the highest score. Two classes have only one score, which is positive for the
/// second.
std::size_t leading_class(std::span<const double> scores);

/// Whether that class leads wherever within `errors` the true scores lie.
bool is_leader_certain(std::span<const double> scores, std::span<const double> errors);

/// leading_class() for each row.
std::vector<Index> leading_classes(const Matrix& scores);

}  // namespace gramian

#endif

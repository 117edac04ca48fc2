#ifndef GRAMIAN_TABLE_FIT_EXACT_TIME_H
#define GRAMIAN_TABLE_FIT_EXACT_TIME_H

#include <cstddef>
#include <functional>

namespace gramian {

/// Trains exactly on a sample of so many rows, and gives the seconds that it took. Gives infinity
/// if it had to be stopped, and NaN if nothing can be learnt from so few rows.
using SampleTimer = std::function<double(std::size_t rows)>;

/// Whether one exact training on `rows` would take over `seconds`. It times samples that double in
/// size until the answer is plain, or until larger ones would cost too much. They have at most half
/// the rows.
bool would_take_over(double seconds, std::size_t rows, const SampleTimer& time_sample);

}  // namespace gramian

#endif

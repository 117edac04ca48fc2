// The words that every front end uses for the time left.

#ifndef GRAMIAN_FRONT_PROGRESS_TEXT_H
#define GRAMIAN_FRONT_PROGRESS_TEXT_H

#include <string>

namespace gramian {

/// A time with no more digits than an estimate deserves, such as "about 25 min". It is never zero.
std::string rough_duration(double seconds);

}  // namespace gramian

#endif

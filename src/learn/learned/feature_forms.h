#ifndef GRAMIAN_LEARN_LEARNED_FEATURE_FORMS_H
#define GRAMIAN_LEARN_LEARNED_FEATURE_FORMS_H

#include <cstddef>

// What the learning of a kernel and a table model must both know about features and targets.

namespace gramian {

/// Adjacent features, of which each row has at most one that is 1. The others are 0.
struct OneHotFeatures {
  std::size_t first = 0;
  std::size_t count = 0;
};

/// Turns a prediction r of the target's square root into offset + factor · r².
struct Squaring {
  double offset = 0;
  double factor = 1;
};

}  // namespace gramian

#endif

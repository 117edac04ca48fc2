#ifndef GRAMIAN_TABLE_FIT_TIME_CUTS_H
#define GRAMIAN_TABLE_FIT_TIME_CUTS_H

#include <algorithm>
#include <string>
#include <vector>

namespace gramian {

/// Collects what a time limit cut short, and words it for the user.
class TimeCuts {
 public:
  /// `step` is a phrase, such as "the calibration". `effect` is a whole sentence, without its full
  /// stop. Only the first note of a step counts.
  void note(const std::string& step, const std::string& effect = "") {
    if (std::ranges::find(steps_, step) != steps_.end()) return;
    steps_.push_back(step);
    if (!effect.empty()) effects_ += ". " + effect;
  }

  /// The list of the steps, and then their effects. Empty if nothing was cut.
  [[nodiscard]] std::string text() const {
    std::string list;
    for (std::size_t k = 0; k < steps_.size(); ++k) {
      if (k > 0) list += k + 1 < steps_.size() ? ", " : " and ";
      list += steps_[k];
    }
    return list + effects_;
  }

 private:
  std::vector<std::string> steps_;
  std::string effects_;
};

}  // namespace gramian

#endif

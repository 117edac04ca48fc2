#ifndef GRAMIAN_SOLVER_SELECTION_H
#define GRAMIAN_SOLVER_SELECTION_H

#include <cstddef>
#include <span>
#include <vector>

#include "solver/variables.h"

namespace gramian {

enum class SelectionRule {
  worst,   ///< The worst violators, wherever they are.
  closest  ///< The worst violator and its neighbours in feature space.
};

/// Picks the rule that has lately gained more for its cost, and now and then tries the other.
/// Which one wins depends on the data, by a factor of two either way.
class RuleChooser {
 public:
  [[nodiscard]] SelectionRule next() const;
  void record(SelectionRule rule, double gain, double cost);
  [[nodiscard]] std::size_t rounds() const { return rounds_; }

 private:
  std::size_t rounds_ = 0;
  SelectionRule favourite_ = SelectionRule::closest;
  double recent_gain_ = 0;
  double recent_cost_ = 0;
  double evidence_ = 0;  ///< A decaying sum of log ratios in favour of the other rule.
  bool stuck_ = false;
};

/// Cuts the variables into `parts` runs, and gives the worst violator of each, with the worst of
/// all first. They are from the group with the widest gap, and can rise if `rising`, or else fall.
/// Those that violate far less than the first are left out.
std::vector<Index> worst_violators(const Variables& variables, const Extremes& extremes,
                                   bool rising, std::size_t parts, const Runtime& runtime);

/// A sorted working set of at most about `size` variables. Up to half of them are the free
/// variables among `kept`. The others are the worst violators of each direction and group.
std::vector<Index> select_worst(const Variables& variables, const Extremes& extremes,
                                std::span<const Index> kept, std::size_t size,
                                const Runtime& runtime);

/// A sorted working set: about `size` candidates of the highest `closeness`.
std::vector<Index> select_closest(const Variables& variables, const Extremes& extremes,
                                  std::span<const float> closeness, std::size_t size);

void sort_and_deduplicate(std::vector<Index>& members);

}  // namespace gramian

#endif

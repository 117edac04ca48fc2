#ifndef GRAMIAN_LEARN_SVM_SMALL_CLASSES_H
#define GRAMIAN_LEARN_SVM_SMALL_CLASSES_H

#include <cstddef>
#include <functional>
#include <vector>

#include "gram/gram.h"
#include "model/model_shape.h"

namespace gramian {

/// Supplies the kernel entries for the pairs among many small classes.
///
/// Packing the rows of one such pair takes longer than solving it, and fills little of a tile. So
/// the entries of many pairs are computed together, and each is handed its own. They are computed
/// once, in double, so that the proof needs no more of them and no cache has to hold them.
class SmallClasses {
 public:
  /// Takes the number of a pair's function, and a Gram that knows only the rows of that pair.
  using PairVisitor = std::function<void(std::size_t function, const Gram& gram)>;

  /// `groups` has the rows of each class. Both arguments must outlive this.
  SmallClasses(const std::vector<std::vector<Index>>& groups, const Gram& gram);

  /// Whether for_each_pair() visits this pair. That depends on neither threads nor memory.
  [[nodiscard]] bool has(ClassPair pair) const;

  /// Calls `visit` from several threads at once.
  void for_each_pair(const PairVisitor& visit, const Runtime& runtime) const;

 private:
  const std::vector<std::vector<Index>>& groups_;
  const Gram& gram_;
  std::vector<std::size_t> classes_;  ///< The small ones. It is empty if there are only a few.
};

}  // namespace gramian

#endif

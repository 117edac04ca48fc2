#ifndef GRAMIAN_LEARN_APPROXIMATE_PRINCIPAL_DIRECTION_H
#define GRAMIAN_LEARN_APPROXIMATE_PRINCIPAL_DIRECTION_H

#include <map>
#include <span>
#include <vector>

#include "gramian/kernel.h"

namespace gramian {

/// How much a step along each column changes a kernel, up to a common factor.
class ColumnScales {
 public:
  explicit ColumnScales(const Kernel& kernel);

  [[nodiscard]] double operator()(Index column) const;

 private:
  double of_all_ = 0;                ///< From the leaves that read every column alike.
  std::map<Index, double> of_some_;  ///< From the others.
};

/// A normal along which the scaled rows `ids` spread about the most, by rising column. It is found
/// from some hundreds of them, and has a limited number of entries. It is empty if those are equal.
std::vector<Rows::Entry> principal_direction(const Rows& rows, std::span<const Index> ids,
                                             const ColumnScales& scales);

}  // namespace gramian

#endif

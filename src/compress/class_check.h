#ifndef GRAMIAN_COMPRESS_CLASS_CHECK_H
#define GRAMIAN_COMPRESS_CLASS_CHECK_H

#include <cstddef>
#include <map>
#include <vector>

#include "compress/compression.h"

namespace gramian {

/// Of the rows that the original puts in one class, how many another machine puts there too.
struct KeptClass {
  std::size_t rows = 0;
  std::size_t kept = 0;

  [[nodiscard]] double share() const {
    return rows == 0 ? 1 : static_cast<double>(kept) / static_cast<double>(rows);
  }
};

/// A student that drops a rare class altogether loses almost no accuracy. This notices it. It needs
/// no truth, so it looks at far more rows than are held out. Outliers count as a class.
class ClassCheck {
 public:
  /// The job and the context must outlive this.
  ClassCheck(const CompressionJob& job, const Predictor& original, const Context& context);

  /// The class of which the machine keeps the least. It has no rows for a regression.
  [[nodiscard]] KeptClass weakest(const Predictor& machine) const;
  /// Whether the original gives all rows the same class.
  [[nodiscard]] bool has_one_answer() const { return sizes_.size() == 1; }

 private:
  const CompressionJob& job_;
  const Context& context_;
  Rows rows_;
  std::vector<double> original_;
  std::map<double, std::size_t> sizes_;
};

}  // namespace gramian

#endif

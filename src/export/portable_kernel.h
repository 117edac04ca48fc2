#ifndef GRAMIAN_EXPORT_PORTABLE_KERNEL_H
#define GRAMIAN_EXPORT_PORTABLE_KERNEL_H

#include <cstddef>
#include <vector>

#include "kernel/tile_program.h"

namespace gramian {

/// A sum over some features of a term of x and z. Or else, for `inverse_lengths`, the product of
/// the two rows' inverse lengths.
struct PortableMeasure {
  MeasureKind kind = MeasureKind::dot;
  ColumnScope columns = {};
  std::vector<double> weights = {};  ///< One for each term. None means that all are 1.
  std::size_t length = 0;            ///< For `inverse_lengths`: a place in PortableKernel::lengths.

  [[nodiscard]] std::size_t terms(std::size_t features) const {
    return columns ? columns->size() : features;
  }
  /// The total weight of each feature, which is 0 for one that the measure does not see.
  [[nodiscard]] std::vector<double> weight_by_feature(std::size_t features) const;
};

/// A tile program in which no value is overwritten. The measures are numbered first, and then the
/// steps. The last value is the result.
struct Formula {
  std::vector<PortableMeasure> measures;
  std::vector<Step> steps;

  [[nodiscard]] std::size_t result() const { return measures.size() + steps.size() - 1; }
};

/// What a normalised part of the kernel is multiplied by: 1 / sqrt(K(x, x)), or 0.
struct InverseLength {
  Formula self;  ///< Gives K(x, x) when both rows are x. It uses only earlier lengths.
  std::vector<double> of_centres;
};

struct PortableKernel {
  Formula formula;
  std::vector<InverseLength> lengths;
};

/// Throws InputError, naming the leaf, unless the whole kernel is a formula on numbers.
void require_portable(const Kernel& kernel);

/// How many features the kernel's own columns and weights show the rows to have.
std::size_t features_named_by(const Kernel& kernel);

PortableKernel portable_kernel(const Kernel& kernel, const Rows& centres);

}  // namespace gramian

#endif

#ifndef GRAMIAN_KERNEL_TILE_PROGRAM_H
#define GRAMIAN_KERNEL_TILE_PROGRAM_H

#include <algorithm>
#include <cstddef>
#include <vector>

#include "kernel/binding.h"
#include "kernel/kmers.h"
#include "kernel/step.h"

namespace gramian {

/// A measure is a number that comes straight from two rows. These are the costly part of a kernel.
enum class MeasureKind {
  dot,
  squared_distance,
  l1_distance,
  chi2_distance,
  intersection,
  kmers,            ///< The dot product of counts.
  mean_self_value,  ///< (K(x, x) + K(z, z)) / 2
  inverse_lengths,  ///< 1 / sqrt(K(x, x) K(z, z)), or 0
  function,
  precomputed
};

constexpr bool is_distance(MeasureKind kind) {
  return kind == MeasureKind::squared_distance || kind == MeasureKind::l1_distance ||
         kind == MeasureKind::chi2_distance;
}

struct MeasureSpec {
  MeasureKind kind = MeasureKind::dot;
  ColumnScope columns = {};
  Kernel kernel = Kernel::linear();  ///< K above, or the function.
  KmerSpec kmers = {};
  /// For a distance: the factors of its terms, one for each of `columns`, which then rise. They are
  /// positive. None means that all are 1.
  std::vector<double> weights = {};
};

/// A kernel as straight-line code on whole tiles. Register i starts with measure i, so a measure
/// that several leaves need is computed once.
struct TileProgram {
  std::vector<MeasureSpec> measures;
  std::vector<Step> steps;
  std::size_t registers = 0;
  std::size_t result = 0;

  [[nodiscard]] bool is_linear() const {
    return steps.empty() && measures[0].kind == MeasureKind::dot;
  }
  [[nodiscard]] bool derives_dots() const {
    return std::ranges::count(measures, MeasureKind::mean_self_value, &MeasureSpec::kind) > 0;
  }
  [[nodiscard]] bool ends_in_decay() const {
    return !steps.empty() && steps.back().kind == StepKind::decay;
  }
};

/// How dot products are computed for a kernel that needs distances too.
enum class DotProducts {
  /// They follow from the distances and the norms, which halves the work. But a short row's
  /// product with a long one is then lost in rounding, so the result needs an error bound.
  from_distances,
  direct
};

TileProgram compile(const Kernel& kernel, DotProducts dots = DotProducts::direct);

/// The most that a step on a distance changes for a unit change of it; 0 for other steps.
double steepness(const Step& step);

/// How large a value can be, and an estimate of its rounding error in machine epsilons.
struct ValueEstimate {
  double magnitude = 0;
  double error = 0;
};

ValueEstimate estimate_step(const Step& step, ValueEstimate x, ValueEstimate y);

}  // namespace gramian

#endif

#ifndef GRAMIAN_MODEL_EVALUATOR_H
#define GRAMIAN_MODEL_EVALUATOR_H

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "base/lazy.h"
#include "base/runtime.h"
#include "gramian/approximation.h"
#include "gramian/data.h"
#include "gramian/kernel.h"

namespace gramian {

struct CellSums;
class CentreEntries;
class WeightVectors;

/// The functions f(x) = Σ coefficient · K(centre, x) + offset, as views of a model's parts.
struct KernelSums {
  /// One function's coefficients on adjacent centres. Those in no run are zero.
  struct Run {
    std::size_t function;
    std::size_t first_centre;
    std::span<const double> coefficients;
  };

  Kernel kernel;
  Rows centres;  ///< With a precomputed kernel each holds one value: the column to read.
  std::vector<Run> runs;
  std::vector<double> offsets;  ///< One for each function.
  ApproximateMethod approximation = ApproximateMethod::none;
  /// Null unless each cell has its own sums. There are then no runs, and `centres` only lists the
  /// centres of all cells. So whoever reads the runs must look here first.
  std::shared_ptr<const CellSums> cells = {};
};

/// Functions that each have a coefficient for every centre, one function after the other.
KernelSums full_sums(Kernel kernel, Rows centres, std::span<const double> coefficients,
                     std::vector<double> offsets);

/// What a model holds of some training rows: a copy, or with a precomputed kernel their numbers.
Rows rows_to_keep(const Kernel& kernel, const Rows& rows, std::span<const Index> ids);

/// When values that were computed in float are good enough. By default they never are.
struct Accuracy {
  /// Float is not tried for a model whose typical error bound is above this.
  double useful_error = 0;
  /// Takes one row's values and a bound on the error of each.
  std::function<bool(std::span<const double> values, std::span<const double> errors)> accepts = {};
};

/// Computes kernel sums for new rows. Every model predicts through this class.
///
/// A row is first computed in float, with a worst-case bound on its error. If the caller does not
/// accept that bound, the row is computed again in double. On the CPU, a row's values do not depend
/// on the rows that come with it. Safe to use from several threads.
///
/// On the CPU, the linear kernel takes a short cut: see WeightVectors.
class Evaluator {
 public:
  /// Is called once for each row, from several threads at once.
  using Receiver = std::function<void(std::size_t row, std::span<const double> values)>;

  /// The coefficients must outlive this. Throws InputError if precomputed centres are no columns.
  explicit Evaluator(KernelSums sums);
  ~Evaluator();

  [[nodiscard]] const KernelSums& sums() const { return sums_; }

  /// Throws InputError if the rows do not suit the centres, or if a value overflows.
  void evaluate(const Rows& rows, const Accuracy& accuracy, const Receiver& receive,
                const Runtime& runtime) const;

  /// The same for the rising `ids` of rows that were checked already. Requires sums without cells.
  void evaluate_some(const Rows& rows, std::vector<Index> ids, const Accuracy& accuracy,
                     const Receiver& receive, const Runtime& runtime) const;

  /// The kernel values themselves, on the CPU, for a caller that forms its own sums of them. Throws
  /// InputError if the rows do not suit the centres.
  [[nodiscard]] const CentreEntries& entries_for(const Rows& rows, const Runtime& runtime) const;

 private:
  class OnDevice;

  void check_rows(const Rows& rows) const;

  KernelSums sums_;
  std::size_t precomputed_columns_ = 0;    ///< How many the rows must have.
  std::array<Lazy<OnDevice>, 2> devices_;  ///< The CPU and the GPU.
  Lazy<CentreEntries> entries_;
  Lazy<WeightVectors> weight_vectors_;
};

}  // namespace gramian

#endif

#ifndef GRAMIAN_LEARN_LEARNED_KERNEL_FAMILY_H
#define GRAMIAN_LEARN_LEARNED_KERNEL_FAMILY_H

#include <cstddef>
#include <vector>

#include "learn/learned/batch_ops.h"
#include "learn/learned/batches.h"
#include "learn/learned/neighbours.h"
#include "linalg/eigen_types.h"
#include "linalg/matrix_view.h"

namespace gramian {

/// The kernels among which learning chooses, and the derivatives of their entries.
///
/// A parameter is the logarithm of a factor on a usual value, so 0 is both where it starts and
/// where its prior is centred. A weight is the product of a factor that all columns share and the
/// column's own. A column of numbers also has the slopes of its warp. A column of categories has a
/// factor for each category.
class KernelFamily {
 public:
  /// `rows` and `runtime` must outlive this.
  KernelFamily(const Rows& rows, const LearningPlan& plan, const Runtime& runtime);

  /// The number of columns that vary. system() needs at least one.
  [[nodiscard]] std::size_t column_count() const { return columns_.size(); }
  [[nodiscard]] std::size_t parameter_count() const { return spreads_.size(); }
  /// A factor on a parameter's steps. One with a narrow prior moves slowly.
  [[nodiscard]] double pace(std::size_t parameter) const;
  /// The derivatives of the negative logarithm of the prior.
  [[nodiscard]] std::vector<double> prior_derivatives(const std::vector<double>& parameters) const;
  static constexpr std::size_t noise_parameter = 0;

  /// The batch's Gram matrix, plus a constant for the intercept and the noise on the diagonal. It
  /// is valid until the next call.
  ReadView<float> system(const std::vector<double>& parameters, const Batch& batch);

  /// Turns a loss's derivatives in the entries of the last system into its derivatives in the
  /// parameters. It may be called once for each system, with the same parameters and batch.
  std::vector<double> derivatives(const std::vector<double>& parameters, const Batch& batch,
                                  ReadView<float> system_derivatives);

  /// Must not be called between system() and derivatives().
  Neighbours neighbours(const std::vector<double>& parameters, std::vector<Index> rows);

  [[nodiscard]] LearnedKernel kernel(const std::vector<double>& parameters) const;

 private:
  /// A feature of numbers, or all the one-hot features of a column of categories.
  struct LearnedColumn {
    std::size_t first_feature = 0;
    std::size_t categories = 0;  ///< 0 for numbers.
    Warp warp = {};  ///< Without knots, its centre and scale serve to standardise the feature.
    /// The column's weight in each term comes first, and then its slopes or its categories.
    std::size_t first_parameter = 0;

    [[nodiscard]] std::size_t shape_count() const {
      return warp.knots.empty() ? categories : warp.knots.size() - 1;
    }
    [[nodiscard]] std::size_t first_shape() const { return first_parameter + term_count; }
    /// The slopes of the warp, or the factors of the categories.
    [[nodiscard]] std::vector<double> shape(const std::vector<double>& parameters) const;
  };

  void add_number(std::size_t feature, std::vector<double> sample);
  void add_column(LearnedColumn column);
  [[nodiscard]] double weight(const std::vector<double>& parameters, const LearnedColumn& column,
                              Term term) const;
  [[nodiscard]] double amplitude(const std::vector<double>& parameters, Term term) const;
  void read_rows(const std::vector<double>& parameters, const std::vector<Index>& rows);
  /// `row_derivatives` has the loss's derivatives in each row's value, as from
  /// batch_distance_derivatives().
  void add_column_derivatives(const std::vector<double>& parameters, std::size_t column,
                              const RowMajorFloats& row_derivatives,
                              std::vector<double>& derivatives) const;

  const Rows& rows_;
  const Runtime& runtime_;
  const bool is_flexible_;
  std::vector<LearnedColumn> columns_;
  std::vector<Index> column_of_feature_;  ///< -1 for a feature that does not vary.
  std::vector<double> spreads_;  ///< The standard deviation of each parameter under the prior.

  // Of the last batch.
  /// A row for each column: the numbers before their segments apply, or the categories' places.
  RowMajorMatrix inputs_;
  std::vector<BatchColumn> batch_columns_;
  ForTerms<RowMajorFloats> terms_;
  RowMajorFloats system_;
};

}  // namespace gramian

#endif

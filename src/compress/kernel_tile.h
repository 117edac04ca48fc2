// The kernel between a batch of rows and some centres, with its slopes in those centres.

#ifndef GRAMIAN_COMPRESS_KERNEL_TILE_H
#define GRAMIAN_COMPRESS_KERNEL_TILE_H

#include <Eigen/Core>
#include <array>
#include <vector>

#include "base/buffer.h"
#include "kernel/tile_program.h"
#include "linalg/eigen_types.h"

namespace gramian {

/// Whether the kernel is made of dot products, squared distances and L1 distances alone.
bool has_slopes(const Kernel& kernel);

/// The logarithms of a factor on the kernel's squared distances, and of one on its L1 distances.
using Narrowing = Eigen::Array2f;

/// The kernel that has these factors built in.
Kernel narrowed_kernel(const Kernel& kernel, const Narrowing& narrowing);

/// A batch of rows, laid out for each measure of a kernel that has_slopes().
class KernelBatch {
 public:
  static constexpr Eigen::Index size = 256;

  /// Rows and centres are given less their `origin`, so that float can hold their differences.
  KernelBatch(const Kernel& kernel, const Eigen::RowVectorXf& origin);

  /// Takes `size` rows.
  void set_rows(const RowMajorFloats& rows, const Narrowing& narrowing);

 private:
  friend class KernelTile;

  /// One measure's view of the features.
  struct View {
    MeasureKind kind = MeasureKind::dot;
    std::vector<Index> columns = {};
    Eigen::RowVectorXf shifts =
        {};  ///< Added to the features. A dot product needs its origin back.
    Eigen::RowVectorXf weights = {};  ///< Then they are multiplied by these, narrowed.
    Eigen::RowVectorXf factors = {};  ///< The narrowed weights.
    /// The rows. For a squared distance they are followed by 1 and by their squared length, so that
    /// one product of matrices gives the distances.
    Eigen::MatrixXf by_feature = {};
    RowMajorFloats by_row = {};
  };

  std::vector<View> views_;
  /// Value i is measure i. Each step then makes one new value, so that all are there for the
  /// slopes.
  std::vector<Step> steps_;
  std::size_t result_ = 0;
};

/// Matrices here have a column for each centre.
class KernelTile {
 public:
  using Tile = Eigen::Map<Eigen::ArrayXXf, Eigen::Aligned16>;

  /// The batch must outlive this.
  KernelTile(const KernelBatch& batch, Eigen::Index centres);

  /// The kernel's values for the batch's present rows.
  Tile evaluate(const Eigen::MatrixXf& centres);
  [[nodiscard]] Tile values() const { return tile(values_, batch_->result_); }
  /// Where the caller writes the slopes of a loss in values().
  [[nodiscard]] Tile value_slopes() const { return tile(slopes_, batch_->result_); }

  /// Writes the slopes of that loss in the centres, and returns those in the narrowing. This is
  /// reverse-mode differentiation of the last evaluate().
  Narrowing differentiate(Eigen::MatrixXf& centre_slopes);

 private:
  [[nodiscard]] Tile tile(const Buffer<float>& all, std::size_t value) const;
  void measure(std::size_t which, const Eigen::MatrixXf& centres);
  void step_back(const Step& step, std::vector<char>& has_slopes) const;
  [[nodiscard]] Eigen::MatrixXf measure_back(std::size_t which) const;

  const KernelBatch* batch_;
  Eigen::Index centres_;
  Buffer<float> values_;
  Buffer<float> slopes_;
  std::vector<Eigen::MatrixXf> seen_centres_;  ///< As each measure sees them.
};

}  // namespace gramian

#endif

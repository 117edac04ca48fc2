#include "linalg/tridiagonal_eigenpairs.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <utility>
#include <vector>

#include "linalg/product.h"
#include "linalg/secular_equation.h"

namespace gramian {
namespace {

/// The rows of a joined block in which an eigenvector of its halves is not zero.
enum class Extent { upper, both, lower };

/// An eigenpair of one half, and its part in the coupling of the halves.
struct Mode {
  double value;
  double z;
  Eigen::Index column;
  Extent extent;
};

/// Cuppen's method. A tridiagonal matrix is two independent halves plus a matrix of rank one. In
/// the basis of the halves' eigenvectors it is a diagonal plus z zᵀ, which is a SecularEquation.
class DivideAndConquer {
 public:
  DivideAndConquer(const Tridiagonal& matrix, const Runtime& runtime)
      : runtime_(runtime),
        beside_(matrix.beside),
        values_(matrix.diagonal),
        vectors_(EigenMatrix::Identity(values_.size(), values_.size())),
        negligible_(2 * std::numeric_limits<double>::epsilon() *
                    std::max(values_.cwiseAbs().maxCoeff(), beside_.cwiseAbs().maxCoeff())) {}

  Eigenpairs largest(Eigen::Index wanted) {
    solve(0, values_.size(), wanted);
    std::vector<Eigen::Index> order(values_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](Eigen::Index k) { return values_[k]; });
    Eigenpairs pairs = {Eigen::VectorXd(wanted), EigenMatrix(values_.size(), wanted)};
    for (Eigen::Index k = 0; k < wanted; ++k) {
      pairs.values[k] = values_[order[k]];
      pairs.vectors.col(k) = vectors_.col(order[k]);
    }
    return pairs;
  }

 private:
  using Block = Eigen::Block<EigenMatrix>;

  /// Leaves the eigenpairs of a block on the diagonal in the same block of `values_` and
  /// `vectors_`, in no order. Those that are not among the `wanted` largest may be left out, and
  /// then have the value -∞.
  void solve(Eigen::Index first, Eigen::Index size, Eigen::Index wanted) {
    if (size == 1) return;
    const Eigen::Index half = size / 2;
    const double coupling = beside_[first + half - 1];
    values_.segment(first + half - 1, 2).array() -= std::abs(coupling);
    const auto solve_half = [&](std::size_t lower) {
      const Eigen::Index rows = lower != 0 ? size - half : half;
      solve(lower != 0 ? first + half : first, rows, rows);
    };
    constexpr Eigen::Index least_size_to_share = 128;
    if (size >= least_size_to_share) {
      runtime_.for_each(2, solve_half);
    } else {
      solve_half(0);
      solve_half(1);
    }

    Block block = vectors_.block(first, first, size, size);
    const double root = std::sqrt(std::abs(coupling));
    std::vector<Mode> modes(size);
    for (Eigen::Index k = 0; k < size; ++k) {
      modes[k] = k < half ? Mode{values_[first + k], root * block(half - 1, k), k, Extent::upper}
                          : Mode{values_[first + k], std::copysign(root, coupling) * block(half, k),
                                 k, Extent::lower};
    }
    std::ranges::sort(modes, {}, &Mode::value);
    const std::vector<Mode> coupled = deflate(modes, std::numbers::sqrt2 * root, first, block);
    if (!coupled.empty()) join(coupled, first, block, wanted);
  }

  /// Returns the modes that the coupling really changes. The others are eigenpairs already.
  std::vector<Mode> deflate(const std::vector<Mode>& modes, double z_length, Eigen::Index first,
                            Block& block) {
    std::vector<Mode> coupled;
    coupled.reserve(modes.size());
    for (Mode mode : modes) {
      if (std::abs(mode.z) * z_length <= negligible_) continue;
      if (!coupled.empty()) {
        // Two modes of nearly the same value can be rotated so that only one of them has a z.
        const Mode last = coupled.back();
        const double length = std::sqrt(last.z * last.z + mode.z * mode.z);
        const double cosine = mode.z / length;
        const double sine = last.z / length;
        const double gap = mode.value - last.value;
        if (std::abs(gap * cosine * sine) <= negligible_) {
          for (Eigen::Index row = 0; row < block.rows(); ++row) {
            const double a = block(row, last.column);
            const double b = block(row, mode.column);
            block(row, last.column) = cosine * a - sine * b;
            block(row, mode.column) = sine * a + cosine * b;
          }
          values_[first + last.column] = last.value + gap * sine * sine;
          mode = {std::max(last.value, mode.value - gap * sine * sine), length, mode.column,
                  mode.extent == last.extent ? mode.extent : Extent::both};
          coupled.pop_back();
        }
      }
      coupled.push_back(mode);
    }
    return coupled;
  }

  /// Replaces the coupled modes by the eigenpairs that they combine into.
  void join(const std::vector<Mode>& coupled, Eigen::Index first, Block& block,
            Eigen::Index wanted) {
    const auto count = static_cast<Eigen::Index>(coupled.size());
    Eigen::ArrayXd poles(count);
    Eigen::ArrayXd z(count);
    // The modes that are not zero in each half of the rows. Leaving out the zeros halves the work.
    std::array<std::vector<Eigen::Index>, 2> members;
    for (Eigen::Index k = 0; k < count; ++k) {
      poles[k] = coupled[k].value;
      z[k] = coupled[k].z;
      if (coupled[k].extent != Extent::lower) members[0].push_back(k);
      if (coupled[k].extent != Extent::upper) members[1].push_back(k);
    }
    const SecularEquation equation(std::move(poles), z, runtime_);
    const std::array<Eigen::Index, 3> bounds = {0, block.rows() / 2, block.rows()};
    std::array<EigenMatrix, 2> bases;
    for (std::size_t h = 0; h < 2; ++h) {
      bases[h].resize(bounds[h + 1] - bounds[h], static_cast<Eigen::Index>(members[h].size()));
      for (Eigen::Index m = 0; m < bases[h].cols(); ++m)
        bases[h].col(m) =
            block.col(coupled[members[h][m]].column).segment(bounds[h], bases[h].rows());
    }
    const Eigen::Index skipped = count - std::min(count, wanted);
    for (Eigen::Index k = 0; k < count; ++k)
      values_[first + coupled[k].column] = k < skipped ? -HUGE_VAL : equation.eigenvalue(k);

    constexpr std::size_t vectors_per_task = 192;
    runtime_.for_ranges(count - skipped, vectors_per_task, [&](std::size_t begin, std::size_t end) {
      const auto width = static_cast<Eigen::Index>(end - begin);
      const Eigen::Index first_root = skipped + static_cast<Eigen::Index>(begin);
      std::array weights = {EigenMatrix(bases[0].cols(), width),
                            EigenMatrix(bases[1].cols(), width)};
      for (Eigen::Index k = 0; k < width; ++k) {
        const Eigen::VectorXd vector = equation.eigenvector(first_root + k);
        for (std::size_t h = 0; h < 2; ++h) {
          for (Eigen::Index m = 0; m < weights[h].rows(); ++m)
            weights[h](m, k) = vector[members[h][m]];
        }
      }
      EigenMatrix joined = EigenMatrix::Zero(block.rows(), width);
      for (std::size_t h = 0; h < 2; ++h) {
        add_product(view_of(joined).row_range(bounds[h], bounds[h + 1]), 1, view_of(bases[h]),
                    view_of(weights[h]), runtime_);
      }
      for (Eigen::Index k = 0; k < width; ++k)
        block.col(coupled[first_root + k].column) = joined.col(k);
    });
  }

  const Runtime& runtime_;
  const Eigen::VectorXd& beside_;
  Eigen::VectorXd values_;
  EigenMatrix vectors_;
  double negligible_;  ///< A change to the matrix of this size is no more than its rounding.
};

}  // namespace

Eigenpairs tridiagonal_eigenpairs(const Tridiagonal& matrix, std::size_t wanted,
                                  const Runtime& runtime) {
  return DivideAndConquer(matrix, runtime).largest(static_cast<Eigen::Index>(wanted));
}

}  // namespace gramian

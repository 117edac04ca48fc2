#include "learn/approximate/loss_pass.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "data/arrays.h"
#include "data/row_storage.h"
#include "gram/make_gram.h"
#include "learn/approximate/smooth_loss.h"
#include "linalg/product.h"

namespace gramian {
namespace {

/// The rows are cut into stripes, each with sums of its own. The cuts do not depend on the
/// number of threads, so neither does the result.
constexpr std::size_t least_stripe_rows = 2048;
constexpr std::size_t most_stripes = 256;
constexpr std::size_t fewest_stripes = 16;
/// Beyond the fewest stripes, their gradients together have at most so many entries.
constexpr std::size_t most_stripe_entries = std::size_t{1} << 23;
/// A gradient in float is moved into the one in double after so many rows.
constexpr std::size_t rows_per_float_sum = 1024;
/// A function or a device has a high cost for each call, so it is asked for taller tiles.
constexpr std::size_t rows_per_costly_call = 512;
/// So few functions are multiplied faster one by one than as a matrix.
constexpr std::size_t most_functions_singly = 4;
/// A slope under this moves nothing, and would slow the products down as a subnormal number.
constexpr double negligible_slope = 1e-18;
constexpr std::size_t cache_line = 64;
constexpr std::uint64_t curvature_stream = 1;

template <class T>
void add_thin_product(MatrixView<T> out, ReadView<T> left, ReadView<T> right) {
  if (out.columns > most_functions_singly) return add_product<T>(out, 1, left, right);
  for (std::size_t f = 0; f < out.columns; ++f) {
    add_product<T>(out.column_range(f, f + 1), 1, left, right.column_range(f, f + 1));
  }
}

/// Adds up the sums of one stripe, with kernel values of type T.
template <class T>
class StripeSums {
 public:
  using Entries = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;

  StripeSums(const DataPart& part, const LossPass& pass, const GramColumns<T>& landmarks,
             const Entries& coefficients, std::size_t tile_rows)
      : part_(part),
        pass_(pass),
        landmarks_(landmarks),
        coefficients_(coefficients),
        loss_(part.problem(), pass.width),
        tile_rows_(tile_rows),
        row_step_(padded_width(pass.landmarks.size()) + cache_line / sizeof(T)),
        tile_(tile_rows * row_step_),
        by_row_(tile_rows, coefficients.cols()),
        gradient_(Entries::Zero(coefficients.rows(), coefficients.cols())),
        scores_(coefficients.cols()),
        slopes_(scores_),
        curvatures_(scores_),
        drawn_rows_(pass.curvature_per_draw.size()),
        drawn_weights_(drawn_rows_.size()) {
    sums_.gradient = EigenMatrix::Zero(pass.coefficients.rows(), pass.coefficients.cols());
    sums_.curvature.resize(drawn_rows_.size());
    sums_.uncertain_curvature.resize(drawn_rows_.size());
  }

  LossSums over(std::span<const Index> ids, const Runtime& runtime) {
    const RowSet all = {&part_.rows(), ids};
    for (std::size_t begin = 0, in_float = 0; begin < ids.size(); begin += tile_rows_) {
      add_tile(all.slice(begin, begin + tile_rows_), runtime);
      in_float += tile_rows_;
      if (in_float < rows_per_float_sum && begin + tile_rows_ < ids.size()) continue;
      sums_.gradient.topRows(gradient_.rows()) += gradient_.template cast<double>();
      gradient_.setZero();
      in_float = 0;
    }
    for (std::size_t h = 0; h < drawn_rows_.size(); ++h) {
      sums_.drawn.emplace_back().rows = part_.rows().select(drawn_rows_[h]);
      sums_.drawn.back().weights = std::move(drawn_weights_[h]);
    }
    return std::move(sums_);
  }

 private:
  void add_tile(RowSet rows, const Runtime& runtime) {
    landmarks_.block_into(rows, tile_.data(), row_step_, runtime);
    const ReadView<T> entries = {tile_.data(), rows.size(), pass_.landmarks.size(), row_step_, 1};
    // This holds the rows' kernel sums at first, and then their weighted slopes.
    const MatrixView<T> by_row = view_of(by_row_).row_range(0, rows.size());
    by_row_.setZero();
    add_thin_product(by_row, entries, view_of(coefficients_));
    for (std::size_t r = 0; r < rows.size(); ++r) add_row(rows.ids[r], by_row.row_range(r, r + 1));
    add_thin_product(view_of(gradient_), entries.transposed(), by_row);
  }

  void add_row(Index row, MatrixView<T> values) {
    const Eigen::Index offsets = coefficients_.rows();
    for (Eigen::Index f = 0; f < std::ssize(scores_); ++f) {
      scores_[f] = static_cast<double>(values(0, f)) + pass_.coefficients(offsets, f);
    }
    const SmoothLoss::Value value = loss_(part_.targets_of(row), scores_, slopes_, curvatures_);
    const double weight = part_.weight_of(row, pass_.filter);
    sums_.weight += weight;
    sums_.loss += weight * value.loss;
    sums_.root_distance += weight * std::sqrt(value.distance);
    for (Eigen::Index f = 0; f < std::ssize(scores_); ++f) {
      values(0, f) =
          static_cast<T>(std::abs(slopes_[f]) < negligible_slope ? 0 : weight * slopes_[f]);
      sums_.gradient(offsets, f) += static_cast<double>(values(0, f));
    }
    if (drawn_rows_.size() < curvatures_.size()) {
      curvatures_[0] = std::reduce(curvatures_.begin(), curvatures_.end()) /
                       static_cast<double>(curvatures_.size());
    }
    const double draw = part_.draw_of(row, curvature_stream);
    for (std::size_t h = 0; h < drawn_rows_.size(); ++h) {
      const double curvature = weight * curvatures_[h];
      const double per_draw = pass_.curvature_per_draw[h];
      sums_.curvature[h] += curvature;
      if (curvature < per_draw) sums_.uncertain_curvature[h] += curvature;
      if (!(draw * per_draw < curvature)) continue;
      drawn_rows_[h].push_back(row);
      drawn_weights_[h].push_back(std::max(curvature, per_draw));
    }
  }

  const DataPart& part_;
  const LossPass& pass_;
  const GramColumns<T>& landmarks_;
  const Entries& coefficients_;
  const SmoothLoss loss_;
  const std::size_t tile_rows_;
  /// One line longer than a row, so that the rows do not all compete for the same cache sets.
  const std::size_t row_step_;
  const Buffer<T> tile_;
  Entries by_row_;
  Entries gradient_;
  std::vector<double> scores_, slopes_, curvatures_;  ///< Of one row.
  std::vector<std::vector<Index>> drawn_rows_;
  std::vector<std::vector<double>> drawn_weights_;
  LossSums sums_;
};

template <class T>
LossSums sum_losses_in(const DataPart& part, const LossPass& pass, const Runtime& runtime) {
  const auto gram =
      make_gram(part.problem().options.kernel, pass.landmarks, RowRole::support_vectors, runtime);
  const auto landmarks = gram->columns<T>(all_indices(gram->size()), Reuse::unlikely, runtime);
  const typename StripeSums<T>::Entries coefficients =
      pass.coefficients.topRows(gram->size()).template cast<T>();
  const bool is_remote = gram->traits().remote;
  const std::size_t tile_rows =
      is_remote || gram->traits().calls_function ? rows_per_costly_call : rows_per_sum;
  const std::size_t affordable = most_stripe_entries / pass.coefficients.size();
  const std::size_t stripes = std::clamp<std::size_t>(
      part.size() / least_stripe_rows, 1, std::clamp(affordable, fewest_stripes, most_stripes));
  const Runtime alone({1, 1, {}, runtime.context().stop, runtime.context().device});
  std::vector<LossSums> sums(stripes);
  runtime.for_each_job(stripes, is_remote ? 1 : runtime.threads(), [&](std::size_t stripe) {
    const std::vector<Index> ids = part.taken(pass.filter, stripe * part.size() / stripes,
                                              (stripe + 1) * part.size() / stripes);
    sums[stripe] = StripeSums<T>(part, pass, *landmarks, coefficients, tile_rows).over(ids, alone);
  });
  return join_sums(sums);
}

}  // namespace

LossSums sum_losses(const DataPart& part, const LossPass& pass, const Runtime& runtime) {
  return pass.in_double ? sum_losses_in<double>(part, pass, runtime)
                        : sum_losses_in<float>(part, pass, runtime);
}

LossSums join_sums(std::span<const LossSums> parts) {
  LossSums all = parts[0];
  const auto add = [](const std::vector<double>& more, std::vector<double>& totals) {
    std::ranges::transform(totals, more, totals.begin(), std::plus());
  };
  for (const LossSums& part : parts.subspan(1)) {
    all.weight += part.weight;
    all.loss += part.loss;
    all.root_distance += part.root_distance;
    all.gradient += part.gradient;
    add(part.curvature, all.curvature);
    add(part.uncertain_curvature, all.uncertain_curvature);
  }
  for (std::size_t h = 0; h < all.drawn.size(); ++h) {
    std::vector<Dataset> drawn;
    for (const LossSums& part : parts) drawn.push_back(part.drawn[h]);
    all.drawn[h] = join_datasets(drawn);
  }
  return all;
}

}  // namespace gramian

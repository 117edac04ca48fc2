#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "data/row_storage.h"
#include "gramian/error.h"
#include "gramian/feature_maps.h"
#include "kernel/binding.h"
#include "learn/kernel_sample.h"
#include "learn/kernel_weights.h"
#include "learn/mercer_check.h"
#include "learn/symmetric_eigen.h"

namespace gramian {
namespace {

/// Rows are transformed in batches of about this many kernel values.
constexpr std::size_t batch_entries = std::size_t{1} << 21;

/// A · Bᵀ, by the library's own threaded tiles.
Matrix times_transposed(const Matrix& left, const Rows& right, const Context& context) {
  return Kernel::linear()(Rows::view(std::span<const double>(left.values), left.columns), right,
                          context);
}

Matrix precomputed_values(const Rows& rows, const Rows& landmarks) {
  Matrix values = {rows.size(), landmarks.size(),
                   std::vector<double>(rows.size() * landmarks.size())};
  if (landmarks.columns() != 1)
    throw InputError("a precomputed kernel's landmarks must be column numbers");
  for (std::size_t l = 0; l < landmarks.size(); ++l) {
    const double column = landmarks.storage().at(l, 0);
    if (column < 0 || column >= static_cast<double>(rows.columns())) {
      throw InputError(
          fmt::format("the rows hold {} precomputed kernel values, but column {} is needed",
                      rows.columns(), column));
    }
    for (std::size_t row = 0; row < rows.size(); ++row) {
      values(row, l) = rows.storage().at(row, static_cast<std::size_t>(column));
    }
  }
  return values;
}

/// The projection by f(K), where K is the landmarks' Gram matrix. f(0) is 0, since the eigenvectors
/// of eigenvalues lost in rounding are noise.
KernelProjection spectral_projection(const Kernel& kernel, const Rows& rows,
                                     const std::vector<Index>& ids, double (*function)(double),
                                     const Runtime& runtime) {
  if (contains(kernel, KernelOp::learned)) refuse_weights_without_targets();
  const Kernel bound = bind_checked(kernel, rows);
  const std::size_t size = ids.size();
  check_room(5 * std::pow(size, 2), fmt::format("the spectrum of {} rows", size), runtime);
  Matrix gram = gram_of(bound, rows, ids, runtime);
  require_symmetry(gram, ids);
  const SymmetricEigen eigen = symmetric_eigen(gram);
  const double largest = std::max(std::abs(eigen.values.front()), std::abs(eigen.values.back()));
  const double noise = largest * static_cast<double>(size) * std::numeric_limits<double>::epsilon();
  Matrix scaled = std::move(gram);
  std::vector<double> vectors(size * size);
  for (std::size_t k = 0; k < size; ++k) {
    const double factor = std::abs(eigen.values[k]) > noise ? function(eigen.values[k]) : 0;
    for (std::size_t i = 0; i < size; ++i) {
      vectors[i * size + k] = eigen.vectors(k, i);
      scaled(i, k) = factor * eigen.vectors(k, i);
    }
  }
  Matrix directions =
      times_transposed(scaled, Rows::dense(std::move(vectors), size), runtime.context());
  return {bound,
          is_precomputed(bound) ? Rows::dense({ids.begin(), ids.end()}, 1) : rows.select(ids),
          Rows::dense(std::move(directions.values), size)};
}

double inverse_root(double eigenvalue) { return eigenvalue > 0 ? 1 / std::sqrt(eigenvalue) : 0; }
double clip_factor(double eigenvalue) { return eigenvalue > 0 ? 1 : 0; }
double flip_factor(double eigenvalue) { return eigenvalue > 0 ? 1 : -1; }

}  // namespace

Matrix KernelProjection::transform(const Rows& rows, const Context& context) const {
  if (landmarks.size() == 0 || directions.columns() != landmarks.size()) {
    throw InputError("the directions do not match the landmarks");
  }
  if (!is_precomputed(kernel)) check_domain(kernel, rows, landmarks);
  Matrix result = {rows.size(), directions.size()};
  result.values.reserve(result.rows * result.columns);
  const std::size_t batch = 1 + batch_entries / landmarks.size();
  for (std::size_t begin = 0; begin < rows.size(); begin += batch) {
    std::vector<Index> ids(std::min(batch, rows.size() - begin));
    std::iota(ids.begin(), ids.end(), static_cast<Index>(begin));
    const Rows some = rows.select(ids);
    const Matrix values = is_precomputed(kernel) ? precomputed_values(some, landmarks)
                                                 : kernel(some, landmarks, context);
    const Matrix projected = times_transposed(values, directions, context);
    result.values.insert(result.values.end(), projected.values.begin(), projected.values.end());
  }
  return result;
}

KernelProjection nystroem(const Kernel& kernel, const Rows& rows, std::size_t components,
                          std::uint64_t seed, const Context& context) {
  if (components == 0) throw InputError("at least one component is needed");
  const std::vector<Index> ids = sample_of(all_indices(rows.size()), components, seed);
  return spectral_projection(kernel, rows, ids, inverse_root, Runtime(context));
}

KernelProjection repair_spectrum(const Kernel& kernel, const Rows& rows, Repair repair,
                                 const Context& context) {
  return spectral_projection(kernel, rows, all_indices(rows.size()),
                             repair == Repair::clip ? clip_factor : flip_factor, Runtime(context));
}

}  // namespace gramian

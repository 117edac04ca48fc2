#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "analysis/kernel_sample.h"
#include "analysis/mercer_check.h"
#include "data/row_storage.h"
#include "gramian/error.h"
#include "gramian/expansion.h"
#include "gramian/feature_maps.h"
#include "kernel/binding.h"
#include "linalg/product.h"
#include "linalg/symmetric_eigen.h"
#include "model/evaluator.h"

namespace gramian {
namespace {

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
  const Eigenpairs eigen = symmetric_eigenpairs(gram, runtime);
  const double noise = eigen.values.cwiseAbs().maxCoeff() * static_cast<double>(size) *
                       std::numeric_limits<double>::epsilon();
  EigenMatrix scaled = eigen.vectors;
  for (Eigen::Index k = 0; k < scaled.cols(); ++k)
    scaled.col(k) *= std::abs(eigen.values[k]) > noise ? function(eigen.values[k]) : 0;
  Matrix directions = std::move(gram);
  std::ranges::fill(directions.values, 0);
  add_product(MatrixView<double>{directions.values.data(), size, size, size, 1}, 1, view_of(scaled),
              view_of(eigen.vectors).transposed(), runtime);
  return {bound, rows_to_keep(bound, rows, ids), Rows::dense(std::move(directions.values), size)};
}

double inverse_root(double eigenvalue) { return eigenvalue > 0 ? 1 / std::sqrt(eigenvalue) : 0; }
double clip_factor(double eigenvalue) { return eigenvalue > 0 ? 1 : 0; }
double flip_factor(double eigenvalue) { return eigenvalue > 0 ? 1 : -1; }

}  // namespace

Matrix KernelProjection::transform(const Rows& rows, const Context& context) const {
  if (landmarks.size() == 0 || directions.columns() != landmarks.size()) {
    throw InputError("the directions do not match the landmarks");
  }
  const std::vector<double> coefficients = as_matrix(directions).values;
  // A caller may have filled in a kernel that leaves parameters to the data.
  const Kernel bound = is_precomputed(kernel) ? kernel : bind_to_rows(kernel, {rows, landmarks});
  const std::vector<double> no_offsets(directions.size());
  return Expansion(full_sums(bound, landmarks, coefficients, no_offsets), nullptr)(rows, context);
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

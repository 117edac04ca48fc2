#include "gramian/pca.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/row_storage.h"
#include "gramian/error.h"
#include "kernel/kernel_node.h"
#include "learn/pca/centred_spectrum.h"
#include "learn/prepare_kernel.h"
#include "learn/training_set.h"

namespace gramian {
namespace {

/// Zeroes what is negative or lost in rounding, with scikit-learn's thresholds and the noise.
void clean_eigenvalues(Eigen::VectorXd& values, double noise, std::vector<Warning>& warnings) {
  const double largest = std::max(values[0], 0.0);
  if (values.minCoeff() < -std::max(1e-5 * largest, noise)) {
    warnings.push_back(
        {Warning::Kind::data, fmt::format("the centred Gram matrix has the negative eigenvalue "
                                          "{:.3g}; such components are taken as zero",
                                          values.minCoeff())});
  }
  for (double& value : values) {
    if (value <= std::max(1e-12 * largest, noise)) value = 0;
  }
}

void fix_signs(EigenMatrix& vectors) {
  for (Eigen::Index v = 0; v < vectors.cols(); ++v) {
    Eigen::Index row = 0;
    vectors.col(v).cwiseAbs().maxCoeff(&row);
    if (vectors(row, v) < 0) vectors.col(v) *= -1;
  }
}

}  // namespace

PcaModel train_pca(const Rows& rows, const PcaOptions& options, const Context& context) {
  if (!(options.tolerance > 0)) throw InputError("the tolerance must be positive");
  if (options.max_iterations < 1) throw InputError("max_iterations must be at least 1");
  const Runtime runtime(context);
  const Dataset data = {rows};
  check_training_rows(data, options.kernel, runtime);
  const std::size_t size = rows.size();
  const std::size_t wanted = options.components == 0 ? size : std::min(options.components, size);
  const bool factorise = should_factorise(size, wanted, runtime);
  std::vector<Warning> warnings;
  const Kernel kernel = prepare_kernel(options.kernel, data, TargetKind::none, warnings, runtime);
  const auto gram = make_training_gram(kernel, rows, runtime);
  CentredSpectrum spectrum = factorise ? factorise_centred(*gram, wanted, runtime)
                                       : iterate_centred(*gram, wanted, options, runtime);
  EigenSolution& solution = spectrum.solution;
  if (!solution.converged) {
    warnings.push_back(
        {Warning::Kind::convergence,
         fmt::format(
             "PCA stopped after {} passes at a residual of {:.3g}, short of the tolerance {:g}",
             solution.passes, solution.residual, options.tolerance)});
  }
  auto& [values, vectors] = solution.pairs;
  clean_eigenvalues(values, spectrum.noise, warnings);
  if (options.components == 0 || options.remove_zero_components)
    values.conservativeResize((values.array() > 0).count());
  vectors.conservativeResize(Eigen::NoChange, values.size());
  fix_signs(vectors);

  // With centred coefficients, centring a new row's kernel values comes down to an offset.
  Matrix eigenvectors = to_matrix(vectors);
  EigenMatrix coefficients = std::move(vectors);
  std::vector<double> offsets(values.size());
  for (Eigen::Index v = 0; v < values.size(); ++v) {
    coefficients.col(v).array() -= coefficients.col(v).mean();
    coefficients.col(v) *= values[v] > 0 ? 1 / std::sqrt(values[v]) : 0;
    offsets[v] = -coefficients.col(v).dot(spectrum.means);
  }
  return {Expansion(kernel, rows_to_keep(kernel, rows, all_indices(size)), to_matrix(coefficients),
                    std::move(offsets)),
          {values.begin(), values.end()},
          std::move(eigenvectors),
          solution.passes,
          std::move(warnings)};
}

Matrix training_coordinates(const PcaModel& model) {
  Matrix coordinates = model.eigenvectors;
  for (std::size_t k = 0; k < coordinates.values.size(); ++k) {
    coordinates.values[k] *= std::sqrt(model.eigenvalues[k % coordinates.columns]);
  }
  return coordinates;
}

RidgeModel train_pre_image(const PcaModel& model, const Rows& coordinates, const Rows& rows,
                           double alpha, const Context& context) {
  // A leaf's weights belong to the features, and this kernel is applied to the components.
  const Kernel kernel =
      rewrite(model.transform.kernel(), [](KernelNode& node) { node.weights.clear(); });
  return train_ridge(coordinates, as_matrix(rows), {}, {kernel, {alpha}}, context);
}

}  // namespace gramian

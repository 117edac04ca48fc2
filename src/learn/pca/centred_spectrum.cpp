#include "learn/pca/centred_spectrum.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "gramian/error.h"
#include "linalg/gram_operator.h"
#include "linalg/gram_triangle.h"
#include "linalg/symmetric_eigen.h"

namespace gramian {
namespace {

/// Iteration is faster than a factorisation from this many rows on, plus some for each component.
constexpr std::size_t least_rows_to_iterate = 150;
constexpr std::size_t least_rows_per_component = 30;
/// The matrix and its eigenvectors, with their copies on the way to the model.
constexpr std::size_t squares_to_factorise = 5;

RowMajorMatrix centred(RowMajorMatrix vectors) {
  Eigen::RowVectorXd sums = Eigen::RowVectorXd::Zero(vectors.cols());
  for (Eigen::Index row = 0; row < vectors.rows(); ++row) sums += vectors.row(row);
  sums /= static_cast<double>(vectors.rows());
  vectors.rowwise() -= sums;
  return vectors;
}

/// Centring cancels the entries' common part, but not its rounding error.
double centring_noise(const Gram& gram) {
  double noise = 0;
  for (const double entry : gram.diagonal())
    noise += 4 * std::numeric_limits<double>::epsilon() * std::abs(entry);
  return noise;
}

/// Returns the means that the rows had.
Eigen::VectorXd centre(SymmetricMatrix<double>& matrix, const Runtime& runtime) {
  const std::size_t size = matrix.size();
  const Eigen::VectorXd shares = Eigen::VectorXd::Constant(size, 1 / static_cast<double>(size));
  Eigen::VectorXd means = Eigen::VectorXd::Zero(size);
  matrix.add_product(view_of(means), view_of(shares), runtime);
  const Eigen::ArrayXd deviations = means.array() - means.mean();
  runtime.for_ranges(size, matrix.panel_columns, [&](std::size_t begin, std::size_t end) {
    for (std::size_t c = begin; c < end; ++c) {
      Eigen::Map<Eigen::ArrayXd> column(matrix.from(begin, c).data, size - begin);
      column = (column - means[c]) - deviations.tail(size - begin);
    }
  });
  return means;
}

}  // namespace

bool should_factorise(std::size_t rows, std::size_t wanted, const Runtime& runtime) {
  if (rows >= least_rows_to_iterate + wanted * least_rows_per_component) return false;
  if (squares_fit(squares_to_factorise, rows, runtime)) return true;
  // With more components, iteration would hold as much as the whole matrix.
  if (wanted <= rows / 4) return false;
  throw InputError(fmt::format(
      "{} components of {} rows need {} MB, which is over the memory budget; ask for fewer "
      "components",
      wanted, rows, divide_up(squares_to_factorise * sizeof(double) * rows * rows, 1 << 20)));
}

CentredSpectrum factorise_centred(const Gram& gram, std::size_t wanted, const Runtime& runtime) {
  SymmetricMatrix<double> matrix = gram_triangle<double>(gram, runtime);
  Eigen::VectorXd means = centre(matrix, runtime);
  // The rounding of the means is the same along a whole row, so its errors would add up.
  centre(matrix, runtime);
  return {{symmetric_eigenpairs(std::move(matrix), wanted, runtime)},
          std::move(means),
          centring_noise(gram)};
}

CentredSpectrum iterate_centred(const Gram& gram, std::size_t wanted, const PcaOptions& options,
                                const Runtime& runtime) {
  const std::size_t size = gram.size();
  const std::size_t budget = runtime.memory_budget();
  const std::size_t bytes_per_vector = 4 * sizeof(double) * size;
  const auto capacity_for = [&](std::size_t width) {
    // A larger basis saves passes, but its own eigenpairs take cubic time.
    const std::size_t worthwhile =
        std::min({std::max(size / 10, 4 * width), 10 * width, std::size_t{512}});
    return std::min(size, std::max(3 * width, std::min(budget / bytes_per_vector, worthwhile)));
  };
  // A pass takes no longer with a whole number of SIMD vectors.
  const std::size_t width_in_double = std::min(size, round_up(wanted + 1, 8));
  const std::size_t width_in_float = std::min(size, round_up(wanted + 3, 16));
  const std::size_t basis_bytes = capacity_for(width_in_float) * bytes_per_vector;
  GramOperator matrix(gram, budget - std::min(budget, basis_bytes), runtime);
  // Refining costs more passes than float saves, if the entries can be kept in double.
  const bool in_float = !matrix.keeps_doubles() && matrix.saves_time_in_float();
  const std::size_t width = in_float ? width_in_float : width_in_double;
  const Precision precision = in_float ? Precision::in_float : Precision::in_double;
  const EigenProblem problem = {
      .times = [&](const RowMajorMatrix& vectors,
                   Precision in) { return centred(matrix.times(centred(vectors), in)); },
      .size = static_cast<Eigen::Index>(size),
      .wanted = static_cast<Eigen::Index>(wanted),
      .width = static_cast<Eigen::Index>(width),
      .capacity = static_cast<Eigen::Index>(capacity_for(width)),
      .pass_cost = matrix.pass_cost(width, precision),
      .tolerance = options.tolerance,
      .noise = centring_noise(gram),
      .float_noise = in_float ? matrix.float_error() : 0,
      .max_passes = options.max_iterations,
      .seed = options.seed};
  EigenSolution solution = leading_eigenpairs(problem, runtime);
  const RowMajorMatrix shares = RowMajorMatrix::Constant(size, 1, 1 / static_cast<double>(size));
  return {std::move(solution), matrix.times(shares, Precision::in_double), problem.noise};
}

}  // namespace gramian

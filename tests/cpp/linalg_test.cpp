#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <random>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "gramian/error.h"
#include "linalg/cholesky.h"
#include "linalg/product.h"
#include "linalg/symmetric_eigen.h"
#include "reference.h"

namespace gramian::test {
namespace dense {

constexpr double epsilon = std::numeric_limits<double>::epsilon();

/// A matrix of random numbers between -1 and 1, in either order and with gaps between its lines.
template <class T>
struct Table {
  Table(std::size_t rows, std::size_t columns, bool by_rows, std::mt19937_64& random)
      : values((rows + 3) * (columns + 3)),
        view(by_rows ? MatrixView<T>{values.data(), rows, columns, columns + 3, 1}
                     : MatrixView<T>{values.data(), rows, columns, 1, rows + 3}) {
    for (T& value : values)
      value = static_cast<T>(static_cast<double>(random() >> 11) * 0x1p-52 - 1);
  }
  Table(const Table& other) : values(other.values), view(other.view) { view.data = values.data(); }
  Table& operator=(const Table&) = delete;

  std::vector<T> values;
  MatrixView<T> view;
};

/// The largest entry of |start + factor · left · right - result|, by plain loops in double.
template <class T>
double product_error(ReadView<T> start, double factor, ReadView<T> left, ReadView<T> right,
                     ReadView<T> result) {
  double worst = 0;
  for (std::size_t i = 0; i < start.rows; ++i) {
    for (std::size_t j = 0; j < start.columns; ++j) {
      double sum = 0;
      const T* a = left.data + i * left.row_step;
      const T* b = right.data + j * right.column_step;
      for (std::size_t k = 0; k < left.columns; ++k)
        sum += static_cast<double>(a[k * left.column_step]) * b[k * right.row_step];
      const double error = std::abs(start(i, j) + factor * sum - result(i, j));
      if (!(error <= worst)) worst = std::isnan(error) ? HUGE_VAL : error;
    }
  }
  return worst;
}

template <class T>
void check_products(std::mt19937_64& random) {
  const Runtime one({.threads = 1});
  const Runtime three({.threads = 3});
  // Each of the three sizes in turn is large enough to cross the blocks of the product.
  const std::size_t limits[][3] = {{3, 3, 40},    {70, 20, 20},  {700, 16, 30}, {16, 700, 30},
                                   {20, 20, 600}, {2, 300, 300}, {300, 2, 300}};
  for (int trial = 0; trial < 28; ++trial) {
    const auto [rows, columns, depth] = limits[trial % 7];
    Table<T> out(1 + random() % rows, 1 + random() % columns, random() % 2, random);
    const Table<T> left(out.view.rows, random() % depth, random() % 2, random);
    const Table<T> right(left.view.columns, out.view.columns, random() % 2, random);
    const Table<T> start = out;
    Table<T> threaded = out;
    add_product(out.view, -0.5, left.view, right.view, one);
    add_product(threaded.view, -0.5, left.view, right.view, three);
    EXPECT_LE(product_error<T>(start.view, -0.5, left.view, right.view, out.view),
              (2.0 + left.view.columns) * std::numeric_limits<T>::epsilon());
    EXPECT_TRUE(out.values == threaded.values);
    for (std::size_t i = 0; i < out.view.rows; ++i) {
      for (std::size_t j = 0; j < out.view.columns; ++j) out.view(i, j) = start.view(i, j);
    }
    EXPECT_TRUE(out.values == start.values) << "the gaps between the lines were written to";
  }
}

/// An RBF kernel's matrix on random points of a line, plus `shift` on its diagonal.
template <class T>
Table<T> kernel_matrix(std::size_t size, double shift, std::mt19937_64& random) {
  const Table<double> points(size, 1, false, random);
  Table<T> matrix(size, size, false, random);
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      const double distance = points.view(i, 0) - points.view(j, 0);
      matrix.view(i, j) = matrix.view(j, i) =
          static_cast<T>(std::exp(-30 * distance * distance) + (i == j ? shift : 0));
    }
  }
  return matrix;
}

template <class T>
void check_cholesky(std::size_t size, std::size_t count, std::mt19937_64& random) {
  SCOPED_TRACE(std::to_string(size) + " rows, " + std::to_string(count) + " sides");
  const double rounding = std::numeric_limits<T>::epsilon();
  const Table<T> matrix = kernel_matrix<T>(size, std::sqrt(rounding) * 10, random);
  const Table<T> sides(size, count, random() % 2, random);
  std::vector<std::vector<T>> solutions;
  for (const int threads : {1, 5}) {
    const Runtime runtime({.threads = threads});
    const auto factor = Cholesky<T>::of(SymmetricMatrix<T>(matrix.view), 0, runtime);
    if (!factor) FAIL() << "no factor";
    EXPECT_NEAR((*factor)(size - 1, 0) * (*factor)(0, 0), matrix.view(size - 1, 0), 4 * rounding);
    Table<T> solved = sides;
    factor->solve(solved.view, runtime);
    solutions.push_back(solved.values);
    if (threads > 1) continue;
    // The matrix is nearly singular, so the residual is small only beside the solution.
    double largest = 0;
    for (const T value : solved.values) largest = std::max<double>(largest, std::abs(value));
    const Table<T> zeros = [&] {
      Table<T> table = sides;
      std::ranges::fill(table.values, 0);
      return table;
    }();
    EXPECT_LE(product_error<T>(sides.view, -1, matrix.view, solved.view, zeros.view),
              (3 + size / 4.0) * rounding * largest);
  }
  EXPECT_TRUE(solutions[0] == solutions[1]);
}

/// A dense matrix with these eigenvalues, made by a few random reflections.
EigenMatrix with_spectrum(const std::vector<double>& values, std::mt19937_64& random) {
  const std::size_t size = values.size();
  EigenMatrix matrix = EigenMatrix::Zero(size, size);
  for (std::size_t i = 0; i < size; ++i) matrix(i, i) = values[i];
  for (int round = 0; round < 3; ++round) {
    const Table<double> table(size, 1, false, random);
    const Eigen::VectorXd v = Eigen::VectorXd::Map(table.values.data(), size).normalized();
    Eigen::VectorXd w(size);
    for (std::size_t i = 0; i < size; ++i) w[i] = 2 * matrix.col(i).dot(v);
    w -= w.dot(v) * v;
    for (std::size_t i = 0; i < size; ++i) matrix.col(i) -= v[i] * w + w[i] * v;
  }
  return matrix;
}

/// Small residuals and orthonormal vectors prove the whole decomposition, with no other reference.
Eigenpairs checked_eigenpairs(const EigenMatrix& matrix) {
  const Runtime runtime({.threads = 1});
  Eigenpairs pairs = symmetric_eigenpairs(view_of(matrix), runtime);
  const auto size = matrix.rows();
  const double rounding = (20 + size) * epsilon;
  const EigenMatrix zeros = EigenMatrix::Zero(size, size);
  const EigenMatrix identity = EigenMatrix::Identity(size, size);
  const EigenMatrix images = pairs.vectors * pairs.values.asDiagonal();
  const MatrixView<double> vectors = view_of(pairs.vectors);
  EXPECT_LE(product_error<double>(view_of(zeros), 1, view_of(matrix), vectors, view_of(images)),
            rounding * pairs.values.cwiseAbs().maxCoeff());
  EXPECT_LE(
      product_error<double>(view_of(zeros), 1, vectors.transposed(), vectors, view_of(identity)),
      rounding);
  EXPECT_TRUE(std::is_sorted(pairs.values.begin(), pairs.values.end(), std::greater()));
  return pairs;
}

TEST(DenseProduct, MatchesPlainLoopsInEveryLayout) {
  std::mt19937_64 random(1);
  for_each_simd_target([&](const char* target) {
    SCOPED_TRACE(target);
    check_products<float>(random);
    check_products<double>(random);
  });
}

TEST(DenseProduct, OfASymmetricMatrixUsesBothTriangles) {
  std::mt19937_64 random(2);
  const Runtime runtime({.threads = 3});
  for (const std::size_t size : {1, 33, 257, 700}) {
    const Table<double> matrix = kernel_matrix<double>(size, 1, random);
    for (const std::size_t count : {1, 5}) {
      const Table<double> vectors(size, count, count > 1, random);
      const Table<double> start(size, count, count > 1, random);
      Table<double> out = start;
      SymmetricMatrix<double>(matrix.view).add_product(out.view, vectors.view, runtime);
      EXPECT_LE(product_error<double>(start.view, 1, matrix.view, vectors.view, out.view),
                (4 + size) * epsilon);
    }
  }
}

TEST(DenseCholesky, SolvesAlikeOnAnyThreads) {
  std::mt19937_64 random(3);
  for_each_simd_target([&](const char* target) {
    SCOPED_TRACE(target);
    for (const std::size_t size : {1, 2, 33, 100}) {
      check_cholesky<float>(size, 1 + random() % 70, random);
      check_cholesky<double>(size, 1 + random() % 70, random);
    }
  });
  // The last panel of these is a single column.
  check_cholesky<float>(257, 65, random);
  check_cholesky<double>(769, 1, random);
  check_cholesky<float>(600, 3, random);
}

TEST(DenseCholesky, RefusesWhatIsNotPositiveDefinite) {
  std::mt19937_64 random(4);
  const Runtime runtime({});
  const auto has_factor = [&](const Table<double>& matrix, double least_pivot) {
    return Cholesky<double>::of(SymmetricMatrix<double>(matrix.view), least_pivot, runtime)
        .has_value();
  };
  EXPECT_FALSE(has_factor(kernel_matrix<double>(300, 0, random), 1e-13));
  for (const double entry : {5.0, HUGE_VAL, std::nan("")}) {
    const Table<double> matrix = kernel_matrix<double>(300, 1, random);
    EXPECT_TRUE(has_factor(matrix, 0.9));
    matrix.view(290, 7) = entry;
    EXPECT_FALSE(has_factor(matrix, 0));
  }
}

TEST(DenseEigenpairs, RecoverHardSpectra) {
  using Spectrum = double (*)(double);
  const std::pair<const char*, Spectrum> spectra[] = {
      {"zero", [](double) { return 0.0; }},
      {"all equal", [](double) { return 1.0; }},
      {"repeated", [](double k) { return std::fmod(k, 3) - 1; }},
      {"rank one", [](double k) { return k == 0 ? 1.0 : 0.0; }},
      {"clustered", [](double k) { return std::fmod(k, 2) + k * 1e-14; }},
      {"close", [](double k) { return 1 + k * 1e-9; }},
      {"graded", [](double k) { return std::pow(-0.3, k); }},
      {"huge", [](double k) { return 1e200 * std::sin(k); }},
      {"tiny", [](double k) { return 1e-200 * std::sin(k); }}};
  std::mt19937_64 random(5);
  for (const auto& [name, spectrum] : spectra) {
    for (const std::size_t size : {1, 2, 3, 33, 70}) {
      SCOPED_TRACE(testing::Message() << name << " " << size);
      std::vector<double> values(size);
      for (std::size_t k = 0; k < size; ++k) values[k] = spectrum(k);
      std::ranges::sort(values, std::greater());
      const Eigenpairs pairs = checked_eigenpairs(with_spectrum(values, random));
      const double rounding = (20 + size) * epsilon * std::max(values.front(), -values.back());
      for (std::size_t k = 0; k < size; ++k) EXPECT_NEAR(pairs.values[k], values[k], rounding);
    }
  }
}

TEST(DenseEigenpairs, SeparateTheClosePairsOfGluedWilkinsonMatrices) {
  for (const double glue : {0.0, 1e-14, 1e-8, 1.0}) {
    EigenMatrix matrix = EigenMatrix::Zero(105, 105);
    for (int i = 0; i < matrix.rows(); ++i) {
      matrix(i, i) = std::abs(i % 21 - 10);
      if (i > 0) matrix(i, i - 1) = matrix(i - 1, i) = i % 21 == 0 ? glue : 1;
    }
    checked_eigenpairs(matrix);
  }
}

TEST(DenseEigenpairs, HoldOnEveryInstructionSet) {
  std::mt19937_64 random(6);
  for_each_simd_target([&](const char* target) {
    SCOPED_TRACE(target);
    const Table<double> table = kernel_matrix<double>(75, -1, random);
    checked_eigenpairs(EigenMatrix::NullaryExpr(
        75, 75, [&](Eigen::Index i, Eigen::Index j) { return table.view(i, j); }));
  });
}

TEST(DenseEigenpairs, AreAlikeOnAnyThreads) {
  constexpr std::size_t size = 650;
  std::mt19937_64 random(7);
  std::vector<double> values(size);
  for (std::size_t k = 0; k < size; ++k) values[k] = 100 - std::sqrt(k);
  const EigenMatrix matrix = with_spectrum(values, random);
  const auto leading = [&](int threads) {
    return symmetric_eigenpairs(SymmetricMatrix<double>(view_of(matrix)), 5,
                                Runtime({.threads = threads}));
  };
  const Eigenpairs one = leading(1);
  const Eigenpairs three = leading(3);
  EXPECT_TRUE(one.values == three.values && one.vectors == three.vectors);
  for (Eigen::Index k = 0; k < 5; ++k) EXPECT_NEAR(one.values[k], values[k], 1e-11);
  const EigenMatrix zeros = EigenMatrix::Zero(size, 5);
  const EigenMatrix images = one.vectors * one.values.asDiagonal();
  EXPECT_LE(product_error<double>(view_of(zeros), 1, view_of(matrix), view_of(one.vectors),
                                  view_of(images)),
            1e-12);
}

TEST(DenseFactorisations, StopOnRequestAndRefuseOverflow) {
  std::mt19937_64 random(8);
  const Table<double> matrix = kernel_matrix<double>(40, 1, random);
  std::stop_source source;
  source.request_stop();
  const Runtime stopped({.stop = source.get_token()});
  EXPECT_THROW(Cholesky<double>::of(SymmetricMatrix<double>(matrix.view), 0, stopped), Cancelled);
  EXPECT_THROW(symmetric_eigenpairs(matrix.view, stopped), Cancelled);
  matrix.view(30, 2) = HUGE_VAL;
  EXPECT_THROW(symmetric_eigenpairs(matrix.view, Runtime({})), InputError);
}

}  // namespace dense
}  // namespace gramian::test

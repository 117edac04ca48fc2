#include "linalg/gram_operator.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>
#include <vector>

#include "data/row_storage.h"
#include "linalg/gram_triangle.h"

namespace gramian {
namespace {

/// X (Xᵀ v) takes about as long for each stored feature as this many multiply-adds of a product.
constexpr double cost_of_summed_feature = 32;
/// Reading a kept double from memory takes about as long as this many multiply-adds.
constexpr double cost_of_kept_entry = 16;
/// A Gram's entry takes about this much longer than its cost says, for being stored and read back.
constexpr double cost_of_fresh_entry = 20;

/// Floats near the end of their range are slow to compute with, and count for nothing here.
template <class T>
T rounded(double value) {
  const auto result = static_cast<T>(value);
  return std::is_same_v<T, float> && std::abs(result) < T{1e-25F} ? 0 : result;
}

/// to = S from S + shift · I. The two matrices may be the same.
template <class From, class To>
void scale_and_shift(const SymmetricMatrix<From>& from, const Eigen::VectorXd& scales, double shift,
                     SymmetricMatrix<To>& to, const Runtime& runtime) {
  runtime.for_ranges(from.size(), 128, [&](std::size_t begin, std::size_t end) {
    runtime.check_stop();
    for (std::size_t c = begin; c < end; ++c) {
      const std::size_t top = from.panel_start(c);
      const From* in = from.from(top, c).data;
      To* out = to.from(top, c).data;
      const double* row_scales = scales.data() + top;
      const double scale = scales[c];
      const double diagonal = scale * in[c - top] * scale + shift;
      const std::size_t rows = from.size() - top;
      for (std::size_t r = 0; r < rows; ++r) out[r] = rounded<To>(row_scales[r] * in[r] * scale);
      out[c - top] = static_cast<To>(diagonal);
    }
  });
}

double entry_of(const SymmetricMatrix<double>& matrix, std::size_t i, std::size_t j) {
  return *matrix.from(std::max(i, j), std::min(i, j)).data;
}

}  // namespace

GramOperator::GramOperator(const Gram& gram, std::size_t allowance, const Runtime& runtime)
    : gram_(gram),
      runtime_(runtime),
      uses_sums_(gram.traits().sums_are_cheap && gram.traits().can_cache_rows() &&
                 cost_of_summed_feature * gram.traits().entry_cost <
                     static_cast<double>(gram.size())) {
  set_allowance(allowance);
}

void GramOperator::set_allowance(std::size_t bytes) {
  // A device computes the entries faster than this process can read them.
  if (uses_sums_ || !gram_.traits().can_cache_rows()) return;
  const std::size_t double_bytes = SymmetricMatrix<double>::bytes(gram_.size());
  keeps_doubles_ = double_bytes <= bytes;
  if (keeps_doubles_) bytes -= double_bytes;
  // Doubles that are rounded to float are accurate even where float tiles would not be.
  const double magnitude = gram_.traits().magnitude;
  const bool suits_float =
      gram_.traits().fits_float || (keeps_doubles_ && magnitude > 1e-15 && magnitude < 1e15);
  keeps_floats_ = suits_float && SymmetricMatrix<float>::bytes(gram_.size()) <= bytes;
  if (!keeps_doubles_) doubles_.reset();
  if (!keeps_floats_) floats_.reset();
}

bool GramOperator::saves_time_in_float() const {
  if (keeps_floats_) return true;
  return gram_.traits().fits_float && gram_.traits().can_cache_rows() && !keeps_doubles_ &&
         !uses_sums_;
}

double GramOperator::float_error() const {
  // The errors are independent, so the norm grows with the root of the size. The diagonal stands
  // for the size of the entries, since the traits give only a bound on it.
  const GramTraits& traits = gram_.traits();
  double sum = 0;
  for (const double entry : gram_.diagonal()) sum += std::abs(entry);
  const auto size = static_cast<double>(gram_.size());
  const double roundings =
      keeps_doubles_ || !(traits.error > traits.magnitude) ? 1 : traits.error / traits.magnitude;
  return std::numeric_limits<float>::epsilon() * std::sqrt(roundings) * sum / std::sqrt(size);
}

double GramOperator::pass_cost(std::size_t vectors, Precision precision) const {
  const auto size = static_cast<double>(gram_.size());
  const auto count = static_cast<double>(vectors);
  const double entry_cost = gram_.traits().counted_cost();
  if (uses_sums_) return size * count * cost_of_summed_feature * entry_cost;
  const bool in_float = precision == Precision::in_float && saves_time_in_float();
  const bool kept = in_float ? keeps_floats_ : keeps_doubles_;
  // One vector is multiplied while the entries arrive. A few cost as much as a dozen in double.
  const double arithmetic = vectors == 1 ? 0 : std::max(count, in_float ? 24.0 : 12.0);
  const double each =
      arithmetic + (kept ? cost_of_kept_entry : entry_cost + cost_of_fresh_entry) / 2;
  return size * size * each / (in_float ? 2 : 1);
}

RowMajorMatrix GramOperator::times(const RowMajorMatrix& vectors, Precision precision) {
  if (uses_sums_) return times_by_sums(vectors);
  if (!gram_.traits().can_cache_rows()) return times_on_device(vectors);
  if (precision == Precision::in_float && saves_time_in_float()) return times_in_float(vectors);
  RowMajorMatrix product = RowMajorMatrix::Zero(vectors.rows(), vectors.cols());
  if (keeps_doubles_) {
    doubles().add_product(view_of(product), view_of(vectors), runtime_);
  } else {
    add_gram_product(view_of(product), gram_, view_of(vectors), runtime_);
  }
  return product;
}

RowMajorMatrix GramOperator::times_in_float(const RowMajorMatrix& vectors) {
  const ScaledFloats in(vectors);
  RowMajorFloats product = RowMajorFloats::Zero(vectors.rows(), vectors.cols());
  if (keeps_floats_) {
    floats().add_product(view_of(product), view_of(in.values), runtime_);
  } else {
    add_gram_product(view_of(product), gram_, view_of(in.values), runtime_);
  }
  return in.restore(product);
}

RowMajorMatrix GramOperator::times_by_sums(const RowMajorMatrix& vectors) {
  const std::vector<Index> ids = all_indices(gram_.size());
  const GramColumns<double>& columns = all_columns();
  EigenMatrix padded = EigenMatrix::Zero(padded_width(ids.size()), vectors.cols());
  runtime_.for_each(vectors.cols(), [&](std::size_t v) {
    const Eigen::VectorXd vector = vectors.col(v);
    columns.accumulate(gram_.own_rows(ids), std::span(vector.data(), ids.size()),
                       std::span(padded.col(v).data(), padded.rows()), runtime_);
  });
  return padded.topRows(ids.size());
}

RowMajorMatrix GramOperator::times_on_device(const RowMajorMatrix& vectors) {
  const std::vector<Index> ids = all_indices(gram_.size());
  ColumnWeights<double> weights(ids.size(), vectors.cols());
  for (Eigen::Index v = 0; v < vectors.cols(); ++v) {
    const Eigen::VectorXd vector = vectors.col(v);
    weights.add_run(v, 0, std::span(vector.data(), ids.size()));
  }
  RowMajorMatrix product(vectors.rows(), vectors.cols());
  all_columns().project(gram_.own_rows(ids), weights, std::span(product.data(), product.size()),
                        runtime_);
  return product;
}

void GramOperator::copy_columns(std::span<const Index> ids, MatrixView<double> out) {
  if (!keeps_doubles_) {
    const std::size_t width = padded_width(out.rows);
    const Buffer<double> padded(ids.size() * width);
    all_columns().block_into(gram_.own_rows(ids), padded.data(), width, runtime_);
    for (std::size_t k = 0; k < ids.size(); ++k)
      std::copy_n(&padded[k * width], out.rows, &out(0, k));
    return;
  }
  const SymmetricMatrix<double>& matrix = doubles();
  runtime_.for_ranges(out.rows, matrix.panel_columns, [&](std::size_t begin, std::size_t end) {
    for (std::size_t k = 0; k < ids.size(); ++k) {
      const auto id = static_cast<std::size_t>(ids[k]);
      const ReadView<double> stored =
          id < end ? matrix.from(begin, id) : matrix.from(id, begin).transposed();
      for (std::size_t row = begin; row < end; ++row) out(row, k) = stored(row - begin, 0);
    }
  });
}

EigenMatrix GramOperator::square(std::span<const Index> ids) {
  EigenMatrix padded(padded_width(ids.size()), ids.size());
  if (keeps_doubles_) {
    for (std::size_t j = 0; j < ids.size(); ++j) {
      for (std::size_t i = 0; i < ids.size(); ++i)
        padded(i, j) = entry_of(doubles(), ids[i], ids[j]);
    }
  } else {
    gram_.columns<double>(ids, Reuse::unlikely, runtime_)
        ->block_into(gram_.own_rows(ids), padded.data(), padded.rows(), runtime_);
  }
  return padded.topRows(ids.size());
}

template <class T>
SymmetricMatrix<T> GramOperator::scaled(const Eigen::VectorXd& scales, double shift) {
  if (keeps_doubles_) {
    SymmetricMatrix<T> matrix(gram_.size());
    scale_and_shift(doubles(), scales, shift, matrix, runtime_);
    return matrix;
  }
  SymmetricMatrix<T> matrix = gram_triangle<T>(gram_, runtime_);
  scale_and_shift(matrix, scales, shift, matrix, runtime_);
  return matrix;
}

template SymmetricMatrix<float> GramOperator::scaled(const Eigen::VectorXd&, double);
template SymmetricMatrix<double> GramOperator::scaled(const Eigen::VectorXd&, double);

const SymmetricMatrix<double>& GramOperator::doubles() {
  if (!doubles_) doubles_ = gram_triangle<double>(gram_, runtime_);
  return *doubles_;
}

const SymmetricMatrix<float>& GramOperator::floats() {
  if (!floats_) floats_ = scaled<float>(Eigen::VectorXd::Ones(gram_.size()), 0);
  return *floats_;
}

const GramColumns<double>& GramOperator::all_columns() {
  if (!all_columns_)
    all_columns_ = gram_.columns<double>(all_indices(gram_.size()), Reuse::unlikely, runtime_);
  return *all_columns_;
}

bool squares_fit(std::size_t count, std::size_t size, const Runtime& runtime) {
  // Small problems are spared finding the budget, and are solved alike under any.
  constexpr double always_allowed = 1 << 20;
  const double bytes =
      static_cast<double>(count * sizeof(double) * size) * static_cast<double>(size);
  return bytes <= always_allowed || bytes <= static_cast<double>(runtime.memory_budget());
}

}  // namespace gramian

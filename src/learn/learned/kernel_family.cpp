#include "learn/learned/kernel_family.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <utility>

#include "analysis/kernel_sample.h"
#include "base/buffer.h"
#include "data/row_storage.h"
#include "gramian/error.h"

namespace gramian {
namespace {

// These were chosen by cross-validation on the training files of the table benchmark. The targets
// have a variance of 1, and so have the features.
constexpr double usual_noise = 0.2;
constexpr ForTerms<double> usual_amplitudes = {1, 0.5};
constexpr ForTerms<double> usual_weight_sums = {0.7, 0.3};
constexpr double usual_category_factor = 0.5;
constexpr std::size_t warp_segments = 6;

// The standard deviations of the prior.
constexpr double noise_spread = 1.4;
/// An RBF term with a large amplitude acts like a polynomial, and goes wild beyond the data.
constexpr ForTerms<double> amplitude_spreads = {1.6, 1};
constexpr double shared_weight_spread = 1.4;
constexpr double weight_spread = 1.4;
constexpr double category_spread = 0.7;
constexpr double slope_spread = 0.4;
/// Of the difference between the parameters of adjacent segments, which keeps a warp smooth.
constexpr double bend_spread = 0.4;

/// The noise is at least this share of K(x, x), so that the system can be factorised in float.
constexpr double least_noise_share = 2e-5;
/// Scales and knots are taken from a sample of so many rows.
constexpr std::size_t most_rows_to_survey = 8192;
constexpr std::size_t rows_of_a_task = 32;

constexpr std::size_t amplitude_parameter(Term term) { return 1 + term; }
constexpr std::size_t shared_weight_parameter(Term term) { return 1 + term_count + term; }
constexpr ForTerms<Term> both_terms = {laplacian_term, rbf_term};

double learned_noise(const std::vector<double>& parameters) {
  return usual_noise * std::exp(parameters[KernelFamily::noise_parameter]);
}

/// For each feature, a value that differs from that of the given row, if any row has one.
std::vector<std::optional<double>> values_unlike(const Rows& rows, Index given) {
  std::vector<double> own(rows.columns());
  rows.storage().for_each_nonzero(given,
                                  [&](std::size_t feature, double value) { own[feature] = value; });
  std::vector<std::optional<double>> others(own.size());
  std::vector<std::size_t> nonzeros(own.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    rows.storage().for_each_nonzero(row, [&](std::size_t feature, double value) {
      ++nonzeros[feature];
      if (value != own[feature]) others[feature] = value;
    });
  }
  for (std::size_t feature = 0; feature < own.size(); ++feature) {
    if (own[feature] != 0 && nonzeros[feature] < rows.size()) others[feature] = 0;
  }
  return others;
}

}  // namespace

KernelFamily::KernelFamily(const Rows& rows, const LearningPlan& plan, const Runtime& runtime)
    : rows_(rows),
      runtime_(runtime),
      is_flexible_(plan.is_flexible),
      column_of_feature_(rows.columns(), -1),
      spreads_{noise_spread, amplitude_spreads[laplacian_term], amplitude_spreads[rbf_term],
               shared_weight_spread, shared_weight_spread} {
  const std::vector<Index> surveyed =
      sample_of(all_indices(rows.size()), most_rows_to_survey, plan.seed);
  const std::vector<std::optional<double>> others = values_unlike(rows, surveyed[0]);
  auto category = plan.categories.begin();
  for (std::size_t feature = 0; feature < rows.columns();) {
    runtime.check_stop();
    if (category != plan.categories.end() && category->first == feature) {
      add_column({.first_feature = feature, .categories = category->count});
      feature += category++->count;
      continue;
    }
    std::vector<double> sample;
    sample.reserve(surveyed.size());
    for (const Index row : surveyed) sample.push_back(rows.storage().at(row, feature));
    // A rare flag may be set in none of the surveyed rows.
    if (others[feature] && std::ranges::min(sample) == std::ranges::max(sample))
      sample.push_back(*others[feature]);
    add_number(feature++, std::move(sample));
  }
}

void KernelFamily::add_number(std::size_t feature, std::vector<double> sample) {
  const auto [low, high] = std::ranges::minmax(sample);
  if (low == high) return;
  const auto is_between = [low = low, high = high](double x) { return low < x && x < high; };
  // A warp can do no more than a weight for a feature that has only two values.
  const bool is_flag = std::ranges::none_of(sample, is_between);
  Warp warp = Warp::for_values(std::move(sample), is_flexible_ && !is_flag ? warp_segments : 0);
  // The deviation of a rare flag is tiny. On that scale a row that has the flag would be far from
  // all others, and its other features would count for nothing.
  if (is_flag) warp.scale = high / 2 - low / 2;
  if (!std::isfinite(warp.scale)) throw InputError("the features are too large to scale");
  // The weight of a feature that varies less than this could overflow.
  if (warp.scale > 1e-100) add_column({.first_feature = feature, .warp = std::move(warp)});
}

void KernelFamily::add_column(LearnedColumn column) {
  std::fill_n(&column_of_feature_[column.first_feature],
              std::max<std::size_t>(column.categories, 1), static_cast<Index>(columns_.size()));
  column.first_parameter = spreads_.size();
  spreads_.insert(spreads_.end(), term_count, weight_spread);
  spreads_.insert(spreads_.end(), column.shape_count(),
                  column.categories > 0 ? category_spread : slope_spread);
  columns_.push_back(std::move(column));
}

std::vector<double> KernelFamily::LearnedColumn::shape(
    const std::vector<double>& parameters) const {
  std::vector<double> factors(shape_count(), categories > 0 ? usual_category_factor : 1);
  for (std::size_t k = 0; k < factors.size(); ++k)
    factors[k] *= std::exp(parameters[first_shape() + k]);
  return factors;
}

double KernelFamily::weight(const std::vector<double>& parameters, const LearnedColumn& column,
                            Term term) const {
  return usual_weight_sums[term] / static_cast<double>(columns_.size()) *
         std::exp(parameters[shared_weight_parameter(term)] +
                  parameters[column.first_parameter + term]);
}

double KernelFamily::amplitude(const std::vector<double>& parameters, Term term) const {
  if (term == rbf_term && !is_flexible_) return 0;
  return usual_amplitudes[term] * std::exp(parameters[amplitude_parameter(term)]);
}

double KernelFamily::pace(std::size_t parameter) const {
  return std::min(spreads_[parameter] / weight_spread, 1.0);
}

std::vector<double> KernelFamily::prior_derivatives(const std::vector<double>& parameters) const {
  std::vector<double> derivatives(parameters.size());
  for (std::size_t k = 0; k < derivatives.size(); ++k)
    derivatives[k] = parameters[k] / (spreads_[k] * spreads_[k]);
  for (const LearnedColumn& column : columns_) {
    if (column.categories > 0) continue;
    for (std::size_t segment = 1; segment < column.shape_count(); ++segment) {
      const std::size_t k = column.first_shape() + segment;
      const double pull = (parameters[k] - parameters[k - 1]) / (bend_spread * bend_spread);
      derivatives[k] += pull;
      derivatives[k - 1] -= pull;
    }
  }
  return derivatives;
}

void KernelFamily::read_rows(const std::vector<double>& parameters,
                             const std::vector<Index>& rows) {
  const std::size_t size = rows.size();
  // A category's place counts from 1, so that 0 is a row that has none of them.
  inputs_.setZero(static_cast<Eigen::Index>(columns_.size()), static_cast<Eigen::Index>(size));
  for (std::size_t row = 0; row < size; ++row) {
    rows_.storage().for_each_nonzero(rows[row], [&](std::size_t feature, double value) {
      const Index c = column_of_feature_[feature];
      if (c < 0) return;
      const auto place = static_cast<double>(feature - columns_[c].first_feature + 1);
      inputs_(c, row) = columns_[c].categories > 0 ? place : value;
    });
  }
  batch_columns_.resize(columns_.size());
  runtime_.for_each(columns_.size(), [&](std::size_t c) {
    const LearnedColumn& column = columns_[c];
    const std::vector<double> shape = column.shape(parameters);
    BatchColumn& out = batch_columns_[c];
    for (const Term term : both_terms)
      out.weights[term] = static_cast<float>(weight(parameters, column, term));
    out.values.assign(round_up(size, batch_padding), 0);
    if (column.categories > 0) out.codes.assign(out.values.size(), 0);
    for (std::size_t row = 0; row < size; ++row) {
      double& input = inputs_(c, row);
      double value = 0;
      if (column.categories > 0) {
        out.codes[row] = static_cast<float>(input);
        if (input > 0) value = shape[static_cast<std::size_t>(input) - 1];
      } else if (shape.empty()) {
        // A wild value must stay within the range of float.
        value = std::clamp((input - column.warp.centre) / column.warp.scale, -1e6, 1e6);
      } else {
        input = column.warp.pull_in(input);
        for (std::size_t k = 0; k < shape.size(); ++k)
          value += shape[k] * column.warp.length_along(k, input);
      }
      out.values[row] = static_cast<float>(value);
    }
  });
}

ReadView<float> KernelFamily::system(const std::vector<double>& parameters, const Batch& batch) {
  read_rows(parameters, batch.rows);
  const std::size_t size = batch.rows.size();
  const auto width = static_cast<Eigen::Index>(round_up(size, batch_padding));
  ForTerms<float> amplitudes;
  for (const Term term : both_terms) {
    amplitudes[term] = static_cast<float>(amplitude(parameters, term));
    terms_[term].resize(static_cast<Eigen::Index>(size), width);
  }
  system_.resize(static_cast<Eigen::Index>(size), width);
  const double noise = learned_noise(parameters);
  runtime_.for_ranges(size, rows_of_a_task, [&](std::size_t begin, std::size_t end) {
    runtime_.check_stop();
    for (std::size_t row = begin; row < end; ++row) {
      batch_kernel_row(batch_columns_, row, amplitudes,
                       {&terms_[laplacian_term](row, 0), &terms_[rbf_term](row, 0)});
      system_.row(row) = (terms_[laplacian_term].row(row) + terms_[rbf_term].row(row)).array() + 1;
      system_(row, row) += static_cast<float>(least_noise_share * system_(row, row) +
                                              noise / std::max(batch.weights[row], 1e-12));
    }
  });
  return view_of(system_).column_range(0, size);
}

std::vector<double> KernelFamily::derivatives(const std::vector<double>& parameters,
                                              const Batch& batch,
                                              ReadView<float> system_derivatives) {
  const std::size_t size = batch.rows.size();
  const auto count = static_cast<Eigen::Index>(size);
  RowMajorFloats row_derivatives(term_count * columns_.size(), size);
  RowMajorMatrix row_sums(size, term_count);
  runtime_.for_ranges(size, rows_of_a_task, [&](std::size_t begin, std::size_t end) {
    runtime_.check_stop();
    for (std::size_t row = begin; row < end; ++row) {
      const Eigen::Map<const Eigen::RowVectorXf> own(&system_derivatives(row, 0), count);
      for (const Term term : both_terms) {
        auto entries = terms_[term].row(row);
        entries.head(count).array() *= own.array();
        entries.tail(entries.size() - count).setZero();
        row_sums(row, term) = entries.sum();
      }
      for (std::size_t c = 0; c < columns_.size(); ++c) {
        const ForTerms<float> sums = batch_distance_derivatives(
            batch_columns_[c], row, {&terms_[laplacian_term](row, 0), &terms_[rbf_term](row, 0)});
        // The row's value enters both its row and its column of the system.
        for (const Term term : both_terms)
          row_derivatives(term_count * c + term, row) =
              -2 * batch_columns_[c].weights[term] * sums[term];
      }
    }
  });
  std::vector<double> derivatives(parameters.size());
  runtime_.for_each(columns_.size(), [&](std::size_t c) {
    add_column_derivatives(parameters, c, row_derivatives, derivatives);
  });
  for (const Term term : both_terms) {
    derivatives[amplitude_parameter(term)] = row_sums.col(term).sum();
    for (const LearnedColumn& column : columns_)
      derivatives[shared_weight_parameter(term)] += derivatives[column.first_parameter + term];
  }
  const double noise = learned_noise(parameters);
  for (std::size_t row = 0; row < size; ++row)
    derivatives[noise_parameter] +=
        system_derivatives(row, row) * noise / std::max(batch.weights[row], 1e-12);
  return derivatives;
}

void KernelFamily::add_column_derivatives(const std::vector<double>& parameters, std::size_t c,
                                          const RowMajorFloats& row_derivatives,
                                          std::vector<double>& derivatives) const {
  const LearnedColumn& column = columns_[c];
  const std::vector<double> shape = column.shape(parameters);
  const std::span own(&derivatives[column.first_parameter], term_count + shape.size());
  // To multiply a weight is to multiply the values. For squared differences, it takes the root.
  const double rbf_power = column.categories > 0 ? 1 : 0.5;
  for (Eigen::Index row = 0; row < row_derivatives.cols(); ++row) {
    const double value = batch_columns_[c].values[row];
    const double in_laplacian = row_derivatives(term_count * c + laplacian_term, row);
    const double in_rbf = row_derivatives(term_count * c + rbf_term, row);
    own[laplacian_term] += in_laplacian * value;
    own[rbf_term] += in_rbf * value * rbf_power;
    const double input = inputs_(c, row);
    if (column.categories == 0) {
      for (std::size_t k = 0; k < shape.size(); ++k) {
        own[term_count + k] +=
            (in_laplacian + in_rbf) * shape[k] * column.warp.length_along(k, input);
      }
    } else if (input > 0) {
      own[term_count + static_cast<std::size_t>(input) - 1] += (in_laplacian + in_rbf) * value;
    }
  }
}

Neighbours KernelFamily::neighbours(const std::vector<double>& parameters,
                                    std::vector<Index> rows) {
  read_rows(parameters, rows);
  return {std::move(rows),
          std::exchange(batch_columns_, {}),
          {static_cast<float>(amplitude(parameters, laplacian_term)),
           static_cast<float>(amplitude(parameters, rbf_term))}};
}

LearnedKernel KernelFamily::kernel(const std::vector<double>& parameters) const {
  LearnedKernel learned;
  if (is_flexible_) learned.warps.resize(rows_.columns());
  ForTerms<std::vector<double>> weights;
  for (std::vector<double>& of_term : weights) of_term.resize(rows_.columns());
  for (const LearnedColumn& column : columns_) {
    const std::vector<double> shape = column.shape(parameters);
    const std::size_t feature = column.first_feature;
    const double laplacian = weight(parameters, column, laplacian_term);
    const double rbf = weight(parameters, column, rbf_term);
    if (column.categories > 0) {
      for (std::size_t k = 0; k < shape.size(); ++k) {
        weights[laplacian_term][feature + k] = laplacian * shape[k];
        weights[rbf_term][feature + k] = rbf * shape[k];
      }
      continue;
    }
    const double unit = shape.empty() ? column.warp.scale : 1;
    weights[laplacian_term][feature] = laplacian / unit;
    weights[rbf_term][feature] = rbf / unit / unit;
    if (shape.empty()) continue;
    learned.warps[feature] = column.warp;
    learned.warps[feature].set_slopes(shape);
  }
  const double first = amplitude(parameters, laplacian_term);
  const double second = amplitude(parameters, rbf_term);
  const double noise = learned_noise(parameters) + least_noise_share * (first + second + 1);
  learned.kernel = first / noise * Kernel::laplacian(1, std::move(weights[laplacian_term]));
  if (is_flexible_)
    learned.kernel = learned.kernel + second / noise * Kernel::rbf(1, std::move(weights[rbf_term]));
  return learned;
}

}  // namespace gramian

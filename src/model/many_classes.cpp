#include "model/many_classes.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <optional>
#include <type_traits>
#include <vector>

#include "data/arrays.h"
#include "kernel/kernel_node.h"
#include "model/centre_entries.h"
#include "model/float_pairs.h"
#include "model/model_shape.h"
#include "model/tournament.h"
#include "model/votes.h"

namespace gramian {
namespace {

/// With fewer classes, all their pairs are quickly summed by the evaluator.
constexpr std::size_t fewest_of_many_classes = 16;
/// With this many, a tournament pays even if its pairs are summed in double.
constexpr std::size_t fewest_of_very_many_classes = 64;
/// Classes are small if they have at most this many support vectors on average.
constexpr std::size_t most_vectors_of_small_classes = 32;
/// So many rows repay a copy of the coefficients in float.
constexpr std::size_t fewest_rows_for_float = 64;
/// The rows of one task.
constexpr std::size_t rows_together = 4;

/// Every CPU has vectors of this size.
using Two [[gnu::vector_size(2 * sizeof(double))]] = double;

bool has_many_classes(const ModelData& model, const Runtime& runtime) {
  // Under the linear kernel, the evaluator needs only one dot product for each pair.
  if (model.kernel.node().op == KernelOp::linear &&
      model.rho.size() <= model.support_vectors.size())
    return false;
  return model.classes.size() >= fewest_of_many_classes && model.support_vectors.size() > 0 &&
         runtime.context().device == Device::cpu;
}

bool has_small_classes(const ModelData& model) {
  return model.support_vectors.size() <= most_vectors_of_small_classes * model.classes.size();
}

/// The decision function of each class pair, read from the model in place.
class PairFunctions {
 public:
  explicit PairFunctions(const ModelData& model)
      : model_(model), classes_(model.classes.size()), starts_(class_starts(model)) {}

  /// One pair's value from one row's kernel values. Its error is bounded by `error_per_mass` times
  /// the sum of the sizes of its coefficients.
  [[nodiscard]] PairValue value(ClassPair pair, const double* entries,
                                double error_per_mass) const {
    double sum = 0;
    double mass = 0;
    add_class(pair.first, pair.second - 1, entries, sum, mass);
    add_class(pair.second, pair.first, entries, sum, mass);
    return {sum - model_.rho[pair_number(pair, classes_)], mass * error_per_mass};
  }

  /// The values of all pairs for `Height` rows, one row after the other. The kernel values of the
  /// rows are interleaved, so that one vector serves several rows and each rounds as if alone.
  template <std::size_t Height>
  void all_values(const Two* interleaved, double* out) const {
    const std::size_t functions = model_.rho.size();
    // One half of a pair's coefficients lies down a column of the matrix. Taking a few rows of the
    // matrix at a time lets each of them be read in order.
    constexpr std::size_t band = 8;
    for (std::size_t begin = 1; begin < classes_; begin += band) {
      const std::size_t end = std::min(classes_, begin + band);
      for (std::size_t first = 0; first + 1 < end; ++first) {
        for (std::size_t second = std::max(begin, first + 1); second < end; ++second) {
          const std::size_t function = pair_number({first, second}, classes_);
          std::array<Two, Height / 2> sums = {};
          add_class_to_rows(first, second - 1, interleaved, sums);
          add_class_to_rows(second, first, interleaved, sums);
          for (std::size_t r = 0; r < Height; ++r) {
            out[r * functions + function] = sums[r / 2][r % 2] - model_.rho[function];
          }
        }
      }
    }
  }

 private:
  void add_class(std::size_t owner, std::size_t matrix_row, const double* entries, double& sum,
                 double& mass) const {
    const double* coefficients = row_of(model_.coefficients, matrix_row).data();
    // Separate sums can share a vector, while the compiler may not reorder a single one.
    std::array<Two, 2> sums = {};
    std::array<Two, 2> masses = {};
    std::size_t v = starts_[owner];
    for (const std::size_t end = starts_[owner + 1]; v + 4 <= end;) {
      for (std::size_t half = 0; half < 2; ++half, v += 2) {
        sums[half] += Two{coefficients[v], coefficients[v + 1]} * Two{entries[v], entries[v + 1]};
        masses[half] += Two{std::abs(coefficients[v]), std::abs(coefficients[v + 1])};
      }
    }
    for (; v < starts_[owner + 1]; ++v) {
      sum += coefficients[v] * entries[v];
      mass += std::abs(coefficients[v]);
    }
    sum += (sums[0] + sums[1])[0] + (sums[0] + sums[1])[1];
    mass += (masses[0] + masses[1])[0] + (masses[0] + masses[1])[1];
  }

  template <std::size_t Vectors>
  void add_class_to_rows(std::size_t owner, std::size_t matrix_row, const Two* interleaved,
                         std::array<Two, Vectors>& sums) const {
    const double* coefficients = row_of(model_.coefficients, matrix_row).data();
    for (std::size_t v = starts_[owner]; v < starts_[owner + 1]; ++v) {
      for (std::size_t k = 0; k < Vectors; ++k) {
        sums[k] += coefficients[v] * interleaved[v * Vectors + k];
      }
    }
  }

  const ModelData& model_;
  std::size_t classes_;
  std::vector<std::size_t> starts_;  ///< The first support vector of each class, and their number.
};

/// Writes the labels that entries of precision T decide. Returns the other rows.
template <class T>
std::vector<Index> vote_in(const ModelData& model, const CentreEntries& entries, RowSet rows,
                           std::span<double> labels, const Runtime& runtime) {
  const PairFunctions functions(model);
  const std::size_t vectors = model.support_vectors.size();
  // A pair costs several times as much alone as in a full count. So a close vote is given up.
  const std::size_t most_pairs = 12 * model.classes.size() + model.rho.size() / 32;
  std::vector<char> decided(labels.size());
  std::optional<FloatPairs> in_float;
  if (std::is_same_v<T, float> && rows.size() >= fewest_rows_for_float) in_float.emplace(model);
  // Double stands for exact, so it has no error.
  constexpr bool exact = precision_of<T> == Precision::in_double;
  const auto winner_of = [&](const T* values, const EntryBound& bound) {
    if constexpr (!exact) {
      if (in_float) {
        const double error = in_float->error_per_mass(bound);
        return find_most_voted(model.classes.size(), most_pairs, [&](ClassPair pair) {
          return in_float->value(pair, values, error);
        });
      }
    }
    // The sums are formed in double, and no term meets more roundings than there are terms.
    const double error =
        exact ? 0 : bound.sum_error(1, static_cast<double>(vectors) + 8, rounding_of<double>);
    const std::vector<double> row(values, values + vectors);
    return find_most_voted(model.classes.size(), most_pairs, [&](ClassPair pair) {
      return functions.value(pair, row.data(), error);
    });
  };
  const auto vote = [&](RowSet some, const T* values) {
    std::array<EntryBound, rows_together> bounds;
    if (!exact) {
      entries.gram().bound_entries(some, rounding_of<T>, std::span(bounds).first(some.size()));
    }
    for (std::size_t r = 0; r < some.size(); ++r) {
      const std::optional<std::size_t> winner = winner_of(values + r * entries.width(), bounds[r]);
      if (!winner) continue;
      labels[some.ids[r]] = model.classes[*winner];
      decided[some.ids[r]] = 1;
    }
  };
  entries.for_each_group<T>(rows, rows_together, vote, runtime);
  std::vector<Index> undecided(rows.ids.begin(), rows.ids.end());
  std::erase_if(undecided, [&decided](Index row) { return decided[row] != 0; });
  return undecided;
}

/// Gives each row's decision values, in double. Returns whether they were all finite.
bool sum_all_pairs(const ModelData& model, const CentreEntries& entries, RowSet rows,
                   const Evaluator::Receiver& receive, const Runtime& runtime) {
  const PairFunctions functions(model);
  const std::size_t vectors = model.support_vectors.size();
  const std::size_t pairs = model.rho.size();
  std::atomic<bool> finite = true;
  const auto sum = [&](RowSet some, const double* values) {
    const std::size_t height = some.size() <= 2 ? 2 : rows_together;
    std::vector<Two> interleaved(vectors * height / 2);
    for (std::size_t r = 0; r < some.size(); ++r) {
      for (std::size_t v = 0; v < vectors; ++v) {
        interleaved[(v * height + r) / 2][r % 2] = values[r * entries.width() + v];
      }
    }
    const auto all = std::make_unique_for_overwrite<double[]>(height * pairs);
    if (height == 2) {
      functions.all_values<2>(interleaved.data(), all.get());
    } else {
      functions.all_values<rows_together>(interleaved.data(), all.get());
    }
    for (std::size_t r = 0; r < some.size(); ++r) {
      const std::span<const double> decisions(&all[r * pairs], pairs);
      if (all_finite(decisions)) {
        receive(some.ids[r], decisions);
      } else {
        finite = false;
      }
    }
  };
  entries.for_each_group<double>(rows, rows_together, sum, runtime);
  return finite;
}

}  // namespace

bool vote_among_many(const ModelData& model, const Evaluator& evaluator, const Rows& rows,
                     std::span<double> labels, const Runtime& runtime) {
  if (!has_many_classes(model, runtime)) return false;
  // The evaluator sums long runs of support vectors much faster than PairFunctions does. Unless the
  // classes are very many, the pairs that are spared make up for that only in float.
  const bool needs_float =
      !has_small_classes(model) && model.classes.size() < fewest_of_very_many_classes;
  if (needs_float && rows.size() < fewest_rows_for_float) return false;
  const CentreEntries& entries = evaluator.entries_for(rows, runtime);
  if (needs_float && !entries.gram().traits().fits_float) return false;
  std::vector<Index> ids = all_indices(rows.size());
  const auto vote = entries.gram().traits().fits_float ? vote_in<float> : vote_in<double>;
  ids = vote(model, entries, {&rows, ids}, labels, runtime);
  if (needs_float && 4 * ids.size() > rows.size()) return false;
  const auto count_all = [&](std::size_t row, std::span<const double> decisions) {
    labels[row] = model.classes[most_voted(decisions, model.classes.size())];
  };
  return sum_all_pairs(model, entries, {&rows, ids}, count_all, runtime);
}

bool sum_small_classes(const ModelData& model, const Evaluator& evaluator, const Rows& rows,
                       const Evaluator::Receiver& receive, const Runtime& runtime) {
  if (!has_many_classes(model, runtime) || !has_small_classes(model)) return false;
  const std::vector<Index> ids = all_indices(rows.size());
  return sum_all_pairs(model, evaluator.entries_for(rows, runtime), {&rows, ids}, receive, runtime);
}

}  // namespace gramian

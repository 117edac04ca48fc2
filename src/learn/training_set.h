#ifndef GRAMIAN_LEARN_TRAINING_SET_H
#define GRAMIAN_LEARN_TRAINING_SET_H

#include <memory>
#include <span>
#include <vector>

#include "gram/gram.h"
#include "gramian/model.h"
#include "model/evaluator.h"

namespace gramian {

class MeasureStore;

/// Pairs grow with the square of this, and so many classes are nearly always a regression target.
inline constexpr std::size_t max_classes = 4096;

/// A data set checked against the options, with its classes.
struct CheckedData {
  /// Throws InputError if there is nothing to learn from. `dataset` must outlive this.
  CheckedData(const Dataset& dataset, const Options& options);

  [[nodiscard]] double row_weight(Index row) const {
    return data.weights.empty() ? 1 : data.weights[row];
  }
  /// The row's weight times that of its class.
  [[nodiscard]] double weight(Index row) const {
    return row_weight(row) * (classes.empty() ? 1 : class_weights[class_of[row]]);
  }

  /// `rows` by class, all in one group if there are no classes. Requires rows that count.
  [[nodiscard]] std::vector<std::vector<Index>> by_class(std::span<const Index> rows) const;

  /// What prepare_kernel() makes of the options' kernel on the rows `ids`, whose values are
  /// `rows`. Adds to the warnings.
  Kernel prepared_kernel(const Options& options, const Rows& rows, std::span<const Index> ids,
                         const Runtime& runtime);

  const Dataset& data;
  std::vector<Index> counted_rows;  ///< Those of a weight above zero.
  std::vector<double> classes;      ///< Empty unless a classifier is trained.
  std::vector<double> class_weights;
  std::vector<Index> class_of;  ///< For each counted row, by its number in `data`.
  std::vector<Warning> warnings;
};

/// What a Gram may keep, where several are in use.
struct GramAllowance {
  double budget_share = 1;           ///< Of what one Gram alone would have for its cache.
  MeasureStore* measures = nullptr;  ///< Shared with other kernels on the same rows.
  std::size_t fits = 1;              ///< How many models will be trained on it.
};

/// Checked data, bound to its kernel. Folds and class pairs are lists of its row numbers, so they
/// share the Gram and its cache.
struct TrainingSet : CheckedData {
  TrainingSet(const Dataset& dataset, const Options& options, const Runtime& runtime,
              GramAllowance allowance = {});
  /// With a Gram that was made elsewhere, of a prepared kernel.
  TrainingSet(CheckedData checked, Kernel prepared, std::unique_ptr<Gram> bound);

  Kernel kernel;  ///< That of the options, as prepare_kernel() leaves it.
  std::unique_ptr<Gram> gram;
};

/// Throws InputError, naming the row, unless its weight is finite and not negative.
void check_row_weight(double weight, std::int64_t row);

/// For a class weight whose label no row has.
Warning unknown_class_warning(double label);

/// The largest ν that ν-SVC can meet on two classes of these weights.
double largest_feasible_nu(double first_weight, double second_weight);

/// The same for every pair of classes, given the weight of each class.
double largest_feasible_nu(std::span<const double> class_weights);
/// Throws InputError if ν is larger than that.
void check_feasible_nu(double nu, std::span<const double> class_weights);

double class_weight_of(double label, const Options& options);

/// TrainingSet's checks of the rows and the weights, for learners that have other targets.
void check_training_rows(const Dataset& data, const Kernel& kernel, const Runtime& runtime);

/// A Gram without a cache. Throws InputError if the kernel overflows.
std::unique_ptr<Gram> make_training_gram(const Kernel& kernel, const Rows& rows,
                                         const Runtime& runtime);

/// How many problems of so many variables may be solved at once, within the memory budget.
std::size_t parallel_problems(std::size_t variables, const Gram& gram, const Runtime& runtime);

}  // namespace gramian

#endif

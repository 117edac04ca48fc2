#ifndef GRAMIAN_PERCEPTRON_H
#define GRAMIAN_PERCEPTRON_H

#include <cstdint>
#include <filesystem>
#include <vector>

#include "gramian/expansion.h"
#include "gramian/model.h"

namespace gramian {

struct PerceptronOptions {
  Kernel kernel = Kernel::rbf();
  /// Labels to know of besides those in the data, for continue_training to meet later.
  std::vector<double> classes = {};
  std::int64_t epochs = 20;
  bool fit_intercept = true;
  bool shuffle = true;  ///< Visit the rows in a new order in each epoch.
  std::uint64_t seed = 0;
};

struct PerceptronModel {
  /// The mean of the functions after each visit to a row. There is one for each class; two classes
  /// have only one, which is positive for the second. The centres are the rows with a mistake.
  Expansion decide;
  /// The functions after the last visit, on the same centres. Training goes on from these.
  Expansion latest;
  std::vector<double> classes = {};  ///< Rising.
  std::int64_t visits = 0;
  /// Of the last call: the epochs up to the first without a mistake, and the mistakes in the last.
  std::int64_t epochs = 0;
  std::int64_t mistakes = 0;
  std::vector<Warning> warnings = {};  ///< Raised by training, and not saved.

  /// The class of the largest function, and the first of them in a tie.
  [[nodiscard]] std::vector<double> predict(const Rows& rows, const Context& context = {}) const;
};

/// Trains an averaged perceptron. Throws InputError, also if the data has weights.
PerceptronModel train_perceptron(const Dataset& data, const PerceptronOptions& options,
                                 const Context& context = {});

/// Trains further, on more rows. The kernel and the classes stay the model's, whatever the options
/// say, and the kernel must not be precomputed.
PerceptronModel continue_training(const PerceptronModel& model, const Dataset& data,
                                  const PerceptronOptions& options, const Context& context = {});

/// As save_model and load_model in model_file.h.
void save_model(const PerceptronModel& model, const std::filesystem::path& path);
PerceptronModel load_perceptron_model(const std::filesystem::path& path);

}  // namespace gramian

#endif

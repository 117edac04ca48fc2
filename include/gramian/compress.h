#ifndef GRAMIAN_COMPRESS_H
#define GRAMIAN_COMPRESS_H

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gramian/logistic.h"
#include "gramian/model.h"
#include "gramian/perceptron.h"
#include "gramian/ridge.h"

namespace gramian {

/// With neither `vectors` nor `max_loss`, a tenth of the vectors is kept. With both, the result is
/// the smallest within the loss, or else has `vectors` and a warning.
struct CompressOptions {
  std::optional<std::size_t> vectors = {};  ///< The most that are kept, over all classes.
  /// How far the held-out score may fall, such as 0.005 for half a point of accuracy.
  std::optional<double> max_loss = {};
  /// How the model was trained; its kernel is not read, and ridge regression's alpha is 1 / C.
  /// A model scores too well on its own training rows. If the data is those rows, these options
  /// train a stand-in for the model without the held-out ones, and the stand-in is scored.
  /// A table model knows its own options.
  std::optional<Options> training = {};
  std::uint64_t seed = 0;
};

struct ModelFigures {
  std::size_t vectors = 0;
  std::size_t bytes = 0;       ///< Of the vectors and their coefficients, in double precision.
  double seconds_per_row = 0;  ///< Measured on the held-out rows, as one batch.
  double score = 0;            ///< On the held-out rows.
};

/// What compression did to a model.
struct Compression {
  ModelFigures before = {};
  ModelFigures after = {};
  /// "accuracy" or "r2". Without targets it is "agreement", and the score before is 1.
  std::string metric = {};
  /// The share of held-out rows with the original's label. For regression it is R² against the
  /// original's values.
  double agreement = 0;
  std::size_t held_out_rows = 0;
};

struct CompressedModelData;

/// A model of few vectors that imitates another. It is immutable, cheap to copy, and safe to use
/// from several threads.
class CompressedModel {
 public:
  /// Rising. Empty for regression and for a one-class machine.
  [[nodiscard]] const std::vector<double>& classes() const;
  [[nodiscard]] bool is_one_class() const;
  /// Whether the original gave probabilities.
  [[nodiscard]] bool has_probabilities() const;
  /// Whether expansion() has a function for each pair of classes, as a Model's does. That is so
  /// only for a support vector classifier that has kept its functions.
  [[nodiscard]] bool decides_by_pairs() const;
  /// The vectors are its centres. They are in general no training rows, and its kernel may be wider
  /// or narrower than the original's.
  [[nodiscard]] const Expansion& expansion() const;
  [[nodiscard]] const Compression& compression() const;
  /// Raised by compression, and not saved.
  [[nodiscard]] const std::vector<Warning>& warnings() const;

  /// The class, the regression value, or +1 for an inlier and -1 otherwise. A regression of several
  /// targets gives those of the first row, and then those of the next.
  [[nodiscard]] std::vector<double> predict(const Rows& rows, const Context& context = {}) const;
  /// A score for each class, of which the largest wins. Two classes have only one, which is
  /// positive for the second. Other models give the values of their functions.
  [[nodiscard]] Matrix decision_values(const Rows& rows, const Context& context = {}) const;
  /// A column for each class, or for inlier and outlier. Throws InputError if it has none.
  [[nodiscard]] Matrix probabilities(const Rows& rows, const Context& context = {}) const;

  /// For the library's own use.
  explicit CompressedModel(CompressedModelData data);
  [[nodiscard]] const CompressedModelData& data() const { return *data_; }

 private:
  std::shared_ptr<const CompressedModelData> data_;
};

/// Makes a model of fewer vectors that answers as this one does on rows like those of `data`.
/// docs/internals/compression.md describes the method.
///
/// The targets may be empty, since they serve only the scores. Those of a ridge model with several
/// are given row after row. A model that is small enough already keeps its functions. The result
/// does not depend on the threads. Throws InputError for a precomputed kernel, for fewer than 10
/// rows, and for a size above 16,384 that is below the model's own.
CompressedModel compress(const Model& model, const Dataset& data,
                         const CompressOptions& options = {}, const Context& context = {});
CompressedModel compress(const RidgeModel& model, const Dataset& data,
                         const CompressOptions& options = {}, const Context& context = {});
CompressedModel compress(const LogisticModel& model, const Dataset& data,
                         const CompressOptions& options = {}, const Context& context = {});
CompressedModel compress(const PerceptronModel& model, const Dataset& data,
                         const CompressOptions& options = {}, const Context& context = {});
CompressedModel compress(const CompressedModel& model, const Dataset& data,
                         const CompressOptions& options = {}, const Context& context = {});

/// As save_model and load_model in model_file.h.
void save_model(const CompressedModel& model, const std::filesystem::path& path);
CompressedModel load_compressed_model(const std::filesystem::path& path);

}  // namespace gramian

#endif

#ifndef GRAMIAN_EXPLAIN_H
#define GRAMIAN_EXPLAIN_H

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "gramian/context.h"
#include "gramian/data.h"
#include "gramian/expansion.h"
#include "gramian/linear.h"
#include "gramian/model.h"

namespace gramian {

/// The share of one word in the value of a text, or of one k-mer in that of a sequence.
struct WordValue {
  std::size_t feature = 0;  ///< The text, as a place in Explanation::feature_names.
  /// The word's column in the rows of numbers. -1 stands for all the words that the row lacks.
  Index column = -1;
  std::string word = {};                     ///< Only from a table model, and empty for -1.
  std::vector<double> values = {};           ///< One for each function.
  std::vector<double> standard_errors = {};  ///< Empty if the values are exact.
};

/// Shapley values: how far each feature moves each function from its mean over the background.
/// A function's value at a row is its base value, plus the row's values, plus any adjustment.
struct Explanation {
  std::vector<Matrix> values = {};       ///< For each function, rows × features.
  std::vector<double> base_values = {};  ///< One for each function.
  /// Shaped as `values` if those were sampled, and empty if they are exact.
  std::vector<Matrix> standard_errors = {};
  /// Rows × functions, and only from a table model. It is what the step from scores to
  /// probabilities adds, which belongs to no feature. It is exactly 0 where it would only be the
  /// rounding of doubles.
  Matrix adjustments = {};
  std::vector<std::string> feature_names = {};  ///< Only from a table model: the columns it uses.
  /// Only from a table model of LIBSVM text: each feature's index in that text.
  std::vector<Index> feature_indices = {};
  /// Only from a table model: the target, "anomaly", the second of two classes, or every class.
  std::vector<std::string> function_names = {};
  /// For each row, the words of its texts, largest first. Those of one text add up to its value.
  /// Empty if there is no text.
  std::vector<std::vector<WordValue>> words = {};
  std::vector<Warning> warnings = {};

  [[nodiscard]] bool is_exact() const { return standard_errors.empty(); }
};

struct ExplainOptions {
  /// For each column of the rows, the feature that it is a part of, counted from 0. The columns of
  /// a feature are always replaced together. Empty makes each column a feature.
  std::vector<Index> features = {};
  /// The features whose columns are words, and whose values are to be split among those.
  std::vector<Index> texts = {};
  std::uint64_t seed = 0;  ///< For values that are sampled.
};

/// Explains each function at each row, in double precision. The background is used whole. An empty
/// one stands for a fixed sample of 50 centres. A row's result depends neither on the rows that
/// come with it nor on the threads.
///
/// The values are exact for sums and products of linear, polynomial, RBF and Laplacian kernels,
/// unless those multiply out to very many terms. Other kernels are exact on at most 10 features, of
/// which none is among `options.texts`. Otherwise the values are sampled, with a warning, and still
/// add up. Throws InputError for strings, a precomputed kernel, or rows that do not suit the
/// centres.
Explanation explain(const Expansion& functions, const Rows& rows, const Rows& background = {},
                    const ExplainOptions& options = {}, const Context& context = {});

/// The same for a model without centres. An empty background stands for the rows themselves, of
/// which there must then be at least two. Fewer than 20 bring a warning.
Explanation explain(const LinearModel& model, const Rows& rows, const Rows& background = {},
                    const ExplainOptions& options = {}, const Context& context = {});

struct Table;
class TableModel;

struct TableExplainOptions {
  /// Null takes the training rows that the model has stored, or else a sample of its centres.
  const Table* background = nullptr;
  bool words = true;  ///< Whether to give the words of texts, which takes most of the time.
  std::uint64_t seed = 0;
};

/// Explains a table model by the table's own columns. The functions are:
/// - for regression, the prediction;
/// - for anomalies, TablePredictions::anomaly_scores, which are positive for an anomaly;
/// - for two classes, the log odds of the second, less those of the threshold;
/// - for more, each class's mean log odds against all the classes.
///
/// The values are exact where the kernel's are. But a regression that squares its machine's value,
/// as the learned kernel may for a skewed target, is exact only on at most 8 columns without words.
///
/// Throws as TableModel::predict() does. It is a part of the library for tables.
Explanation explain(const TableModel& model, const Table& table,
                    const TableExplainOptions& options = {}, const Context& context = {});

}  // namespace gramian

#endif

#ifndef GRAMIAN_EXPORT_PORTABLE_INPUTS_H
#define GRAMIAN_EXPORT_PORTABLE_INPUTS_H

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "table/encode/encoder.h"

namespace gramian {

/// A column of a table that the model uses.
struct InputColumn {
  std::string name;
  ColumnType type = ColumnType::number;
  /// A category's code is its place in this list. An empty text is the missing value.
  std::vector<std::string> categories = {};
  std::vector<double> missing_numbers = {};  ///< Numbers that were said to mean missing.
  bool needs_double = false;  ///< Whether a float is too coarse for its values, as for timestamps.
};

// In each of the following, `input` is a place among the inputs and `feature` among the features.

/// (value - centre) / scale, kept within largest_encoded_number. A missing value counts as `fill`.
struct ScaledNumber {
  std::size_t input;
  std::size_t feature;
  double centre;
  double scale;
  double fill;
};

/// Two features: the cosine and the sine of a date's angle in a cycle, or zeros if it is missing.
struct DateCycle {
  std::size_t input;
  std::size_t feature;
  double period;
};

/// An input and the feature that is made of it.
struct FeatureOfInput {
  std::size_t input;
  std::size_t feature;
};

/// A feature for each category, which is 1 for the row's own. If it has none, all are `unseen`.
struct OneHot {
  std::size_t input;
  std::size_t feature;
  double unseen;
};

/// What an exported model is given, and how that becomes features. All other features are 0.
struct PortableInputs {
  std::size_t count = 0;
  std::vector<InputColumn> columns = {};  ///< None if the inputs are unnamed numbers.
  bool is_encoded = false;                ///< If not, the inputs are the features.
  std::vector<ScaledNumber> numbers = {};
  std::vector<DateCycle> cycles = {};
  std::vector<FeatureOfInput> missing_flags = {};  ///< 1 where the input is missing.
  std::vector<OneHot> one_hots = {};
  std::vector<FeatureOfInput> unit_vector = {};  ///< These inputs are divided by their length.
  std::vector<Warp> warps = {};  ///< None, or one for each feature. They are applied last.

  [[nodiscard]] bool needs_double() const;
};

/// Throws InputError, naming the column, for text or a sequence.
PortableInputs portable_inputs(const TableModel& model);

}  // namespace gramian

#endif

#ifndef GRAMIAN_TABLE_ENCODE_ENCODER_H
#define GRAMIAN_TABLE_ENCODE_ENCODER_H

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "gramian/context.h"
#include "gramian/model.h"
#include "learn/learned/feature_forms.h"
#include "learn/learned/warp.h"
#include "table/cells/column_index.h"
#include "table/encode/columns.h"

namespace gramian {

/// Encoded numbers stop at this many standard deviations.
constexpr double largest_encoded_number = 1000;

/// How a number becomes a feature, (value - centre) / scale, and its range in training.
struct NumberScale {
  double centre = 0;
  double scale = 1;
  double low = 0;
  double high = 0;
};

/// What was learnt about one column. docs/reference/tables.md says how each type uses it.
struct ColumnCoding {
  NumberScale number = {};
  double fill = 0;                      ///< Stands for a missing number or date.
  std::vector<double> periods = {};     ///< The cycles of a date, in days.
  std::vector<std::string> terms = {};  ///< Categories, words or k-mers, one for each feature.
  std::vector<double> weights = {};     ///< For each word or k-mer.
  std::size_t kmer_length = 0;
  std::size_t sequence_length = 0;  ///< 0 unless k-mers count by position.
  bool flags_missing = false;  ///< Whether a last feature is 1 where a number or date is missing.
  double unseen = 0;  ///< What all the features of a category are where it is none of the terms.
  bool is_cycles_only = false;  ///< Whether a date's first feature, its place in time, is always 0.
};

/// What was learnt about the features of LIBSVM text.
struct IndexedCoding {
  std::vector<Index> indices = {};  ///< Rising, one for each feature.
  std::vector<NumberScale> scales = {};
  bool unit_length = false;  ///< Whether rows are divided by their length instead of scaled.
};

/// One column of the encoded rows.
struct Feature {
  std::string name;                      ///< Such as "age", "sex = male" or "feature 3".
  ColumnType type = ColumnType::number;  ///< The value of a date is in days since 1970.
  double centre = 0;
  double scale = 1;
  Warp warp = {};

  [[nodiscard]] double users_value(double encoded) const {
    return centre + scale * warp.inverse(encoded);
  }
};

/// Turns a table into numeric rows: scaled numbers, one-hot categories, and weighted counts of the
/// words of texts and the k-mers of sequences. Missing values are filled in.
struct Encoder {
  std::vector<ColumnSpec> columns;
  std::vector<ColumnCoding> codings = {};     ///< For each column.
  std::optional<IndexedCoding> indexed = {};  ///< In place of columns, for LIBSVM text.
  std::vector<Warp> warps = {};  ///< None, or one for each feature. They are applied last.

  [[nodiscard]] std::size_t feature_count() const;
  /// How many features one of `columns` has.
  [[nodiscard]] std::size_t width(std::size_t column) const;
  [[nodiscard]] std::vector<Feature> features() const;
  /// Where the features of each column of categories lie.
  [[nodiscard]] std::vector<OneHotFeatures> categories() const;

  /// Finds the columns of training, the target among them, in another table.
  [[nodiscard]] ColumnIndex index(const Table& table, const std::string& target) const;

  /// Columns match by name, and the `target` never stands in for one. Throws InputError for one
  /// that is missing. Adds a warning for unseen categories and for numbers far outside the range of
  /// training.
  [[nodiscard]] Rows encode(const Table& table, std::vector<Warning>& warnings,
                            const std::string& target = "") const;

  /// Turns the table's column names in an expression into the positions of their features.
  [[nodiscard]] Kernel resolve_columns(const Kernel& kernel) const;
};

/// Of the day, the week and the year, those that these dates go round twice, and vary in. All are
/// in days, and the dates may be NaN.
std::vector<double> cycles_in(const std::vector<double>& days);

/// Learns the scales, categories and vocabularies from these rows alone.
Encoder fit_encoder(const Table& table, std::vector<ColumnSpec> columns,
                    const Context& context = {.threads = 1});

/// A row that is in none of the categories has zeros, so it lies between them and looks ordinary.
/// For anomalies this moves it away from them all, the further the less the table leads one to
/// expect a new category. The encoder must have been fitted to the table.
void set_unseen_categories_apart(const Table& table, Encoder& encoder);

}  // namespace gramian

#endif

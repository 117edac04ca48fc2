#ifndef GRAMIAN_TABLE_ENCODER_H
#define GRAMIAN_TABLE_ENCODER_H

#include <string>
#include <vector>

#include "gramian/model.h"
#include "table/columns.h"

namespace gramian {

/// Turns a table into numeric rows: scaled numbers, one-hot categories, and weighted counts of the
/// words of texts and the k-mers of sequences. Missing values are filled in.
struct Encoder {
  std::vector<ColumnSpec> columns;

  /// Columns match by name. Throws InputError for one that is missing. Adds a warning for unseen
  /// categories and for numbers far outside the range of training.
  [[nodiscard]] Rows encode(const Table& table, std::vector<Warning>& warnings) const;

  /// Turns the table's column names in an expression into the positions of their features.
  [[nodiscard]] Kernel resolve_columns(const Kernel& kernel) const;
};

/// Learns the scales, categories and vocabularies from these rows alone.
Encoder fit_encoder(const Table& table, std::vector<ColumnSpec> columns);

}  // namespace gramian

#endif

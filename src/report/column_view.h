#ifndef GRAMIAN_REPORT_COLUMN_VIEW_H
#define GRAMIAN_REPORT_COLUMN_VIEW_H

#include <cstddef>
#include <optional>
#include <vector>

#include "report/axis.h"
#include "table/encode/encoder.h"

namespace gramian::report {

/// The one or two columns that a model uses, as axes in the user's units.
class ColumnView {
 public:
  /// Nothing if there are more, or one is text. Keeps a reference to the encoder.
  static std::optional<ColumnView> of(const Encoder& encoder);

  /// A slice through a model of more columns. `places` are one or two of the encoder's columns, and
  /// the others are held at their values in `others`, which is one row.
  static std::optional<ColumnView> slice(const Encoder& encoder,
                                         const std::vector<std::size_t>& places, Table others);
  /// For a model that takes one or two plain numbers.
  static ColumnView of_features(const std::vector<std::string>& names);

  [[nodiscard]] std::size_t dimensions() const { return columns_.size(); }

  /// Where encoded rows lie. With one dimension, y is 0.
  [[nodiscard]] std::vector<Point> place(const Rows& rows) const;
  /// The encoded rows at these points.
  [[nodiscard]] Rows rows_at(const std::vector<Point>& points) const;
  /// An axis that holds the points.
  [[nodiscard]] Axis axis(std::size_t dimension, const std::vector<Point>& points) const;

 private:
  struct Shown {
    std::string name;
    ColumnType type = ColumnType::number;
    std::vector<std::string> categories = {};
    std::size_t first_feature = 0;
  };

  explicit ColumnView(const Encoder* encoder) : encoder_(encoder) {}
  [[nodiscard]] double value_in(const Shown& column, const std::vector<Rows::Entry>& row) const;

  const Encoder* encoder_;  ///< Null for plain numbers.
  Table others_;
  std::vector<Feature> features_;
  std::vector<Shown> columns_;
};

}  // namespace gramian::report

#endif

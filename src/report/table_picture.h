#ifndef GRAMIAN_REPORT_TABLE_PICTURE_H
#define GRAMIAN_REPORT_TABLE_PICTURE_H

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "report/fields.h"
#include "table/fit/table_model.h"

namespace gramian::report {

/// A table model among a table's rows, which can be drawn at any width.
class TablePicture {
 public:
  struct Options {
    /// The plane. Without it, that of the kernel's first two principal components.
    std::optional<ColumnView> columns = {};
    /// Whether the plane leaves columns out. Margins and support vectors mean nothing there.
    bool is_slice = false;
    std::size_t all_rows = 0;  ///< How many rows the table is a sample of.
    ColumnNames names = {};
    std::uint64_t seed = 0;
  };

  /// Keeps references to the model and the context.
  TablePicture(const TableModelData& model, const Table& table, const Options& options,
               const Context& context);

  /// An element for a page.
  [[nodiscard]] std::string svg(double width) const;
  /// From encoding the rows that are shown.
  [[nodiscard]] const std::vector<Warning>& warnings() const { return warnings_; }

 private:
  DrawnModel model_;
  Scene scene_;
  Backdrop backdrop_;
  std::vector<Warning> warnings_;
};

/// An SVG file in the plane of the model's columns or, if it has more than two, of its components.
Picture picture_file(const TableModel& model, const Table& table, TablePicture::Options options,
                     const Context& context);

}  // namespace gramian::report

#endif

#ifndef GRAMIAN_TABLE_CELLS_LABELS_H
#define GRAMIAN_TABLE_CELLS_LABELS_H

#include <cstddef>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "table/cells/cell_rules.h"

// A column as categories or classes.

namespace gramian {

/// Each cell as it is spelled, and empty where it is missing.
TextCells read_labels_as_spelled(const TableColumn& column, const CellRules& rules = {});

/// A spelling that is taken for a commoner one.
struct Respelling {
  std::string from;
  std::string to;
  std::size_t rows = 0;
  bool is_rare = false;  ///< Whether it is so much rarer than `to` that it is surely a typo.
};

/// Those among labels as they are spelled, the commonest first.
std::vector<Respelling> find_respellings(const TextCells& labels, const CellRules& rules);

/// Each cell in the commonest spelling of its value. That depends on the other rows, so match the
/// labels of another table with a LabelIndex.
TextCells read_labels(const TableColumn& column, const CellRules& rules = {});

/// Finds a model's categories or classes among the cells of a column.
class LabelIndex {
 public:
  /// `labels` and `column` must outlive this.
  LabelIndex(const std::vector<std::string>& labels, const TableColumn& column, CellForm form);

  /// The label that is spelled so or, failing that, the only one with the same value.
  [[nodiscard]] std::optional<std::size_t> find(const std::string& spelling) const;

  /// Whether training would have kept this spelling apart from the label that find() gave for it.
  [[nodiscard]] bool is_doubtful(const std::string& spelling, std::size_t found) const;

 private:
  [[nodiscard]] std::optional<std::size_t> find_as_version_1(const std::string& spelling) const;

  const std::vector<std::string>& labels_;
  const TableColumn& column_;
  CellForm form_;
  bool all_numbers_;
  std::unordered_map<std::string, std::size_t> exact_;
  std::unordered_map<std::string, std::optional<std::size_t>> loose_;
};

}  // namespace gramian

#endif

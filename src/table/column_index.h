#ifndef GRAMIAN_TABLE_COLUMN_INDEX_H
#define GRAMIAN_TABLE_COLUMN_INDEX_H

#include <string>
#include <unordered_map>

#include "table/table.h"
#include "table/unicode_text.h"

namespace gramian {

/// Table::column() for many names, without a pass over all the columns for each.
class ColumnIndex {
 public:
  explicit ColumnIndex(const Table& table) : table_(table) {
    for (const TableColumn& column : table.columns) {
      const auto [place, is_new] = by_key_.emplace(name_key(column.name), &column);
      if (!is_new) place->second = nullptr;
    }
  }

  const TableColumn& operator[](const std::string& name) const {
    const auto found = by_key_.find(name_key(name));
    return found != by_key_.end() && found->second != nullptr ? *found->second
                                                              : table_.column(name);
  }

 private:
  const Table& table_;
  std::unordered_map<std::string, const TableColumn*> by_key_;  ///< Null where several share a key.
};

}  // namespace gramian

#endif

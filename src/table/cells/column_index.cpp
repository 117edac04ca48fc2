#include "table/cells/column_index.h"

#include "table/cells/unicode_text.h"

namespace gramian {

ColumnIndex::ColumnIndex(const Table& table, const std::vector<std::string>& known)
    : table_(table) {
  for (const TableColumn& column : table.columns) {
    const auto [place, is_new] = by_key_.emplace(name_key(column.name), &column);
    if (!is_new) place->second = nullptr;
  }
  for (const std::string& name : known) ++known_by_key_[name_key(name)];
}

const TableColumn* ColumnIndex::find(const std::string& name) const {
  const std::string key = name_key(name);
  const auto found = by_key_.find(key);
  const TableColumn* const column =
      found != by_key_.end() && found->second != nullptr ? found->second : table_.find(name);
  if (column == nullptr) return nullptr;
  // If training had both "a" and "# a", the first column is the one that the header spells.
  const std::string bare(without_comment_mark(name));
  if (column == find_by_comment_mark(table_, name) && known_by_key_.contains(name_key(bare)) &&
      known_by_key_.contains(name_key("#" + bare))) {
    return bare != name ? column : nullptr;
  }
  const auto known = known_by_key_.find(key);
  const bool key_is_shared = known != known_by_key_.end() && known->second > 1;
  return key_is_shared && column->name != name ? nullptr : column;
}

const TableColumn& ColumnIndex::operator[](const std::string& name) const {
  const TableColumn* const column = find(name);
  if (column == nullptr) refuse_missing_column(table_, name);
  return *column;
}

}  // namespace gramian

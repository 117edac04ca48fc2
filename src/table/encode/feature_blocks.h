#ifndef GRAMIAN_TABLE_ENCODE_FEATURE_BLOCKS_H
#define GRAMIAN_TABLE_ENCODE_FEATURE_BLOCKS_H

#include <cstddef>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "gramian/model.h"

// Puts the features of a table's columns side by side, straight into the encoded rows.

namespace gramian {

/// Takes the features of one block, a row at a time.
class BlockWriter {
 public:
  struct Entry {
    std::size_t feature = 0;  ///< Counted within the block.
    double value = 0;
  };
  using Receiver = std::function<void(std::size_t row, std::span<const Entry> entries)>;

  explicit BlockWriter(Receiver receiver) : receiver_(std::move(receiver)) {}

  /// Requires rising features within a row.
  void add(std::size_t feature, double value) {
    if (value != 0) entries_.push_back({feature, value});
  }
  /// Divides what has been added to this row by its length.
  void make_unit_length();
  void end_row() {
    receiver_(row_++, entries_);
    entries_.clear();
  }

 private:
  Receiver receiver_;
  std::vector<Entry> entries_;
  std::size_t row_ = 0;
};

/// The features of one column.
struct FeatureBlock {
  std::size_t width = 0;
  /// Writes every row. It may be called twice, and must then write the same.
  std::function<void(BlockWriter&, std::vector<Warning>&)> write = {};
  /// Whether `write` is too slow to call twice. What it writes is then kept in memory.
  bool is_slow = false;
};

/// Dense rows if there are few features, and sparse ones otherwise.
Rows side_by_side(std::span<const FeatureBlock> blocks, std::size_t rows,
                  std::vector<Warning>& warnings);

}  // namespace gramian

#endif

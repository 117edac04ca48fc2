#ifndef GRAMIAN_GRAM_CPU_INTEGER_ROWS_H
#define GRAMIAN_GRAM_CPU_INTEGER_ROWS_H

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "data/row_storage.h"
#include "gram/cpu/measure.h"
#include "gram/cpu/quantization.h"

namespace gramian {

/// A quantized data set, packed into 32-bit words. Each row has a record of a fixed size: its
/// words, how many of them are in use, its term as a row, and its term as a column.
class IntegerRows {
 public:
  /// The row term of a new row that does not fit the quantization.
  static constexpr std::int32_t not_quantized = std::numeric_limits<std::int32_t>::min();

  IntegerRows(MeasureKind kind, Rows data, const Quantization& quantization,
              const Runtime& runtime);

  /// The records of rows of any data set. It gives none for its own rows, which it keeps.
  [[nodiscard]] Buffer<std::uint32_t> pack(RowSet rows) const;

  /// Row `r` of `rows`, given what pack() returned for them.
  [[nodiscard]] TileRow<std::int32_t> row(RowSet rows, const Buffer<std::uint32_t>& records,
                                          std::size_t r) const {
    const std::int32_t* record = record_of(rows, records, r);
    return {record, nullptr, 0, static_cast<std::uint32_t>(record[words_]), record[words_ + 1]};
  }

  /// Packs up to a panel of its own rows as columns.
  void pack_panel(std::span<const Index> ids, std::int32_t* values, std::int32_t* terms) const;

  /// For each of `rows`, its squared length in steps, or `not_quantized`.
  [[nodiscard]] std::vector<std::int32_t> squared_lengths(RowSet rows) const;

  /// The most that quantizing moves one of these rows, provided that it fits.
  [[nodiscard]] double displacement(RowSet rows) const;

  [[nodiscard]] bool is_distance() const { return is_distance_; }
  [[nodiscard]] const Rows& data() const { return data_; }
  [[nodiscard]] const Quantization& quantization() const { return quantization_; }
  /// The number of words that each column has in a panel.
  [[nodiscard]] std::size_t depth() const { return depth_; }

 private:
  [[nodiscard]] std::size_t record_size() const { return words_ + 3; }
  [[nodiscard]] const std::int32_t* record_of(RowSet rows, const Buffer<std::uint32_t>& records,
                                              std::size_t r) const {
    return reinterpret_cast<const std::int32_t*>(
        records.size() > 0 ? &records[r * record_size()]
                           : &kept_[static_cast<std::size_t>(rows.ids[r]) * record_size()]);
  }

  /// Returns whether the row is quantized about as exactly as the own rows, up to the rounding of a
  /// float. `levels` has one spare place after those of the columns.
  bool find_row_levels(const Rows& rows, std::size_t row, std::span<std::int16_t> levels) const;
  void convert(RowSet rows, std::uint32_t* records) const;
  /// Returns the number of words that it wrote, or -1 if they would be too many.
  std::int32_t write_words(std::span<const std::int16_t> levels, std::uint32_t* words) const;

  bool is_distance_;
  Rows data_;
  Quantization quantization_;
  std::size_t depth_;
  std::size_t words_;  ///< The room for words in a record.
  Buffer<std::uint32_t> kept_;
};

}  // namespace gramian

#endif

#include "gram/cpu/integer_rows.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

namespace gramian {
namespace {

std::size_t column_words(IntegerPacking packing, std::size_t columns) {
  if (packing == IntegerPacking::pairs) return divide_up(columns, 2);
  // Flags have one more feature, which is always zero. It fills up a row's last word.
  return divide_up(packing == IntegerPacking::flags ? columns + 1 : columns, 4);
}

std::size_t row_words(const Quantization& quantization, std::size_t columns) {
  if (quantization.packing != IntegerPacking::flags)
    return column_words(quantization.packing, columns);
  // A new row may have twice as many ones as any of the own rows.
  return std::min(quantization.most_nonzeros, divide_up(columns, 2));
}

}  // namespace

IntegerRows::IntegerRows(MeasureKind kind, Rows data, const Quantization& quantization,
                         const Runtime& runtime)
    : is_distance_(kind == MeasureKind::squared_distance),
      data_(std::move(data)),
      quantization_(quantization),
      depth_(column_words(quantization.packing, data_.columns())),
      words_(row_words(quantization, data_.columns())),
      kept_(data_.size() * record_size()) {
  const std::vector<Index> ids = all_indices(data_.size());
  const std::size_t share = 1 + (std::size_t{1} << 18) / data_.columns();
  runtime.for_ranges(ids.size(), share, [&](std::size_t begin, std::size_t end) {
    runtime.check_stop();
    convert(RowSet{&data_, ids}.slice(begin, end), &kept_[begin * record_size()]);
  });
}

Buffer<std::uint32_t> IntegerRows::pack(RowSet rows) const {
  if (rows.is_from(data_)) return {};
  Buffer<std::uint32_t> records(rows.size() * record_size());
  convert(rows, records.data());
  return records;
}

void IntegerRows::pack_panel(std::span<const Index> ids, std::int32_t* values,
                             std::int32_t* terms) const {
  const RowSet rows = {&data_, ids};
  const Buffer<std::uint32_t> records;  // Own rows need none, since theirs are kept.
  TileRow<std::int32_t> panel[panel_width];
  for (std::size_t c = 0; c < panel_width; ++c) {
    // The padding repeats the last column.
    const std::size_t r = std::min(c, ids.size() - 1);
    panel[c] = row(rows, records, r);
    terms[c] = record_of(rows, records, r)[words_ + 2];
  }
  auto* bytes = reinterpret_cast<std::uint8_t*>(values);
  const std::span all_bytes(bytes, depth_ * panel_width * sizeof(*values));
  if (quantization_.packing != IntegerPacking::flags) {
    integer_ops()->pack_strips(panel, depth_, values);
    if (quantization_.packing == IntegerPacking::pairs) return;
    for (std::uint8_t& byte : all_bytes) byte = static_cast<std::uint8_t>(byte - byte_offset);
    return;
  }
  std::ranges::fill(all_bytes, 0);
  for (std::size_t c = 0; c < panel_width; ++c) {
    for (const std::int32_t word : std::span(panel[c].values, panel[c].size)) {
      const auto both = static_cast<std::uint32_t>(word);
      bytes[(both & 0xffffU) + c] = 1;
      bytes[(both >> 16U) + c] = 1;
    }
  }
  std::fill_n(bytes + data_.columns() * panel_width, panel_width, 0);
}

std::vector<std::int32_t> IntegerRows::squared_lengths(RowSet rows) const {
  std::vector<std::int32_t> lengths(rows.size());
  for (std::size_t first = 0; first < rows.size(); first += rows_per_sum) {
    const RowSet some = rows.slice(first, first + rows_per_sum);
    const Buffer<std::uint32_t> records = pack(some);
    for (std::size_t r = 0; r < some.size(); ++r) {
      lengths[first + r] = record_of(some, records, r)[words_ + 2];
    }
  }
  return lengths;
}

double IntegerRows::displacement(RowSet rows) const {
  const double top = quantization_.top_level * quantization_.step;
  const double each = rows.is_from(data_) ? quantization_.deviation
                                          : 2 * quantization_.deviation +
                                                top * std::numeric_limits<float>::epsilon();
  const auto columns = static_cast<double>(std::max(data_.columns(), rows.rows->columns()));
  return (each + rounding_of<double>.after(4) * top) * std::sqrt(columns);
}

[[gnu::flatten]] bool IntegerRows::find_row_levels(const Rows& rows, std::size_t row,
                                                   std::span<std::int16_t> levels) const {
  const RowStorage& storage = rows.storage();
  const std::size_t spare = levels.size() - 1;
  const double per_step = 1 / quantization_.step;
  const double allowed = 2 * quantization_.deviation * per_step;
  const double bottom = quantization_.bottom_level;
  const double top = quantization_.top_level;
  std::int16_t* out = levels.data();
  // This has no branch, so the compiler can vectorise it.
  const auto convert_one = [=](double value, std::int16_t& level) {
    const double exact = value * per_step;
    const double above = exact > bottom ? exact : bottom;
    const double nearest = nearest_whole(above < top ? above : top);
    level = static_cast<std::int16_t>(static_cast<std::int32_t>(nearest));
    const double slack = allowed + std::abs(nearest) * std::numeric_limits<float>::epsilon();
    // The sign bit is set if the value is too far from its level.
    return std::bit_cast<std::uint64_t>(slack - std::abs(exact - nearest));
  };
  std::uint64_t signs = 0;
  if (!storage.is_sparse() && storage.columns == spare) {
    storage.for_each_stored(
        row, [&](std::size_t column, double value) { signs |= convert_one(value, out[column]); });
    return signs >> 63U == 0;
  }
  std::ranges::fill(levels, std::int16_t{0});
  bool in_own_columns = true;
  storage.for_each_nonzero(row, [&](std::size_t column, double value) {
    in_own_columns &= column < spare;
    signs |= convert_one(value, out[std::min(column, spare)]);
  });
  return in_own_columns && signs >> 63U == 0;
}

std::int32_t IntegerRows::write_words(std::span<const std::int16_t> levels,
                                      std::uint32_t* words) const {
  if (quantization_.packing == IntegerPacking::flags) {
    std::uint16_t places[0x10000 / panel_width + 1];
    std::size_t count = 0;
    for (std::size_t k = 0; k < levels.size(); ++k) {
      places[count] = static_cast<std::uint16_t>(k * panel_width);
      count += static_cast<std::size_t>(levels[k]);
    }
    places[count] = static_cast<std::uint16_t>(levels.size() * panel_width);
    const std::size_t used = divide_up(count, 2);
    if (used > words_) return -1;
    std::memcpy(words, places, used * sizeof(*words));
    return static_cast<std::int32_t>(used);
  }
  words[words_ - 1] = 0;
  if (quantization_.packing == IntegerPacking::pairs) {
    std::memcpy(words, levels.data(), levels.size_bytes());
  } else {
    std::ranges::transform(levels, reinterpret_cast<std::uint8_t*>(words),
                           [](std::int16_t level) { return static_cast<std::uint8_t>(level); });
  }
  return static_cast<std::int32_t>(words_);
}

void IntegerRows::convert(RowSet rows, std::uint32_t* records) const {
  std::vector<std::int16_t> with_spare(data_.columns() + 1);
  const std::span<const std::int16_t> levels = std::span(with_spare).first(data_.columns());
  // Own rows were checked by find_quantization().
  const bool is_own = rows.is_from(data_);
  for (const Index row : rows.ids) {
    const bool fits = find_row_levels(*rows.rows, row, with_spare) || is_own;
    const std::int32_t used = write_words(levels, records);
    std::int32_t squares = 0;
    std::int32_t sum = 0;
    for (const std::int16_t level : levels) {
      squares += level * level;
      sum += level;
    }
    // This much is missing from a dot product with a column of bytes.
    const std::int32_t missing =
        quantization_.packing == IntegerPacking::bytes ? byte_offset * sum : 0;
    const std::int32_t term = is_distance_ ? squares - 2 * missing : missing;
    const std::int32_t tail[] = {used, term, squares};
    const std::int32_t unfit[] = {0, not_quantized, not_quantized};
    std::memcpy(records + words_, fits && used >= 0 ? tail : unfit, sizeof(tail));
    records += record_size();
  }
}

}  // namespace gramian

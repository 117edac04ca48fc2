#include "gramian/text_cells.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <utility>

#include "base/from_chars.h"
#include "data/arrays.h"
#include "gramian/front/text.h"
#include "table/cells/narrow_integers.h"

// A cell is kept as its digits, read as one whole number, and its pattern, which is its text with
// zeros for those digits. So -12.50 is 1250 and "-00.00", and "red" is 0 and "red". Most columns
// have few patterns, and each is stored once.

namespace gramian {
namespace {

/// So many digits fit in 64 bits. A cell's later digits stay in its pattern.
constexpr std::size_t most_packed_digits = 19;
/// No decimal of this length, with an exponent of two digits, is too large or small for a double.
constexpr std::size_t longest_decimal = 40;

struct CellPattern {
  std::size_t end = 0;  ///< Of its text, among the texts of all the patterns.
  bool is_decimal = false;
  // The others describe a decimal.
  char mark = 0;  ///< 0 if it has none.
  std::int8_t sign = 1;
  bool is_quotient = false;  ///< Whether its size is its packed digits over 10^fraction_digits.
  std::uint8_t fraction_digits = 0;

  [[nodiscard]] bool is_decimal_with(char decimal_mark) const {
    return is_decimal && (mark == 0 || mark == decimal_mark);
  }
};

/// Recognises `[-]digits[mark digits][e[sign]digits]`.
CellPattern describe_pattern(std::string_view text) {
  if (text.size() > longest_decimal) return {};
  const auto skip_one_of = [&text](std::string_view choices) {
    const char next =
        text.empty() || choices.find(text[0]) == std::string_view::npos ? '\0' : text[0];
    if (next != 0) text.remove_prefix(1);
    return next;
  };
  const auto skip_digits = [&text] {
    const std::size_t count = std::min(text.find_first_not_of("0123456789"), text.size());
    text.remove_prefix(count);
    return count;
  };
  CellPattern pattern;
  if (skip_one_of("-") != 0) pattern.sign = -1;
  const std::size_t whole_digits = skip_digits();
  pattern.mark = skip_one_of(".,");
  pattern.fraction_digits = static_cast<std::uint8_t>(skip_digits());
  const std::size_t digits = whole_digits + pattern.fraction_digits;
  pattern.is_quotient = text.empty() && digits <= most_packed_digits;
  if (skip_one_of("eE") != 0) {
    skip_one_of("+-");
    if (const std::size_t count = skip_digits(); count == 0 || count > 2) return {};
  }
  pattern.is_decimal = text.empty() && digits > 0;
  return pattern;
}

/// Turns a pattern into its cell.
void unpack_digits(std::uint64_t digits, std::span<char> text) {
  std::size_t end = text.size();
  if (end > most_packed_digits) {
    end = 0;
    for (std::size_t seen = 0; end < text.size() && seen < most_packed_digits; ++end) {
      if (is_digit(text[end])) ++seen;
    }
  }
  while (digits > 0) {
    if (text[--end] != '0') continue;
    text[end] = static_cast<char>('0' + digits % 10);
    digits /= 10;
  }
}

/// The double that is nearest to digits / 10^power.
double nearest_quotient(std::uint64_t digits, std::size_t power) {
  static constexpr std::array<double, most_packed_digits + 1> powers_of_ten = {
      1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
      1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19};
  if (digits <= std::uint64_t{1} << std::numeric_limits<double>::digits) {
    // Both operands are exact, so the quotient is correctly rounded (Clinger's fast path).
    return static_cast<double>(digits) / powers_of_ten[power];
  }
  // The shifts give a whole quotient of 62 to 64 bits. Its last bit then records any remainder, so
  // that the conversion rounds it as it would round the true quotient.
  const auto divisor = static_cast<std::uint64_t>(powers_of_ten[power]);
  const int shift = 62 + std::countl_zero(digits) - std::countl_zero(divisor);
  const __uint128_t dividend = __uint128_t{digits} << std::max(shift, 0);
  const auto whole = static_cast<std::uint64_t>(dividend / divisor);
  const bool has_remainder = __uint128_t{whole} * divisor != dividend;
  return std::ldexp(static_cast<double>(whole | (has_remainder ? 1U : 0U)), -std::max(shift, 0));
}

double parse_decimal(std::string_view text, std::uint64_t digits) {
  std::array<char, longest_decimal> cell = {};
  std::ranges::replace_copy(text, cell.begin(), ',', '.');
  unpack_digits(digits, {cell.data(), text.size()});
  double value = 0;
  from_chars(cell.data(), cell.data() + text.size(), value);
  return value;
}

/// Numbers keys from 0 in the order in which they come. The caller keeps the keys, so this takes
/// at most 16 bytes for each, where std::unordered_map would take 50.
class KeyNumbers {
 public:
  /// `key_at(number)` gives an earlier key. A new key gets the count of the earlier ones.
  template <class Key, class KeyAt, class Hash>
  std::size_t number_of(const Key& key, KeyAt key_at, Hash hash) {
    if (2 * count_ >= slots_.size()) {
      slots_.assign(std::max<std::size_t>(8, 2 * slots_.size()), vacant);
      for (std::uint32_t number = 0; number < count_; ++number) {
        slot_for(hash(key_at(number)), [](std::uint32_t) { return false; }) = number;
      }
    }
    std::uint32_t& slot =
        slot_for(hash(key), [&](std::uint32_t number) { return key_at(number) == key; });
    if (slot == vacant) slot = static_cast<std::uint32_t>(count_++);
    return slot;
  }

 private:
  static constexpr std::uint32_t vacant = std::numeric_limits<std::uint32_t>::max();

  template <class Matches>
  std::uint32_t& slot_for(std::size_t hash, Matches matches) {
    for (;; ++hash) {
      std::uint32_t& slot = slots_[hash & (slots_.size() - 1)];
      if (slot == vacant || matches(slot)) return slot;
    }
  }

  std::vector<std::uint32_t> slots_;
  std::size_t count_ = 0;
};

}  // namespace

struct TextCells::Storage {
  NarrowIntegers digits;           ///< For each cell.
  NarrowIntegers pattern_numbers;  ///< For each cell.
  std::vector<CellPattern> patterns;
  std::string pattern_texts;
  KeyNumbers known_patterns;
  std::string new_pattern;  ///< Kept only to save an allocation for each cell.

  [[nodiscard]] std::string_view pattern_text(std::size_t number) const {
    const std::size_t start = number == 0 ? 0 : patterns[number - 1].end;
    return {pattern_texts.data() + start, patterns[number].end - start};
  }

  void add(std::string_view cell) {
    new_pattern.resize(cell.size());
    char* next = new_pattern.data();
    std::uint64_t packed = 0;
    std::size_t seen = 0;
    for (const char c : cell) {
      const bool is_packed = is_digit(c) && seen++ < most_packed_digits;
      if (is_packed) packed = 10 * packed + static_cast<std::uint64_t>(c - '0');
      *next++ = is_packed ? '0' : c;
    }
    const std::size_t number = known_patterns.number_of(
        std::string_view(new_pattern), [this](std::size_t known) { return pattern_text(known); },
        std::hash<std::string_view>());
    if (number == patterns.size()) {
      pattern_texts += new_pattern;
      patterns.emplace_back(describe_pattern(new_pattern)).end = pattern_texts.size();
    }
    digits.push_back(packed);
    pattern_numbers.push_back(number);
  }
};

TextCells::TextCells(const std::vector<std::string>& cells) {
  for (const std::string& cell : cells) push_back(cell);
}

TextCells::TextCells(std::initializer_list<std::string_view> cells) {
  for (const std::string_view cell : cells) push_back(cell);
}

void TextCells::push_back(std::string_view cell) {
  if (rows_ || storage_.use_count() != 1) {
    auto own = std::make_shared<Storage>();
    for (const std::string& earlier : *this) own->add(earlier);
    storage_ = std::move(own);
    rows_.reset();
  }
  storage_->add(cell);
}

std::size_t TextCells::size() const {
  return rows_ ? rows_->size() : storage_ ? storage_->digits.size() : 0;
}

const std::string TextCells::operator[](std::size_t row) const {
  std::string cell(storage_->pattern_text(storage_->pattern_numbers[place(row)]));
  unpack_digits(storage_->digits[place(row)], cell);
  return cell;
}

TextCells TextCells::select(std::span<const Index> rows) const {
  return select(std::make_shared<const std::vector<Index>>(rows.begin(), rows.end()));
}

TextCells TextCells::select(std::shared_ptr<const std::vector<Index>> rows) const {
  TextCells chosen;
  if (empty() || rows->empty()) return chosen;
  chosen.storage_ = storage_;
  chosen.rows_ =
      rows_ ? std::make_shared<const std::vector<Index>>(gather(*rows_, *rows)) : std::move(rows);
  return chosen;
}

std::vector<double> TextCells::decimals(char decimal_mark) const {
  std::vector<double> values(size(), std::numeric_limits<double>::quiet_NaN());
  for (std::size_t row = 0; row < values.size(); ++row) {
    const std::size_t number = storage_->pattern_numbers[place(row)];
    const CellPattern& pattern = storage_->patterns[number];
    if (!pattern.is_decimal_with(decimal_mark)) continue;
    const std::uint64_t digits = storage_->digits[place(row)];
    values[row] = pattern.is_quotient
                      ? pattern.sign * nearest_quotient(digits, pattern.fraction_digits)
                      : parse_decimal(storage_->pattern_text(number), digits);
  }
  return values;
}

std::vector<Index> TextCells::non_decimal_rows(char decimal_mark) const {
  const auto is_decimal = [=](const CellPattern& one) { return one.is_decimal_with(decimal_mark); };
  std::vector<Index> rows;
  if (empty() || std::ranges::all_of(storage_->patterns, is_decimal)) return rows;
  for (std::size_t row = 0, count = size(); row < count; ++row) {
    if (!is_decimal(storage_->patterns[storage_->pattern_numbers[place(row)]]))
      rows.push_back(static_cast<Index>(row));
  }
  return rows;
}

DistinctCells TextCells::distinct() const {
  using Key = std::array<std::uint64_t, 2>;
  const auto key_of = [this](std::size_t row) {
    return Key{storage_->pattern_numbers[place(row)], storage_->digits[place(row)]};
  };
  const auto hash = [](const Key& key) {
    return std::hash<std::string_view>()({reinterpret_cast<const char*>(key.data()), sizeof(key)});
  };
  DistinctCells found;
  const auto key_at = [&](std::size_t value) {
    return key_of(static_cast<std::size_t>(found.first_rows[value]));
  };
  found.places.resize(size());
  KeyNumbers known;
  for (std::size_t row = 0; row < found.places.size(); ++row) {
    const std::size_t value = known.number_of(key_of(row), key_at, hash);
    if (value == found.counts.size()) {
      found.first_rows.push_back(static_cast<Index>(row));
      found.counts.push_back(0);
    }
    ++found.counts[value];
    found.places[row] = static_cast<Index>(value);
  }
  found.values = select(found.first_rows);
  return found;
}

}  // namespace gramian

#ifndef GRAMIAN_TABLE_CELLS_NARROW_INTEGERS_H
#define GRAMIAN_TABLE_CELLS_NARROW_INTEGERS_H

#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <variant>
#include <vector>

namespace gramian {

/// A growing list of whole numbers. They are kept in blocks, so that growing never copies them all,
/// and each block has the narrowest type that holds its numbers.
class NarrowIntegers {
 public:
  static constexpr std::size_t block_size = std::size_t{1} << 14;

  [[nodiscard]] std::size_t size() const { return size_; }

  std::uint64_t operator[](std::size_t place) const {
    return std::visit(
        [place](const auto& values) -> std::uint64_t { return values[place % block_size]; },
        blocks_[place / block_size]);
  }

  void push_back(std::uint64_t value) {
    if (size_ == blocks_.size() * block_size) blocks_.emplace_back();
    Block& block = blocks_.back();
    if (!append<std::uint8_t>(block, value) && !append<std::uint16_t>(block, value) &&
        !append<std::uint32_t>(block, value)) {
      append<std::uint64_t>(block, value);
    }
    ++size_;
  }

 private:
  using Block = std::variant<std::vector<std::uint8_t>, std::vector<std::uint16_t>,
                             std::vector<std::uint32_t>, std::vector<std::uint64_t>>;

  /// Appends the value as this type, unless the value or the block needs a wider one.
  template <class Type>
  static bool append(Block& block, std::uint64_t value) {
    const std::size_t width = std::size_t{1} << block.index();
    if (width > sizeof(Type) || value > std::numeric_limits<Type>::max()) return false;
    if (width < sizeof(Type)) {
      block = std::visit([](const auto& old) { return std::vector<Type>(old.begin(), old.end()); },
                         block);
    }
    auto& values = std::get<std::vector<Type>>(block);
    if (values.size() == values.capacity()) values.reserve(std::bit_ceil(values.size() + 1));
    values.push_back(static_cast<Type>(value));
    return true;
  }

  std::vector<Block> blocks_;
  std::size_t size_ = 0;
};

}  // namespace gramian

#endif

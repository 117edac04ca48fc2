#ifndef GRAMIAN_BASE_BYTES_H
#define GRAMIAN_BASE_BYTES_H

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "base/huge_pages.h"
#include "gramian/error.h"

namespace gramian {

static_assert(std::endian::native == std::endian::little, "files and messages are little-endian");

template <class T>
void append_value(std::string& out, const T& value) {
  static_assert(std::is_trivially_copyable_v<T>);
  out.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

/// The values alone, without their count.
template <class T>
void append_values(std::string& out, const T* values, std::size_t count) {
  out.append(reinterpret_cast<const char*>(values), count * sizeof(T));
}

/// Their count, and then the values.
template <class Values>
void append_array(std::string& out, const Values& values) {
  append_value(out, static_cast<std::uint64_t>(values.size()));
  append_values(out, values.data(), values.size());
}

/// Reads what those wrote. If the bytes run out, it throws InputError with the message `shortage`.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes, std::string shortage = "a message is incomplete")
      : rest_(bytes), shortage_(std::move(shortage)) {}

  std::string_view take(std::uint64_t count, std::size_t size = 1) {
    if (count * size > rest_.size() || count > rest_.size()) throw InputError(shortage_);
    const std::string_view taken = rest_.substr(0, count * size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  template <class T>
  T value() {
    T found{};
    std::memcpy(&found, take(sizeof(T)).data(), sizeof(T));
    return found;
  }

  template <class Values>
  Values array() {
    const auto count = value<std::uint64_t>();
    const std::string_view bytes = take(count, sizeof(typename Values::value_type));
    Values values;
    reserve_in_huge_pages(values, count);
    values.resize(count);
    std::copy(bytes.begin(), bytes.end(), reinterpret_cast<char*>(values.data()));
    return values;
  }

  [[nodiscard]] std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
  std::string shortage_;
};

}  // namespace gramian

#endif

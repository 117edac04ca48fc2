#ifndef GRAMIAN_BASE_FROM_CHARS_H
#define GRAMIAN_BASE_FROM_CHARS_H

#include <charconv>
#include <type_traits>

#ifdef _LIBCPP_VERSION
#include <fast_float/fast_float.h>
#endif

namespace gramian {

/// std::from_chars, which libc++ has only for whole numbers on all but the latest macOS.
template <class Number>
std::from_chars_result from_chars(const char* first, const char* last, Number& value) {
#ifdef _LIBCPP_VERSION
  if constexpr (std::is_floating_point_v<Number>) {
    // Unlike the standard function, this one sets its argument even if the number is out of range.
    Number parsed = 0;
    const auto result = fast_float::from_chars(first, last, parsed);
    if (result.ec == std::errc()) value = parsed;
    return {result.ptr, result.ec};
  } else
#endif
    return std::from_chars(first, last, value);
}

}  // namespace gramian

#endif

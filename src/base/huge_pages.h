#ifndef GRAMIAN_BASE_HUGE_PAGES_H
#define GRAMIAN_BASE_HUGE_PAGES_H

#include <cstddef>
#include <iterator>

namespace gramian {

/// Asks for huge pages wherever a whole one fits. A large block is filled much faster in those.
void prefer_huge_pages(void* start, std::size_t bytes);

/// For a string or a vector that may be large, and is about to be filled.
template <class Values>
void reserve_in_huge_pages(Values& values, std::size_t size) {
  values.reserve(size);
  prefer_huge_pages(values.data(), size * sizeof(*values.data()));
}

template <class Values, class Source>
Values copy_in_huge_pages(const Source& source) {
  Values values;
  reserve_in_huge_pages(values, std::size(source));
  values.insert(values.end(), std::data(source), std::data(source) + std::size(source));
  return values;
}

}  // namespace gramian

#endif

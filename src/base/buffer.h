#ifndef GRAMIAN_BASE_BUFFER_H
#define GRAMIAN_BASE_BUFFER_H

#include <cstddef>
#include <memory>

namespace gramian {

constexpr std::size_t round_up(std::size_t value, std::size_t step) {
  return (value + step - 1) / step * step;
}

constexpr std::size_t divide_up(std::size_t value, std::size_t step) {
  return (value + step - 1) / step;
}

struct ReleaseBytes {
  void* allocation = nullptr;

  void operator()(void*) const;
};

/// Uninitialised memory, aligned for any vector. Large blocks are in huge pages, because faulting
/// in small ones costs more than computing what goes into them.
std::unique_ptr<void, ReleaseBytes> allocate_bytes(std::size_t bytes);

template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t size) : memory_(allocate_bytes(size * sizeof(T))), size_(size) {}

  /// Makes room for `size` values. The old ones may be lost.
  void reserve(std::size_t size) {
    if (size <= size_) return;
    *this = Buffer();
    *this = Buffer(size);
  }

  [[nodiscard]] T* data() const { return static_cast<T*>(memory_.get()); }
  [[nodiscard]] std::size_t size() const { return size_; }
  T& operator[](std::size_t i) const { return data()[i]; }

 private:
  std::unique_ptr<void, ReleaseBytes> memory_;
  std::size_t size_ = 0;
};

}  // namespace gramian

#endif

#ifndef GRAMIAN_GRAM_DEVICE_DEVICE_ARRAY_H
#define GRAMIAN_GRAM_DEVICE_DEVICE_ARRAY_H

#include <algorithm>
#include <memory>
#include <span>

#include "gram/device/accelerator.h"

namespace gramian::device {

/// Values in an accelerator's memory, uninitialised unless they are given.
template <class T>
class DeviceArray {
 public:
  DeviceArray() = default;
  DeviceArray(DeviceMemory& memory, std::size_t size)
      : values_(size == 0 ? nullptr : static_cast<T*>(memory.allocate(size * sizeof(T))),
                {&memory}),
        size_(size) {}
  DeviceArray(DeviceMemory& memory, Queue& queue, std::span<const T> values)
      : DeviceArray(memory, values.size()) {
    upload(queue, 0, values);
  }
  DeviceArray(Queue& queue, std::span<const T> values) : DeviceArray(queue, queue, values) {}

  [[nodiscard]] T* data() const { return values_.get(); }

  void clear(Queue& queue) const { queue.clear(data(), size_ * sizeof(T)); }

  void upload(Queue& queue, std::size_t offset, std::span<const T> values) const {
    for (std::size_t first = 0; first < values.size(); first += piece) {
      queue.upload(data() + offset + first, values.data() + first,
                   std::min(piece, values.size() - first) * sizeof(T));
    }
  }

  /// Calls read(offset, values) for one piece after another.
  template <class Read>
  void download(Queue& queue, const Read& read) const {
    for (std::size_t first = 0; first < size_; first += piece) {
      const std::size_t count = std::min(piece, size_ - first);
      read(first,
           std::span(static_cast<const T*>(queue.download(data() + first, count * sizeof(T))),
                     count));
    }
  }

  static constexpr std::size_t piece = Queue::transfer_limit / sizeof(T);

 private:
  struct Release {
    DeviceMemory* memory;
    void operator()(T* values) const { memory->release(values); }
  };

  std::unique_ptr<T, Release> values_ = {nullptr, Release{nullptr}};
  std::size_t size_ = 0;
};

}  // namespace gramian::device

#endif

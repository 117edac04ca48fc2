#include "gram/row_store.h"

#include <algorithm>
#include <bit>

namespace gramian {

std::shared_ptr<void> RowStore::allocate(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  if (slabs_.empty() || used_in_last_ + bytes > slabs_.back()->size()) {
    constexpr std::size_t smallest = std::size_t{2} << 20;
    constexpr std::size_t largest = std::size_t{32} << 20;
    const std::size_t usual = std::min(std::clamp(held_, smallest, largest), budget_ / 16);
    const std::size_t size = std::max(std::bit_floor(usual), std::bit_ceil(bytes));
    while (!slabs_.empty() && held_ + size > budget_) {
      held_ -= slabs_.front()->size();
      slabs_.pop_front();
      has_evicted_ = true;
    }
    slabs_.push_back(std::make_shared<Slab>(size));
    held_ += size;
    used_in_last_ = 0;
  }
  std::shared_ptr<void> row(slabs_.back(), slabs_.back()->data() + used_in_last_);
  used_in_last_ += bytes;
  return row;
}

bool RowStore::has_evicted() const {
  const std::lock_guard lock(mutex_);
  return has_evicted_;
}

}  // namespace gramian

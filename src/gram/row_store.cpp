#include "gram/row_store.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace gramian {
namespace {

constexpr std::size_t smallest_slab = std::size_t{2} << 20;
constexpr std::size_t largest_slab = std::size_t{32} << 20;

}  // namespace

std::shared_ptr<void> RowStore::allocate(std::size_t bytes, std::size_t shelf) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Slab> slab = last_of_shelf_[shelf].lock();
  if (!slab || slab->used + bytes > slab->memory.size()) {
    // Slabs of one size can be reused by any shelf.
    const bool is_uniform = shelf != main_shelf || last_of_shelf_.size() > 1;
    const std::size_t wanted =
        is_uniform ? 2 * smallest_slab : std::clamp(held_, smallest_slab, largest_slab);
    const std::size_t size =
        std::max(std::bit_floor(std::min(wanted, budget_ / 16)), std::bit_ceil(bytes));
    slab = std::make_shared<Slab>(Slab{take_memory(size), shelf});
    slabs_.push_back(slab);
    last_of_shelf_[shelf] = slab;
  }
  std::shared_ptr<void> row(slab, slab->memory.data() + slab->used);
  slab->used += bytes;
  return row;
}

Buffer<std::byte> RowStore::take_memory(std::size_t size) {
  for (; !spare_.empty(); spare_.pop_back()) {
    if (spare_.back().size() < size) {
      held_ -= spare_.back().size();
      continue;
    }
    Buffer<std::byte> memory = std::move(spare_.back());
    spare_.pop_back();
    return memory;
  }
  while (!slabs_.empty() && held_ + size > budget_) {
    held_ -= slabs_.front()->memory.size();
    // Rows that are in use keep their slab alive, but it takes no more rows.
    slabs_.front()->used = slabs_.front()->memory.size();
    slabs_.pop_front();
    has_evicted_ = true;
  }
  held_ += size;
  return Buffer<std::byte>(size);
}

void RowStore::clear(std::size_t shelf) {
  const std::lock_guard lock(mutex_);
  const auto is_on_shelf = [shelf](const std::shared_ptr<Slab>& slab) {
    return slab->shelf == shelf;
  };
  for (const std::shared_ptr<Slab>& slab : slabs_) {
    if (!is_on_shelf(slab)) continue;
    slab->used = slab->memory.size();
    if (slab.use_count() == 1) {
      spare_.push_back(std::move(slab->memory));
    } else {
      held_ -= slab->memory.size();  // Whoever still holds one of its rows will free it.
    }
  }
  std::erase_if(slabs_, is_on_shelf);
}

bool RowStore::has_evicted() const {
  const std::lock_guard lock(mutex_);
  return has_evicted_;
}

}  // namespace gramian

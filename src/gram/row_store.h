#ifndef GRAMIAN_GRAM_ROW_STORE_H
#define GRAMIAN_GRAM_ROW_STORE_H

#include <cstddef>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "base/buffer.h"

namespace gramian {

/// Holds cached rows of any length, within a budget. Rows are appended to slabs and the oldest slab
/// is dropped whole, so there is nothing to fragment. Safe to use from several threads.
///
/// Rows that will become useless together can be put on a shelf of their own. Clearing that shelf
/// hands its memory to later rows, which spares the system from zeroing fresh pages for them.
class RowStore {
 public:
  static constexpr std::size_t main_shelf = 0;

  explicit RowStore(std::size_t budget) : budget_(budget) {}

  /// The memory stays valid while the result is held. A weak_ptr to it expires on eviction.
  std::shared_ptr<void> allocate(std::size_t bytes, std::size_t shelf = main_shelf);

  /// Evicts the rows of a shelf. No other thread may be looking them up.
  void clear(std::size_t shelf);

  [[nodiscard]] std::size_t budget() const { return budget_; }
  /// Whether rows have been dropped for lack of room.
  [[nodiscard]] bool has_evicted() const;

 private:
  struct Slab {
    Buffer<std::byte> memory;
    std::size_t shelf;
    std::size_t used = 0;
  };

  Buffer<std::byte> take_memory(std::size_t size);

  const std::size_t budget_;
  mutable std::mutex mutex_;
  std::deque<std::shared_ptr<Slab>> slabs_;
  std::map<std::size_t, std::weak_ptr<Slab>> last_of_shelf_;
  std::vector<Buffer<std::byte>> spare_;  ///< From cleared shelves.
  std::size_t held_ = 0;                  ///< In slabs and in spare memory.
  bool has_evicted_ = false;
};

}  // namespace gramian

#endif

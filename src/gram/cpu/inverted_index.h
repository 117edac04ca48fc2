#ifndef GRAMIAN_GRAM_CPU_INVERTED_INDEX_H
#define GRAMIAN_GRAM_CPU_INVERTED_INDEX_H

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace gramian {

/// For each rare feature, the columns of one tile that have it.
template <class T>
class InvertedIndex {
 public:
  struct Posting {
    std::uint32_t column;
    T value;
  };
  struct Entry {
    std::uint32_t slot;
    Posting posting;
  };

  InvertedIndex() = default;

  InvertedIndex(std::span<const Entry> entries, std::size_t slots) : postings_(entries.size()) {
    // With far more features than entries, a hash table takes the place of a direct one.
    if (slots > 8 * entries.size()) keys_.assign(2 * entries.size() + 1, vacant);
    starts_.resize((keys_.empty() ? slots : keys_.size()) + 1);
    for (const Entry& entry : entries) {
      const std::size_t bucket = bucket_of(entry.slot);
      if (!keys_.empty()) keys_[bucket] = entry.slot;
      ++starts_[bucket];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
      postings_[--starts_[bucket_of(entry->slot)]] = entry->posting;
    }
  }

  [[nodiscard]] std::span<const Posting> postings(std::uint32_t slot) const {
    const std::size_t bucket = bucket_of(slot);
    return {postings_.data() + starts_[bucket], postings_.data() + starts_[bucket + 1]};
  }

 private:
  static constexpr std::uint32_t vacant = 0xffffffff;

  /// The slot's bucket, or the vacant one where it would go.
  [[nodiscard]] std::size_t bucket_of(std::uint32_t slot) const {
    if (keys_.empty()) return slot;
    const std::uint32_t scrambled = slot * 2654435761U;
    std::size_t bucket = (std::uint64_t{scrambled} * keys_.size()) >> 32U;
    while (keys_[bucket] != slot && keys_[bucket] != vacant) {
      bucket = bucket + 1 == keys_.size() ? 0 : bucket + 1;
    }
    return bucket;
  }

  std::vector<std::uint32_t> keys_;
  std::vector<std::uint32_t> starts_;
  std::vector<Posting> postings_;
};

}  // namespace gramian

#endif

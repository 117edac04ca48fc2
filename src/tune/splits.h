#ifndef GRAMIAN_TUNE_SPLITS_H
#define GRAMIAN_TUNE_SPLITS_H

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "learn/training_set.h"
#include "tune/search.h"

namespace gramian {

/// Random folds, stratified for a classifier. Rows that do not count are tested too, but do not
/// alter where the others go.
class RandomFolds {
 public:
  /// Throws InputError for too few folds or rows. `data` must outlive this.
  RandomFolds(const CheckedData& data, int folds, std::uint64_t seed);

  [[nodiscard]] std::size_t size() const { return tested_.size(); }
  [[nodiscard]] const std::vector<Index>& tested(std::size_t fold) const { return tested_[fold]; }
  [[nodiscard]] Split split(std::size_t fold) const;
  /// All of them, without the rows of weight zero.
  [[nodiscard]] std::vector<Split> weighted_splits() const;
  [[nodiscard]] const std::vector<Warning>& warnings() const { return warnings_; }

 private:
  const CheckedData& data_;
  std::vector<std::vector<Index>> tested_;
  std::vector<Warning> warnings_;
};

/// Throws InputError for a row that is not there.
void check_splits(std::span<const Split> splits, std::size_t rows);

/// The splits on a share of the rows: the same rows in each, a like share of every class but some
/// of each, and all those of a smaller share. More are kept for testing, which costs little.
std::vector<Split> subsample(std::span<const Split> splits, double share, const CheckedData& data,
                             std::uint64_t seed);

}  // namespace gramian

#endif

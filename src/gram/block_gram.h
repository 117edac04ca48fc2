#ifndef GRAMIAN_GRAM_BLOCK_GRAM_H
#define GRAMIAN_GRAM_BLOCK_GRAM_H

#include <memory>
#include <span>

#include "gram/gram.h"

namespace gramian {

/// Room for the entries among some rows of a Gram. T is their precision.
template <class T>
class StoredBlock {
 public:
  explicit StoredBlock(const Gram& source) : places_(source.size()) {}

  /// Makes room for the entries among `ids`, in that order. The earlier ones are lost.
  void reset(std::span<const Index> ids) {
    width_ = padded_width(ids.size());
    entries_.reserve(ids.size() * width_);
    for (std::size_t k = 0; k < ids.size(); ++k) places_[ids[k]] = static_cast<Index>(k);
  }

  /// The rows are this far apart. Their padding must be finite.
  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] T* entries() const { return entries_.data(); }
  [[nodiscard]] Index place(Index id) const { return places_[id]; }
  [[nodiscard]] const T* row(Index id) const { return entries() + place(id) * width_; }

 private:
  std::size_t width_ = 0;
  Buffer<T> entries_;
  Buffer<Index> places_;  ///< By row number. Only those of the block's rows are initialised.
};

/// Wraps `source`, and computes the float entries among the rows `ids` once for many small problems
/// to share. Only those rows and columns may be asked for. The result must not outlive `source`.
std::unique_ptr<Gram> with_stored_block(const Gram& source, std::span<const Index> ids,
                                        const Runtime& runtime);

/// Computes all the double entries of `source` at once, and keeps them. Only its own rows may be
/// asked for. Like a row cache, it changes no result.
std::unique_ptr<Gram> with_stored_doubles(std::unique_ptr<Gram> source, const Runtime& runtime);

/// Wraps `source`, and reads its double entries from `block`, whatever that holds at the time. Only
/// the block's rows and columns may be asked for. Its traits tell a solver to work in double.
/// `bounds` has those of the double entries, by row number. All three must outlive the result.
std::unique_ptr<Gram> with_double_block(const Gram& source, const StoredBlock<double>& block,
                                        std::span<const EntryBound> bounds);

}  // namespace gramian

#endif

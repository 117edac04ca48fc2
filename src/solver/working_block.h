#ifndef GRAMIAN_SOLVER_WORKING_BLOCK_H
#define GRAMIAN_SOLVER_WORKING_BLOCK_H

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "data/row_storage.h"
#include "gram/gram.h"

namespace gramian {

/// The kernel values within a working set. A row is computed when it is first asked for, since most
/// members of a working set never move. A device or a user's function is asked for all at once.
template <class T>
class WorkingBlock {
 public:
  WorkingBlock(const Gram& gram, const Runtime& runtime) : gram_(gram), runtime_(runtime) {}

  void reset(std::vector<Index> ids, Reuse reuse) {
    ids_ = std::move(ids);
    columns_.reset();
    columns_ = gram_.columns<T>(ids_, reuse, runtime_);
    storage_.reserve(ids_.size() * width());
    rows_.assign(ids_.size(), nullptr);
    computed_ = 0;
    if (gram_.traits().remote || gram_.traits().calls_function) prefetch(all_indices(ids_.size()));
  }

  /// Computes rows ahead of need, as a batch, which is faster and uses every thread.
  void prefetch(std::span<const Index> members) {
    std::vector<Index> ids;
    std::vector<T*> places;
    for (const Index member : members) {
      if (rows_[member] != nullptr) continue;
      ids.push_back(ids_[member]);
      places.push_back(claim(member));
    }
    columns_->block(gram_.own_rows(ids), places, runtime_);
  }

  [[nodiscard]] const T* row(std::size_t member) {
    return rows_[member] != nullptr ? rows_[member] : compute(member);
  }

  [[nodiscard]] std::size_t width() const { return padded_width(ids_.size()); }
  [[nodiscard]] std::size_t rows_computed() const { return computed_; }

 private:
  T* claim(std::size_t member) { return rows_[member] = storage_.data() + computed_++ * width(); }

  [[gnu::noinline]] const T* compute(std::size_t member) {
    T* place = claim(member);
    columns_->block(gram_.own_rows(std::span(ids_).subspan(member, 1)), {&place, 1}, runtime_);
    return place;
  }

  const Gram& gram_;
  const Runtime& runtime_;
  std::vector<Index> ids_;
  std::unique_ptr<GramColumns<T>> columns_;
  Buffer<T> storage_;
  std::vector<T*> rows_;
  std::size_t computed_ = 0;
};

}  // namespace gramian

#endif

#include "gram/cached_gram.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <functional>
#include <mutex>
#include <numeric>
#include <tuple>
#include <utility>

#include "data/row_storage.h"
#include "gram/cpu/tile_ops.h"
#include "gram/pick.h"
#include "gram/row_store.h"

namespace gramian {
namespace {

template <class T>
using HeldRows = std::vector<std::shared_ptr<T>>;

/// The cached rows against one set of columns.
template <class T>
class Segment {
 public:
  /// Gives the shelf of the store for a row. If it is empty, all rows go on the main shelf.
  using ShelfOf = std::function<std::size_t(Index row)>;

  Segment(const Gram& source, RowStore& store, std::vector<Index> ids, bool reads_ahead = false,
          ShelfOf shelf_of = {})
      : source_(source),
        store_(store),
        ids_(std::move(ids)),
        reads_ahead_(reads_ahead),
        shelf_of_(std::move(shelf_of)) {}

  [[nodiscard]] std::size_t width() const { return padded_width(ids_.size()); }

  /// Gives null for a row that is not cached.
  HeldRows<T> find(std::span<const Index> rows) {
    HeldRows<T> found(rows.size());
    const std::lock_guard lock(cached_mutex_);
    if (cached_.empty()) return found;
    for (std::size_t r = 0; r < rows.size(); ++r) found[r] = cached_[rows[r]].lock();
    return found;
  }

  /// As find(), but computes and caches the rows that are missing.
  HeldRows<T> fetch(std::span<const Index> rows, const Runtime& runtime) {
    HeldRows<T> found = find(rows);
    if (!reads_ahead_ || rows.size() != 1 || found[0]) {
      return completed(std::move(found), rows, runtime);
    }
    // One row takes as long as reading all the columns from memory. Its neighbours add little to
    // that, so they are computed with it.
    const std::size_t place = static_cast<std::size_t>(rows[0]) % rows_per_sum;
    const std::size_t first = static_cast<std::size_t>(rows[0]) - place;
    std::vector<Index> group(std::min(rows_per_sum, source_.size() - first));
    std::iota(group.begin(), group.end(), static_cast<Index>(first));
    return {completed(find(group), group, runtime)[place]};
  }

 private:
  HeldRows<T> completed(HeldRows<T> found, std::span<const Index> rows, const Runtime& runtime) {
    std::vector<Index> missing;
    std::vector<T*> places;
    for (std::size_t r = 0; r < rows.size(); ++r) {
      if (found[r]) continue;
      const std::size_t shelf = shelf_of_ ? shelf_of_(rows[r]) : RowStore::main_shelf;
      found[r] = std::static_pointer_cast<T>(store_.allocate(width() * sizeof(T), shelf));
      missing.push_back(rows[r]);
      places.push_back(found[r].get());
    }
    if (missing.empty()) return found;
    computed_columns(runtime).block(source_.own_rows(missing), places, runtime);
    const std::lock_guard lock(cached_mutex_);
    cached_.resize(source_.size());
    for (std::size_t r = 0; r < rows.size(); ++r) cached_[rows[r]] = found[r];
    return found;
  }

  const GramColumns<T>& computed_columns(const Runtime& runtime) {
    const std::lock_guard lock(columns_mutex_);
    if (!columns_) columns_ = source_.columns<T>(ids_, Reuse::likely, runtime);
    return *columns_;
  }

  const Gram& source_;
  RowStore& store_;
  std::vector<Index> ids_;
  bool reads_ahead_;
  ShelfOf shelf_of_;
  std::mutex columns_mutex_;
  std::unique_ptr<GramColumns<T>> columns_;
  std::mutex cached_mutex_;
  std::vector<std::weak_ptr<T>> cached_;
};

/// The columns of a request that lie in one segment.
template <class T>
struct Part {
  std::shared_ptr<Segment<T>> segment;
  std::vector<Index> in_segment;
  std::vector<Index> in_request;

  void copy(const T* cached, T* out) const {
    if (static_cast<std::size_t>(in_request.back() - in_request.front()) + 1 == in_request.size()) {
      return pick(cached, in_segment, out + in_request.front());
    }
    for (std::size_t k = 0; k < in_segment.size(); ++k) out[in_request[k]] = cached[in_segment[k]];
  }
};

template <class T>
class CachedColumns final : public GramColumns<T> {
 public:
  CachedColumns(const Gram& source, std::span<const Index> ids, std::vector<Part<T>> parts,
                Reuse reuse, std::size_t budget)
      : source_(source),
        ids_(ids.begin(), ids.end()),
        parts_(std::move(parts)),
        reuse_(reuse),
        budget_(budget) {}

  void block(RowSet rows, std::span<T* const> out, const Runtime& runtime) const override {
    if (!is_own(rows)) return computed_columns(runtime).block(rows, out, runtime);
    std::vector<bool> missed(rows.size());
    for (const Part<T>& part : parts_) {
      const std::size_t batch = batch_size(part, runtime);
      for (std::size_t first = 0; first < rows.size(); first += batch) {
        const auto ids = rows.slice(first, first + batch).ids;
        const HeldRows<T> held =
            reuse_ == Reuse::likely ? part.segment->fetch(ids, runtime) : part.segment->find(ids);
        const std::size_t share = 1 + 32768 / part.in_segment.size();
        runtime.for_ranges(held.size(), share, [&](std::size_t begin, std::size_t end) {
          for (std::size_t r = begin; r < end; ++r) {
            if (held[r]) part.copy(held[r].get(), out[first + r]);
          }
        });
        for (std::size_t r = 0; r < held.size(); ++r)
          missed[first + r] = missed[first + r] || !held[r];
      }
    }
    std::vector<Index> missing;
    std::vector<T*> places;
    for (std::size_t r = 0; r < rows.size(); ++r) {
      std::fill(out[r] + ids_.size(), out[r] + padded_width(ids_.size()), T{0});
      if (!missed[r]) continue;
      missing.push_back(rows.ids[r]);
      places.push_back(out[r]);
    }
    if (!missing.empty()) computed_columns(runtime).block({rows.rows, missing}, places, runtime);
  }

  void accumulate(RowSet rows, std::span<const double> coefficients, std::span<double> out,
                  const Runtime& runtime) const override {
    if (!is_own(rows) || (reuse_ == Reuse::unlikely && !all_cached(rows.ids))) {
      return computed_columns(runtime).accumulate(rows, coefficients, out, runtime);
    }
    const std::vector<T> factors(coefficients.begin(), coefficients.end());
    for (const Part<T>& part : parts_) {
      const std::size_t batch = batch_size(part, runtime);
      for (std::size_t first = 0; first < rows.size(); first += batch) {
        const auto ids = rows.slice(first, first + batch).ids;
        add_rows(part, part.segment->fetch(ids, runtime), &factors[first], out, runtime);
      }
    }
  }

  void project(RowSet rows, const ColumnWeights<T>& weights, std::span<double> out,
               const Runtime& runtime) const override {
    computed_columns(runtime).project(rows, weights, out, runtime);
  }

 private:
  [[nodiscard]] bool is_own(RowSet rows) const { return rows.is_from(*source_.local_rows()); }

  [[nodiscard]] bool all_cached(std::span<const Index> rows) const {
    return std::all_of(parts_.begin(), parts_.end(), [rows](const Part<T>& part) {
      return std::ranges::count(part.segment->find(rows), nullptr) == 0;
    });
  }

  /// Rows in use cannot be evicted, so a batch may hold only a small share of the budget.
  [[nodiscard]] std::size_t batch_size(const Part<T>& part, const Runtime& runtime) const {
    const std::size_t row_bytes = part.segment->width() * sizeof(T);
    return round_up(1 + budget_ / (8 * runtime.threads() * row_bytes), rows_per_sum);
  }

  void add_rows(const Part<T>& part, const HeldRows<T>& held, const T* factors,
                std::span<double> out, const Runtime& runtime) const {
    const std::size_t share = round_up(1 + (std::size_t{1} << 18) / held.size(), 1024);
    runtime.for_ranges(part.in_segment.size(), share, [&](std::size_t begin, std::size_t end) {
      runtime.check_stop();
      const auto wanted = std::span(part.in_segment).subspan(begin, end - begin);
      const auto [lowest, highest] = std::minmax_element(wanted.begin(), wanted.end());
      const std::size_t offset = static_cast<std::size_t>(*lowest) / panel_width * panel_width;
      const std::size_t stretch = padded_width(static_cast<std::size_t>(*highest) + 1 - offset);
      // It is faster to sum a whole stretch than to pick its wanted columns, unless those are few.
      const bool picks = stretch > 8 * wanted.size();
      const std::size_t width = picks ? padded_width(wanted.size()) : stretch;
      const auto place = [&](std::size_t k) { return picks ? k : wanted[k] - offset; };
      std::vector<double> sums(width);
      std::vector<T> picked(picks ? rows_per_sum * width : 0);
      for (std::size_t k = 0; k < wanted.size(); ++k)
        sums[place(k)] = out[part.in_request[begin + k]];
      for (std::size_t first = 0; first < held.size(); first += rows_per_sum) {
        const std::size_t count = std::min(rows_per_sum, held.size() - first);
        std::array<const T*, rows_per_sum> starts{};
        for (std::size_t r = 0; r < count; ++r) {
          const T* row = held[first + r].get();
          starts[r] = picks ? &picked[r * width] : row + offset;
          if (picks) pick(row, wanted, &picked[r * width]);
        }
        tile_ops<T>().add_rows(starts.data(), factors + first, count, width, sums.data());
      }
      for (std::size_t k = 0; k < wanted.size(); ++k)
        out[part.in_request[begin + k]] = sums[place(k)];
    });
  }

  const GramColumns<T>& computed_columns(const Runtime& runtime) const {
    const std::lock_guard lock(mutex_);
    if (!computed_) computed_ = source_.columns<T>(ids_, reuse_, runtime);
    return *computed_;
  }

  const Gram& source_;
  std::vector<Index> ids_;
  std::vector<Part<T>> parts_;
  Reuse reuse_;
  std::size_t budget_;
  mutable std::mutex mutex_;
  mutable std::unique_ptr<GramColumns<T>> computed_;
};

class CachedGram final : public Gram {
 public:
  CachedGram(std::unique_ptr<Gram> source, const std::vector<std::vector<Index>>& groups,
             std::size_t budget, CacheUse use)
      : Gram(*source),
        source_(std::move(source)),
        keeps_all_(use == CacheUse::keeps_all),
        store_(budget),
        places_(size()) {
    // Small groups are joined, since every segment costs a pointer and a look-up for each row.
    const std::size_t least_size = std::max<std::size_t>(size() / 32, 768);
    std::vector<Index> ids;
    for (const std::vector<Index>& group : groups) {
      ids.insert(ids.end(), group.begin(), group.end());
      if (ids.size() < least_size && &group != &groups.back()) continue;
      is_one_group_.push_back(use == CacheUse::one_fit && ids.size() == group.size());
      add_segment(std::exchange(ids, {}));
    }
  }

  void bound_entries(RowSet some, const Rounding& rounding,
                     std::span<EntryBound> out) const override {
    source_->bound_entries(some, rounding, out);
  }

  void release_between(Index first, Index second) const override {
    const std::size_t shelf = shelf_between(places_[first].segment, places_[second].segment);
    if (shelf != RowStore::main_shelf) store_.clear(shelf);
  }

 private:
  struct Place {
    Index segment = -1;
    Index column = 0;
  };
  template <class T>
  using Segments = std::vector<std::shared_ptr<Segment<T>>>;

  /// The cache computes whole rows. If the columns came in shares, each share would repeat that.
  [[nodiscard]] bool takes_columns_whole(Reuse reuse) const override {
    return keeps_all_ || reuse == Reuse::likely;
  }

  /// Only one class pair uses the entries between two segments that are each a whole class.
  [[nodiscard]] std::size_t shelf_between(Index first, Index second) const {
    const auto [low, high] = std::minmax(first, second);
    if (low < 0 || low == high || !is_one_group_[low] || !is_one_group_[high])
      return RowStore::main_shelf;
    return static_cast<std::size_t>(high) * is_one_group_.size() + static_cast<std::size_t>(low);
  }

  void add_segment(const std::vector<Index>& ids) {
    const auto number = static_cast<Index>(std::get<0>(segments_).size());
    for (std::size_t k = 0; k < ids.size(); ++k) places_[ids[k]] = {number, static_cast<Index>(k)};
    const auto shelf_of = [this, number](Index row) {
      return shelf_between(places_[row].segment, number);
    };
    std::get<0>(segments_).push_back(
        std::make_shared<Segment<float>>(*source_, store_, ids, keeps_all_, shelf_of));
    std::get<1>(segments_).push_back(std::make_shared<Segment<double>>(*source_, store_, ids));
  }

  template <class T>
  [[nodiscard]] std::unique_ptr<GramColumns<T>> bind(std::span<const Index> ids, Reuse reuse,
                                                     const Runtime& runtime) const {
    if (keeps_all_) reuse = Reuse::likely;
    const Segments<T>& segments = std::get<Segments<T>>(segments_);
    std::vector<Part<T>> parts(segments.size());
    for (std::size_t k = 0; k < ids.size(); ++k) {
      const Place place = places_[ids[k]];
      if (place.segment < 0) return source_->columns<T>(ids, reuse, runtime);
      Part<T>& part = parts[place.segment];
      if (!part.segment) part.segment = segments[place.segment];
      part.in_segment.push_back(place.column);
      part.in_request.push_back(static_cast<Index>(k));
    }
    std::erase_if(parts, [](const Part<T>& part) { return !part.segment; });
    std::size_t width = 0;
    for (const Part<T>& part : parts) width += part.segment->width();
    const auto holds_enough_rows = [this](std::size_t columns) {
      return 8 * rows_per_sum * columns * sizeof(T) <= store_.budget();
    };
    // When memory is short, rows are cached against the columns in use and no others.
    if (!holds_enough_rows(width) ||
        (reuse == Reuse::likely && 2 * ids.size() < width && store_.has_evicted())) {
      if (reuse == Reuse::unlikely || !holds_enough_rows(ids.size())) {
        return source_->columns<T>(ids, reuse, runtime);
      }
      parts = {{std::make_shared<Segment<T>>(*source_, store_, std::vector(ids.begin(), ids.end())),
                all_indices(ids.size()), all_indices(ids.size())}};
    }
    return std::make_unique<CachedColumns<T>>(*source_, ids, std::move(parts), reuse,
                                              store_.budget());
  }

  [[nodiscard]] AnyColumns make_columns(Precision precision, std::span<const Index> ids,
                                        Reuse reuse, const Runtime& runtime) const override {
    if (precision == Precision::in_float) return bind<float>(ids, reuse, runtime);
    return bind<double>(ids, small_blocks_recur(ids.size()) ? Reuse::likely : reuse, runtime);
  }

  /// The proof of a small class pair needs only a few entries in double. But many such pairs need
  /// the same entries, so those are cached once they have cost a quarter of the matrix.
  [[nodiscard]] bool small_blocks_recur(std::size_t columns) const {
    if (columns > size() / 16 || columns >= 256) return false;
    const std::size_t side = columns + panel_width;
    return (small_block_entries_ += side * side) > size() * size() / 4;
  }

  std::unique_ptr<Gram> source_;
  bool keeps_all_;
  mutable RowStore store_;
  mutable std::atomic<std::size_t> small_block_entries_ = 0;
  std::vector<Place> places_;
  std::vector<bool> is_one_group_;  ///< For each segment, in a cache for one fit.
  std::tuple<Segments<float>, Segments<double>> segments_;
};

}  // namespace

std::unique_ptr<Gram> with_row_cache(std::unique_ptr<Gram> gram,
                                     const std::vector<std::vector<Index>>& groups,
                                     std::size_t budget, CacheUse use) {
  if (gram->traits().sums_are_cheap) return gram;
  return std::make_unique<CachedGram>(std::move(gram), groups, budget, use);
}

}  // namespace gramian

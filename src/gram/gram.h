#ifndef GRAMIAN_GRAM_GRAM_H
#define GRAMIAN_GRAM_GRAM_H

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "base/buffer.h"
#include "base/runtime.h"
#include "gram/column_weights.h"
#include "gramian/data.h"
#include "gramian/kernel.h"
#include "kernel/error_bound.h"

namespace gramian {

/// A block's rows are written in whole panels of this many columns.
constexpr std::size_t panel_width = 64;

/// accumulate() sums this many rows in the tile's precision before it adds them up in double.
constexpr std::size_t rows_per_sum = 48;

/// The CPU sums those rows in groups of this many, and then sums the groups. A term then meets a
/// third as many roundings as in one long chain.
constexpr std::size_t rows_per_group = 4;

constexpr std::size_t padded_width(std::size_t columns) { return round_up(columns, panel_width); }

/// The numbers of at most `count` rows, spread evenly over `size` rows.
inline std::vector<Index> evenly_spaced(std::size_t count, std::size_t size) {
  std::vector<Index> ids(std::min(count, size));
  for (std::size_t k = 0; k < ids.size(); ++k) ids[k] = static_cast<Index>(k * size / ids.size());
  return ids;
}

/// Some rows of a data set, without a copy.
struct RowSet {
  /// Null for the rows of a sharded Gram. Only that Gram can fetch their values.
  const Rows* rows = nullptr;
  std::span<const Index> ids;

  [[nodiscard]] std::size_t size() const { return ids.size(); }
  [[nodiscard]] bool is_from(const Rows& all) const { return &rows->storage() == &all.storage(); }
  /// The rows at the positions from `begin` to `end`, or to the last if that comes first.
  [[nodiscard]] RowSet slice(std::size_t begin, std::size_t end) const {
    return {rows, ids.subspan(begin, std::min(end, size()) - begin)};
  }
};

/// A virtual function cannot be a template. So one that makes columns is told the precision of the
/// entries as a value, and returns a FloatOrDouble of that precision.
enum class Precision { in_float, in_double };

template <class T>
constexpr Precision precision_of = sizeof(T) == 4 ? Precision::in_float : Precision::in_double;

template <template <class> class Of>
using FloatOrDouble = std::variant<std::unique_ptr<Of<float>>, std::unique_ptr<Of<double>>>;

/// Makes a Derived<float> or a Derived<double>.
template <template <class> class Base, template <class> class Derived, class... Arguments>
FloatOrDouble<Base> make_in(Precision precision, Arguments&... arguments) {
  if (precision == Precision::in_float) return std::make_unique<Derived<float>>(arguments...);
  return std::make_unique<Derived<double>>(arguments...);
}

/// Some columns of a Gram matrix, packed once to be used with many rows. T is the precision of the
/// entries.
///
/// On the CPU, an entry's value depends on its row and its column alone: not on the batch, the
/// thread count or a cache. That is what makes training reproducible. The exception is that block()
/// and accumulate() may take an entry as zero if it is far below the rounding error of the largest.
template <class T>
class GramColumns {
 public:
  virtual ~GramColumns() = default;

  /// Lets block() and accumulate() take all entries below `size` as zero. That has an effect only
  /// if the Gram skips far entries.
  virtual void neglect_below(double /*size*/) {}

  /// out[r][c] = K(rows[r], column c). Each out[r] has room for the padded width; the padding
  /// receives arbitrary numbers.
  virtual void block(RowSet rows, std::span<T* const> out, const Runtime& runtime) const = 0;

  /// block() into one row-major array, whose rows are `width` apart.
  void block_into(RowSet rows, T* out, std::size_t width, const Runtime& runtime) const {
    std::vector<T*> starts(rows.size());
    for (std::size_t r = 0; r < starts.size(); ++r) starts[r] = out + r * width;
    block(rows, starts, runtime);
  }

  /// out[c] += Σ_r coefficients[r] K(rows[r], column c), for an `out` of the padded width.
  virtual void accumulate(RowSet rows, std::span<const double> coefficients, std::span<double> out,
                          const Runtime& runtime) const = 0;

  /// out[r · outputs + o] = Σ_c K(rows[r], column c) weights(c, o).
  virtual void project(RowSet rows, const ColumnWeights<T>& weights, std::span<double> out,
                       const Runtime& runtime) const = 0;
};

using AnyColumns = FloatOrDouble<GramColumns>;

/// A cached entry costs about this many multiply-adds, for reading it and for the page fault that
/// made room for it. Cheaper entries are computed afresh.
constexpr double least_cost_to_cache = 100;

/// What a solver needs to know about a Gram matrix to choose its method.
struct GramTraits {
  double entry_cost = 0;        ///< In multiply-adds of a dense product.
  double column_size = 0;       ///< Values held for each packed column.
  double magnitude = 0;         ///< A bound on the entries.
  double error = 0;             ///< An estimate of an entry's rounding error, in machine epsilons.
  bool sums_are_cheap = false;  ///< Whether accumulate() costs one row however many it is given.
  bool fits_float = true;       ///< Whether float entries would be in range and fairly accurate.
  /// Whether each request is a round trip to a device, so that a few large ones beat many small.
  bool remote = false;
  /// Whether each request calls a user's function. Such a call has a high fixed cost too.
  bool calls_function = false;
  /// Whether the rows are in other processes. Every round of the solver then needs network trips.
  bool sharded = false;
  /// The most roundings, in the entries' precision, that a term meets in accumulate() and in
  /// project(). They include that of its coefficient, and the error of taking an entry as zero.
  double accumulate_roundings = unbounded;
  double project_roundings = unbounded;
  /// Whether an entry is rounded alike every time. A step and its reversal then leave no error of
  /// the entries behind.
  bool entries_repeat = false;
  /// Whether most rows are so far apart that their entries are taken as zero, without computing
  /// them.
  bool skips_far_entries = false;
  /// Whether K(x, z) is known to equal K(z, x). A user's function or matrix may differ slightly.
  bool is_symmetric = true;
  /// The rounding error to expect of an entry in double, in epsilons of sqrt(K(x, x) K(z, z)).
  double double_error = 1;

  /// Whether whole rows of the matrix can be kept in this process's memory, to be read again.
  [[nodiscard]] bool can_cache_rows() const { return !remote && !sharded; }
  /// Whether rows can be cached, and are faster to read than to compute. A solver should then touch
  /// few distinct rows.
  [[nodiscard]] bool repays_caching() const {
    return can_cache_rows() && entry_cost > least_cost_to_cache;
  }
  /// What an entry counts for against work on the calling thread. A device or shards compute many
  /// entries at once, so there an entry counts for no more than reading it from memory.
  [[nodiscard]] double counted_cost() const {
    return can_cache_rows() ? entry_cost : std::min(entry_cost, least_cost_to_cache);
  }
};

/// Whether the same rows will be asked for again against these columns, so that caching them pays.
enum class Reuse { likely, unlikely };

/// A kernel bound to rows on a device. All that a learner knows of the data comes through here.
class Gram {
 public:
  virtual ~Gram() = default;

  /// The number of its rows.
  [[nodiscard]] std::size_t size() const { return size_; }
  /// Null if the rows are held by shards in other processes.
  [[nodiscard]] const Rows* local_rows() const { return rows_.get(); }
  /// Names some of this Gram's rows to its columns, wherever those rows are held.
  [[nodiscard]] RowSet own_rows(std::span<const Index> ids) const { return {rows_.get(), ids}; }
  [[nodiscard]] const GramTraits& traits() const { return traits_; }
  /// K(x, x) for each row. Empty unless the rows are for training.
  [[nodiscard]] std::span<const double> diagonal() const { return per_row_->diagonal; }
  /// A sort key for each row. Equal rows have the same key, and sorting by it may put near rows
  /// side by side. Empty unless the rows are for training.
  [[nodiscard]] std::span<const Index> ranks() const { return per_row_->ranks; }

  /// Bounds the entries between each of `rows` and this Gram's own rows, when they are computed
  /// with that rounding. `rows` may be of any data set. The bounds hold whichever of the two rows
  /// is the column.
  virtual void bound_entries(RowSet rows, const Rounding& rounding,
                             std::span<EntryBound> out) const = 0;

  /// Tells a cache that the entries between the classes of these two rows are not in use, and will
  /// not be needed again.
  virtual void release_between(Index /*first*/, Index /*second*/) const {}

  /// Whether the whole matrix takes less time, even in double, than waking a second thread.
  [[nodiscard]] bool is_tiny() const {
    return static_cast<double>(size_ * size_) * traits_.counted_cost() < 2e6;
  }

  /// The result must not outlive this Gram.
  template <class T>
  [[nodiscard]] std::unique_ptr<GramColumns<T>> columns(std::span<const Index> ids, Reuse reuse,
                                                        const Runtime& runtime) const {
    return std::get<std::unique_ptr<GramColumns<T>>>(
        make_columns(precision_of<T>, ids, reuse, runtime));
  }

  /// accumulate() for columns that are needed just once, and so are packed a few at a time. Here
  /// `out` has no padding. `negligible` is for GramColumns::neglect_below().
  template <class T>
  void accumulate(std::span<const Index> row_ids, std::span<const double> coefficients,
                  std::span<const Index> column_ids, std::span<double> out, Reuse reuse,
                  const Runtime& runtime, double negligible = 0) const {
    if (row_ids.empty()) return;
    const std::size_t share =
        takes_columns_whole(reuse) ? column_ids.size() : columns_at_once(row_ids.size(), sizeof(T));
    const auto add_share = [&](std::size_t begin, std::size_t end) {
      std::vector<double> sums(padded_width(end - begin));
      const auto packed = columns<T>(column_ids.subspan(begin, end - begin), reuse, runtime);
      packed->neglect_below(negligible);
      packed->accumulate(own_rows(row_ids), coefficients, sums, runtime);
      for (std::size_t c = begin; c < end; ++c) out[c] += sums[c - begin];
    };
    if (share <= narrowest_share) return runtime.for_ranges(column_ids.size(), share, add_share);
    // A wide share keeps all threads busy by itself, so only one is held at a time.
    for (std::size_t begin = 0; begin < column_ids.size(); begin += share) {
      add_share(begin, std::min(column_ids.size(), begin + share));
    }
  }

 protected:
  explicit Gram(const Rows& rows) : size_(rows.size()), rows_(std::make_shared<Rows>(rows)) {}
  /// For rows that are held elsewhere.
  explicit Gram(std::size_t size) : size_(size) {}
  /// For a Gram that wraps another. It shares that one's rows, traits, diagonal and ranks.
  Gram(const Gram&) = default;

  static constexpr std::size_t narrowest_share = 2048;

  /// The rows are packed again for each share of the columns, so many rows take wide shares. Few
  /// rows take shares that stay in the cache.
  [[nodiscard]] std::size_t columns_at_once(std::size_t rows, std::size_t value_bytes) const {
    // Where most tiles are skipped, packing the rows is a larger part of the work.
    const double most_bytes = traits_.skips_far_entries ? 24e6 : 4e6;
    const auto most =
        static_cast<std::size_t>(most_bytes / (traits_.column_size + 8)) / value_bytes;
    return padded_width(std::max(narrowest_share, std::min(rows, most)));
  }

  /// Whether accumulate() must ask for all its columns at once.
  [[nodiscard]] virtual bool takes_columns_whole(Reuse /*reuse*/) const { return false; }

  [[nodiscard]] virtual AnyColumns make_columns(Precision precision, std::span<const Index> ids,
                                                Reuse reuse, const Runtime& runtime) const = 0;

  struct PerRow {
    std::vector<double> diagonal;
    std::vector<Index> ranks;
  };

  std::size_t size_;
  std::shared_ptr<const Rows> rows_;
  GramTraits traits_;
  std::shared_ptr<PerRow> per_row_ = std::make_shared<PerRow>();
};

}  // namespace gramian

#endif

#include "learn/svm/small_classes.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <span>

#include "data/arrays.h"
#include "gram/block_gram.h"
#include "learn/training_set.h"

namespace gramian {
namespace {

/// The solver asks for too small a share of the entries of larger classes.
constexpr std::size_t largest_small_class = 128;
/// Fewer classes have too few pairs to share the packing among.
constexpr std::size_t fewest_small_classes = 8;
/// Columns are packed up to this many at a time, which is the width of the widest tile.
constexpr std::size_t columns_at_once = 1024;
/// Rows are set against them up to this many at a time.
constexpr std::size_t rows_at_once = 2 * rows_per_sum;

/// Some classes, with their rows one class after the other.
struct ClassBatch {
  struct Member {
    std::size_t number;  ///< Among all classes.
    std::size_t first;   ///< The place of its first row in `rows`.
    std::size_t size;
  };
  std::vector<Member> members;
  std::vector<Index> rows;
};

/// Cuts `classes` into batches of at most `most_rows` rows, or of a single class.
std::vector<ClassBatch> class_batches(std::span<const std::size_t> classes,
                                      const std::vector<std::vector<Index>>& groups,
                                      std::size_t most_rows) {
  std::vector<ClassBatch> batches;
  for (const std::size_t number : classes) {
    const std::vector<Index>& group = groups[number];
    if (batches.empty() || batches.back().rows.size() + group.size() > most_rows) {
      batches.emplace_back();
    }
    batches.back().members.push_back({number, batches.back().rows.size(), group.size()});
    append(group, batches.back().rows);
  }
  return batches;
}

/// A rectangle within an array of entries. Swapping the two steps transposes it.
struct EntryView {
  const double* corner;
  std::size_t row_step;
  std::size_t column_step;

  [[nodiscard]] EntryView transposed() const { return {corner, column_step, row_step}; }

  void copy(std::size_t rows, std::size_t columns, double* out, std::size_t out_width) const {
    for (std::size_t r = 0; r < rows; ++r) {
      for (std::size_t c = 0; c < columns; ++c) {
        out[r * out_width + c] = corner[r * row_step + c * column_step];
      }
    }
  }
};

/// The entries between the rows of one batch and the columns of another.
class BatchEntries {
 public:
  BatchEntries(RowSet rows, const GramColumns<double>& columns, std::size_t column_count,
               const Runtime& runtime)
      : width_(padded_width(column_count)), values_(rows.size() * width_) {
    columns.block_into(rows, values_.data(), width_, runtime);
  }

  [[nodiscard]] EntryView between(ClassBatch::Member rows, ClassBatch::Member columns) const {
    return {values_.data() + rows.first * width_ + columns.first, width_, 1};
  }

 private:
  std::size_t width_;
  Buffer<double> values_;
};

class SmallPairSweep {
 public:
  SmallPairSweep(const std::vector<std::vector<Index>>& groups, const Gram& gram,
                 const SmallClasses::PairVisitor& visit, const Runtime& runtime)
      : groups_(groups),
        gram_(gram),
        visit_(visit),
        runtime_(runtime),
        // A batch's entries take about as much memory as a problem of this many variables.
        jobs_at_once_(parallel_problems(columns_at_once * 3 / 4, gram, runtime)),
        within_class_(groups.size()),
        bounds_(gram.size()) {}

  void run(std::span<const std::size_t> classes) {
    const std::vector<ClassBatch> all = class_batches(classes, groups_, panel_width);
    runtime_.for_each_job(all.size(), jobs_at_once_, [&](std::size_t job) { prepare(all[job]); });
    for (const ClassBatch& firsts : class_batches(classes, groups_, columns_at_once)) {
      const auto columns = columns_of(firsts);
      const std::vector<ClassBatch> seconds =
          class_batches(classes.subspan(1), groups_, rows_at_once);
      runtime_.for_each_job(seconds.size(), jobs_at_once_,
                            [&](std::size_t job) { visit_pairs(firsts, *columns, seconds[job]); });
      classes = classes.subspan(firsts.members.size());
    }
  }

 private:
  [[nodiscard]] std::unique_ptr<GramColumns<double>> columns_of(const ClassBatch& batch) const {
    return gram_.columns<double>(batch.rows, Reuse::unlikely, runtime_);
  }

  [[nodiscard]] BatchEntries entries_of(const ClassBatch& rows, const ClassBatch& columns) const {
    return {gram_.own_rows(rows.rows), *columns_of(columns), columns.rows.size(), runtime_};
  }

  /// Finds what all the pairs of a class share: the entries among its own rows, and their bounds.
  void prepare(const ClassBatch& batch) {
    const BatchEntries entries = entries_of(batch, batch);
    for (const ClassBatch::Member member : batch.members) {
      std::vector<double>& own = within_class_[member.number];
      own.resize(member.size * member.size);
      entries.between(member, member).copy(member.size, member.size, own.data(), member.size);
    }
    std::vector<EntryBound> bounds(batch.rows.size());
    gram_.bound_entries(gram_.own_rows(batch.rows), rounding_of<double>, bounds);
    for (std::size_t r = 0; r < bounds.size(); ++r) bounds_[batch.rows[r]] = bounds[r];
  }

  void visit_pairs(const ClassBatch& firsts, const GramColumns<double>& first_columns,
                   const ClassBatch& seconds) const {
    const BatchEntries below(gram_.own_rows(seconds.rows), first_columns, firsts.rows.size(),
                             runtime_);
    std::optional<BatchEntries> above;
    if (!gram_.traits().is_symmetric) above = entries_of(firsts, seconds);
    StoredBlock<double> block(gram_);
    const std::unique_ptr<Gram> pair_gram = with_double_block(gram_, block, bounds_);
    std::vector<Index> rows;
    for (const ClassBatch::Member second : seconds.members) {
      for (const ClassBatch::Member first : firsts.members) {
        if (first.number >= second.number) break;
        rows = groups_[first.number];
        append(groups_[second.number], rows);
        block.reset(rows);
        const EntryView lower = below.between(second, first);
        fill(block, first, second, above ? above->between(first, second) : lower.transposed(),
             lower);
        visit_(pair_number({first.number, second.number}, groups_.size()), *pair_gram);
      }
    }
  }

  void fill(const StoredBlock<double>& block, ClassBatch::Member first, ClassBatch::Member second,
            EntryView upper, EntryView lower) const {
    const auto within = [this](ClassBatch::Member member) {
      return EntryView{within_class_[member.number].data(), member.size, 1};
    };
    const std::size_t width = block.width();
    double* top = block.entries();
    double* bottom = top + first.size * width;
    std::fill(top, bottom + second.size * width, 0.0);
    within(first).copy(first.size, first.size, top, width);
    upper.copy(first.size, second.size, top + first.size, width);
    lower.copy(second.size, first.size, bottom, width);
    within(second).copy(second.size, second.size, bottom + first.size, width);
  }

  const std::vector<std::vector<Index>>& groups_;
  const Gram& gram_;
  const SmallClasses::PairVisitor& visit_;
  const Runtime& runtime_;
  std::size_t jobs_at_once_;
  std::vector<std::vector<double>> within_class_;
  std::vector<EntryBound> bounds_;  ///< By row number.
};

}  // namespace

SmallClasses::SmallClasses(const std::vector<std::vector<Index>>& groups, const Gram& gram)
    : groups_(groups), gram_(gram) {
  for (std::size_t number = 0; number < groups.size(); ++number) {
    if (groups[number].size() <= largest_small_class) classes_.push_back(number);
  }
  if (classes_.size() < fewest_small_classes || !gram.traits().can_cache_rows()) classes_.clear();
}

bool SmallClasses::has(ClassPair pair) const {
  return !classes_.empty() &&
         std::max(groups_[pair.first].size(), groups_[pair.second].size()) <= largest_small_class;
}

void SmallClasses::for_each_pair(const PairVisitor& visit, const Runtime& runtime) const {
  if (!classes_.empty()) SmallPairSweep(groups_, gram_, visit, runtime).run(classes_);
}

}  // namespace gramian

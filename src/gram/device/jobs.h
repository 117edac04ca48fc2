// The work that an accelerator is given. Every pointer is into its memory.
//
// Most jobs are size() independent calls of operator(), and so are the same code on any device.
#ifndef GRAMIAN_GRAM_DEVICE_JOBS_H
#define GRAMIAN_GRAM_DEVICE_JOBS_H

#include <cstddef>
#include <cstdint>
#include <variant>

#include "gram/device/entry_math.h"

namespace gramian::device {

/// A row's common features are padded with zeros to a multiple of this.
constexpr unsigned depth_step = 4;

/// The most rows or columns of a job. A CUDA grid is at most 65,535 parts high.
constexpr std::size_t longest_job_side = std::size_t{1} << 21;

/// A data set as one measure sees it: the common features dense, and the rare ones sparse.
template <class T>
struct RowsView {
  const T* dense = nullptr;
  unsigned depth = 0;
  const T* terms = nullptr;  ///< What each row adds to its measure with any other row.
  const std::int64_t* offsets = nullptr;
  const std::uint32_t* slots = nullptr;  ///< Rising within a row.
  const T* values = nullptr;
  const T* weights = nullptr;  ///< For each rare slot, if its values are not scaled already.
};

/// The rows or the columns of a tile.
template <class T>
struct Side {
  RowsView<T> data;
  const std::int32_t* ids = nullptr;  ///< Null for the data set's first rows.
  unsigned count = 0;

  [[nodiscard]] GRAMIAN_SHARED std::size_t id(unsigned k) const {
    return ids == nullptr ? k : static_cast<std::size_t>(ids[k]);
  }
  [[nodiscard]] GRAMIAN_SHARED const T* dense(unsigned k) const {
    return data.dense + id(k) * data.depth;
  }
  [[nodiscard]] GRAMIAN_SHARED T term(unsigned k) const { return data.terms[id(k)]; }
  [[nodiscard]] GRAMIAN_SHARED std::int64_t begin(unsigned k) const { return data.offsets[id(k)]; }
  [[nodiscard]] GRAMIAN_SHARED std::int64_t end(unsigned k) const {
    return data.offsets[id(k) + 1];
  }
};

/// Where entries go: into a row-major tile or, given coefficients, into weighted sums. Each part of
/// `rows_per_part` rows has its own row of `partial_sums`, so no sum depends on the timing.
template <class T>
struct Sink {
  T* tile = nullptr;
  const T* coefficients = nullptr;
  double* partial_sums = nullptr;
  unsigned rows_per_part = 32;
};

/// Factor · Σ term over the common features. With `finishes`, the rows' own terms are added and
/// `step` is applied, so that a lone leaf never leaves the registers. Each device writes its own.
template <class T>
struct PairJob {
  static constexpr unsigned tile_rows = 64;  ///< A part is a multiple of this.
  static constexpr unsigned tile_columns = 128;

  Term term;
  T factor;
  Side<T> rows;
  Side<T> columns;
  bool finishes;
  EntryStep<T> step;
  Sink<T> sink;
};

/// tile = factor · rows · columnsᵀ, all row-major: a job for the device's BLAS.
template <class T>
struct ProductJob {
  T factor;
  const T* rows;
  unsigned row_count;
  const T* columns;
  unsigned column_count;
  unsigned depth;
  T* tile;
};

/// Copies the common features of some rows next to each other.
template <class T>
struct GatherJob {
  struct alignas(depth_step * sizeof(T)) Piece {
    T values[depth_step];
  };

  Side<T> side;
  T* out;

  [[nodiscard]] std::size_t size() const {
    return std::size_t{side.count} * side.data.depth / depth_step;
  }
  GRAMIAN_SHARED void operator()(unsigned i) const {
    const unsigned pieces = side.data.depth / depth_step;
    reinterpret_cast<Piece*>(out)[i] =
        reinterpret_cast<const Piece*>(side.dense(i / pieces))[i % pieces];
  }
};

/// The rare features of a few rows, laid out by slot with their zeros.
template <class T>
struct SpreadRows {
  unsigned first;
  unsigned count;
  T* values;

  [[nodiscard]] GRAMIAN_SHARED T& at(std::uint32_t slot, unsigned row) const {
    return values[std::size_t{slot} * count + row];
  }
};

/// Writes rows into a SpreadRows of zeros, or sets their values back to zero.
template <class T>
struct SpreadJob {
  static constexpr unsigned lanes = 32;

  Side<T> rows;
  SpreadRows<T> spread;
  bool erases;

  [[nodiscard]] std::size_t size() const { return std::size_t{spread.count} * lanes; }
  GRAMIAN_SHARED void operator()(unsigned i) const {
    const unsigned row = spread.first + i / lanes;
    for (std::int64_t k = rows.begin(row) + i % lanes, end = rows.end(row); k < end; k += lanes) {
      spread.at(rows.data.slots[k], i / lanes) = erases ? 0 : rows.data.values[k];
    }
  }
};

/// Adds the rare features that spread rows share with each column.
template <class T>
struct RareJob {
  Term term;
  T factor;
  SpreadRows<T> spread;
  Side<T> columns;
  T* tile;

  [[nodiscard]] std::size_t size() const { return std::size_t{spread.count} * columns.count; }
  GRAMIAN_SHARED void operator()(unsigned i) const {
    const unsigned row = i % spread.count;
    const unsigned column = i / spread.count;
    T sum = 0;
    for (std::int64_t k = columns.begin(column), end = columns.end(column); k < end; ++k) {
      sum += shared_term(term, spread.at(columns.data.slots[k], row), columns.data.values[k]);
    }
    tile[std::size_t{spread.first + row} * columns.count + column] += factor * sum;
  }
};

/// Adds the distance over the rare features, with no norms that could cancel.
template <class T>
struct RareDifferenceJob {
  Term term;
  Side<T> rows;
  Side<T> columns;
  T* tile;

  [[nodiscard]] std::size_t size() const { return std::size_t{rows.count} * columns.count; }
  GRAMIAN_SHARED void operator()(unsigned i) const {
    constexpr std::uint32_t past_all = 0xffffffff;
    std::int64_t r = rows.begin(i / columns.count);
    std::int64_t c = columns.begin(i % columns.count);
    const std::int64_t row_end = rows.end(i / columns.count);
    const std::int64_t column_end = columns.end(i % columns.count);
    T sum = 0;
    while (r < row_end || c < column_end) {
      const std::uint32_t row_slot = r < row_end ? rows.data.slots[r] : past_all;
      const std::uint32_t column_slot = c < column_end ? columns.data.slots[c] : past_all;
      const T x = row_slot <= column_slot ? rows.data.values[r++] : 0;
      const T z = column_slot <= row_slot ? columns.data.values[c++] : 0;
      const std::uint32_t slot = row_slot < column_slot ? row_slot : column_slot;
      sum = rows.data.weights == nullptr
                ? add_term(term, sum, x, z)
                : sum + rows.data.weights[slot] * add_term(term, T{0}, x, z);
    }
    tile[i] += sum;
  }
};

/// A measure on one tile, still without its rows' own terms.
template <class T>
struct MeasureTile {
  Side<T> rows;
  Side<T> columns;
  const T* values;  ///< Null if the measure is only the rows' own terms.
  bool multiplies;  ///< Whether the two terms are multiplied, not added.

  [[nodiscard]] GRAMIAN_SHARED T at(unsigned r, unsigned c) const {
    if (multiplies) return rows.term(r) * columns.term(c);
    const T terms = rows.term(r) + columns.term(c);
    return values == nullptr ? terms : terms + values[std::size_t{r} * columns.count + c];
  }
};

/// A kernel of one measure and one step.
template <class T>
struct LoneLeaf {
  MeasureTile<T> measure;
  EntryStep<T> step;

  [[nodiscard]] GRAMIAN_SHARED T at(unsigned r, unsigned c) const { return step(measure.at(r, c)); }
};

/// The most registers that a program may have besides its measures.
constexpr unsigned max_temporaries = 32;

/// Any tile program that does not overwrite a measure.
template <class T>
struct Composition {
  const MeasureTile<T>* measures;
  unsigned measure_count;
  const EntryStep<T>* steps;
  unsigned step_count;
  unsigned result;

  [[nodiscard]] GRAMIAN_SHARED T at(unsigned r, unsigned c) const {
    T temporaries[max_temporaries];
    for (unsigned s = 0; s < step_count; ++s) {
      const EntryStep<T> step = steps[s];
      temporaries[step.out - measure_count] =
          step(step.reads_x() ? read(step.x, temporaries, r, c) : 0,
               step.reads_y() ? read(step.y, temporaries, r, c) : 0);
    }
    return read(result, temporaries, r, c);
  }

  GRAMIAN_SHARED T read(unsigned number, T* temporaries, unsigned r, unsigned c) const {
    return number < measure_count ? measures[number].at(r, c) : temporaries[number - measure_count];
  }
};

/// Turns measures into kernel values, and hands those to the sink.
template <class T, template <class> class Entries>
struct FinishJob {
  Entries<T> entries;
  unsigned rows;
  unsigned columns;
  Sink<T> sink;

  [[nodiscard]] std::size_t size() const {
    return std::size_t{(rows + sink.rows_per_part - 1) / sink.rows_per_part} * columns;
  }
  GRAMIAN_SHARED void operator()(unsigned i) const {
    const unsigned c = i % columns;
    const unsigned first = i / columns * sink.rows_per_part;
    const unsigned end = first + sink.rows_per_part < rows ? first + sink.rows_per_part : rows;
    if (sink.coefficients == nullptr) {
      for (unsigned r = first; r < end; ++r)
        sink.tile[std::size_t{r} * columns + c] = entries.at(r, c);
      return;
    }
    T sum = 0;
    for (unsigned r = first; r < end; ++r) sum += sink.coefficients[r] * entries.at(r, c);
    sink.partial_sums[i] = sum;
  }
};

struct AddPartsJob {
  const double* partial_sums;
  unsigned parts;
  unsigned columns;
  double* sums;

  [[nodiscard]] std::size_t size() const { return columns; }
  GRAMIAN_SHARED void operator()(unsigned c) const {
    double sum = sums[c];
    for (unsigned p = 0; p < parts; ++p) sum += partial_sums[std::size_t{p} * columns + c];
    sums[c] = sum;
  }
};

/// Weights on adjacent columns.
struct WeightRun {
  unsigned column;
  unsigned size;
  std::size_t offset;
};

/// Adds each output's weighted sum of some columns. The tile is transposed, so that neighbouring
/// calls read neighbouring entries.
template <class T>
struct ProjectJob {
  const T* tile;
  unsigned rows;
  unsigned first_column;
  unsigned end_column;
  unsigned outputs;
  const unsigned* first_runs;  ///< For each output, and one past the last.
  const WeightRun* runs;
  const T* weights;
  double* out;

  [[nodiscard]] std::size_t size() const { return std::size_t{rows} * outputs; }
  GRAMIAN_SHARED void operator()(unsigned i) const {
    const unsigned row = i % rows;
    const unsigned output = i / rows;
    double total = 0;
    for (unsigned k = first_runs[output]; k < first_runs[output + 1]; ++k) {
      const WeightRun run = runs[k];
      const unsigned end = run.column + run.size < end_column ? run.column + run.size : end_column;
      T sum = 0;
      for (unsigned c = run.column > first_column ? run.column : first_column; c < end; ++c) {
        sum +=
            weights[run.offset + c - run.column] * tile[std::size_t{c - first_column} * rows + row];
      }
      total += sum;
    }
    out[std::size_t{row} * outputs + output] += total;
  }
};

template <class... T>
using JobOf =
    std::variant<AddPartsJob, PairJob<T>..., ProductJob<T>..., GatherJob<T>..., SpreadJob<T>...,
                 RareJob<T>..., RareDifferenceJob<T>..., FinishJob<T, LoneLeaf>...,
                 FinishJob<T, Composition>..., ProjectJob<T>...>;
using Job = JobOf<float, double>;

}  // namespace gramian::device

#endif

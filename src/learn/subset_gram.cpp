#include "learn/subset_gram.h"

#include <utility>

#include "data/arrays.h"

namespace gramian {
namespace {

template <class T>
class SubsetColumns final : public GramColumns<T> {
 public:
  SubsetColumns(const Gram& source, const std::vector<Index>& ids, std::span<const Index> columns,
                Reuse reuse, const Runtime& runtime)
      : source_(source),
        ids_(ids),
        column_ids_(gather(ids, columns)),
        columns_(source.columns<T>(column_ids_, reuse, runtime)) {}

  void block(RowSet rows, std::span<T* const> out, const Runtime& runtime) const override {
    columns_->block(source_.own_rows(gather(ids_, rows.ids)), out, runtime);
  }

  void accumulate(RowSet rows, std::span<const double> coefficients, std::span<double> out,
                  const Runtime& runtime) const override {
    columns_->accumulate(source_.own_rows(gather(ids_, rows.ids)), coefficients, out, runtime);
  }

  void project(RowSet rows, const ColumnWeights<T>& weights, std::span<double> out,
               const Runtime& runtime) const override {
    columns_->project(source_.own_rows(gather(ids_, rows.ids)), weights, out, runtime);
  }

 private:
  const Gram& source_;
  const std::vector<Index>& ids_;
  std::vector<Index> column_ids_;
  std::unique_ptr<GramColumns<T>> columns_;
};

class SubsetGram final : public Gram {
 public:
  SubsetGram(const Gram& source, std::vector<Index> ids)
      : Gram(ids.size()), source_(source), ids_(std::move(ids)) {
    traits_ = source.traits();
    for (const Index id : ids_) {
      per_row_->diagonal.push_back(source.diagonal()[id]);
      per_row_->ranks.push_back(source.ranks()[id]);
    }
  }

  void bound_entries(RowSet rows, const Rounding& rounding,
                     std::span<EntryBound> out) const override {
    source_.bound_entries(source_.own_rows(gather(ids_, rows.ids)), rounding, out);
  }

 private:
  [[nodiscard]] AnyColumns make_columns(Precision precision, std::span<const Index> ids,
                                        Reuse reuse, const Runtime& runtime) const override {
    return make_in<GramColumns, SubsetColumns>(precision, source_, ids_, ids, reuse, runtime);
  }

  const Gram& source_;
  std::vector<Index> ids_;
};

}  // namespace

std::unique_ptr<Gram> subset_gram(const Gram& source, std::vector<Index> ids) {
  return std::make_unique<SubsetGram>(source, std::move(ids));
}

Matrix expansion_values(const Gram& gram, std::span<const Index> centres,
                        const RowMajorMatrix& coefficients, std::span<const double> offsets,
                        std::span<const Index> rows, const Runtime& runtime) {
  Matrix values = zeros(rows.size(), offsets.size());
  if (rows.empty()) return values;
  ColumnWeights<double> weights(centres.size(), offsets.size());
  for (std::size_t f = 0; f < offsets.size(); ++f) {
    const Eigen::VectorXd column = coefficients.col(f);
    weights.add_run(f, 0, std::span(column.data(), centres.size()));
  }
  gram.columns<double>(centres, Reuse::unlikely, runtime)
      ->project(gram.own_rows(rows), weights, values.values, runtime);
  for (std::size_t k = 0; k < values.values.size(); ++k)
    values.values[k] += offsets[k % offsets.size()];
  return values;
}

}  // namespace gramian

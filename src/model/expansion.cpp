#include "gramian/expansion.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <mutex>
#include <utility>

#include "data/row_storage.h"
#include "gram/make_gram.h"
#include "gramian/error.h"
#include "kernel/binding.h"

namespace gramian {
namespace {

bool is_finite(double value) { return std::isfinite(value); }

/// How many columns the rows of a precomputed kernel must have.
std::size_t columns_read(const Rows& centres) {
  if (centres.columns() != 1) throw InputError("precomputed centres must hold one value each");
  double last = 0;
  for (std::size_t c = 0; c < centres.size(); ++c) {
    const double column = centres.storage().at(c, 0);
    if (column < 0 || column > std::numeric_limits<Index>::max() || column != std::floor(column)) {
      throw InputError(fmt::format("a precomputed kernel has no column {}", column));
    }
    last = std::max(last, column);
  }
  return static_cast<std::size_t>(last) + 1;
}

struct PackedCentres {
  PackedCentres(const Expansion& expansion, const Runtime& runtime)
      : gram(make_gram(expansion.kernel(), expansion.centres(), RowRole::support_vectors, runtime)),
        columns(gram->columns<double>(all_indices(gram->rows().size()), Reuse::unlikely, runtime)),
        weights(gram->rows().size(), expansion.offsets().size()) {
    std::vector<double> run(gram->rows().size());
    for (std::size_t output = 0; output < weights.outputs(); ++output) {
      for (std::size_t c = 0; c < run.size(); ++c) run[c] = expansion.coefficients()(c, output);
      weights.add_run(output, 0, run);
    }
  }

  std::unique_ptr<Gram> gram;
  std::unique_ptr<GramColumns<double>> columns;
  ColumnWeights<double> weights;
};

}  // namespace

struct Expansion::State {
  Kernel kernel = Kernel::rbf();
  Rows centres;
  Matrix coefficients;
  std::vector<double> offsets;
  std::size_t precomputed_columns = 0;
  std::mutex mutex;
  std::map<Device, std::unique_ptr<PackedCentres>> packed;  ///< Made on first use.

  const PackedCentres& packed_for(const Expansion& expansion, const Runtime& runtime) {
    const std::lock_guard lock(mutex);
    auto& here = packed[runtime.context().device];
    if (!here) here = std::make_unique<PackedCentres>(expansion, runtime);
    return *here;
  }

  void check_rows(const Rows& rows) const {
    if (rows.columns() < precomputed_columns) {
      throw InputError(
          fmt::format("the rows hold {} precomputed kernel values, but the model needs {}",
                      rows.columns(), precomputed_columns));
    }
    if (is_precomputed(kernel)) return;
    check_domain(kernel, rows, centres);
    if (rows.is_sparse() || centres.is_sparse() || rows.columns() == centres.columns()) return;
    throw InputError(fmt::format("the rows have {} columns, but the model was trained on {}",
                                 rows.columns(), centres.columns()));
  }
};

Expansion::Expansion(Kernel kernel, Rows centres, Matrix coefficients, std::vector<double> offsets)
    : state_(std::make_shared<State>()) {
  if (centres.size() == 0) throw InputError("an expansion needs at least one centre");
  if (coefficients.rows != centres.size() || coefficients.columns != offsets.size() ||
      coefficients.values.size() != centres.size() * offsets.size()) {
    throw InputError(fmt::format("the coefficients do not fit {} centres and {} functions",
                                 centres.size(), offsets.size()));
  }
  if (!std::all_of(coefficients.values.begin(), coefficients.values.end(), is_finite) ||
      !std::all_of(offsets.begin(), offsets.end(), is_finite)) {
    throw InputError("overflow: the model's coefficients are not all finite");
  }
  if (is_precomputed(kernel)) state_->precomputed_columns = columns_read(centres);
  state_->kernel = std::move(kernel);
  state_->centres = std::move(centres);
  state_->coefficients = std::move(coefficients);
  state_->offsets = std::move(offsets);
}

const Kernel& Expansion::kernel() const { return state_->kernel; }
const Rows& Expansion::centres() const { return state_->centres; }
const Matrix& Expansion::coefficients() const { return state_->coefficients; }
const std::vector<double>& Expansion::offsets() const { return state_->offsets; }

Matrix Expansion::operator()(const Rows& rows, const Context& context) const {
  const std::size_t outputs = offsets().size();
  Matrix values = {rows.size(), outputs, std::vector<double>(rows.size() * outputs)};
  if (values.values.empty()) return values;
  state_->check_rows(rows);
  const Runtime runtime(context);
  const PackedCentres& packed = state_->packed_for(*this, runtime);
  const std::vector<Index> ids = all_indices(rows.size());
  packed.columns->project({&rows, ids}, packed.weights, values.values, runtime);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t output = 0; output < outputs; ++output) {
      values(row, output) += offsets()[output];
      if (is_finite(values(row, output))) continue;
      throw InputError(fmt::format(
          "overflow: the kernel's values for row {} do not fit a double; is it scaled as the "
          "training data was?",
          row));
    }
  }
  return values;
}

}  // namespace gramian

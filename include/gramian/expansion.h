#ifndef GRAMIAN_EXPANSION_H
#define GRAMIAN_EXPANSION_H

#include <memory>
#include <vector>

#include "gramian/approximation.h"
#include "gramian/context.h"
#include "gramian/data.h"
#include "gramian/kernel.h"

namespace gramian {

class Evaluator;
struct KernelSums;

/// The functions f_o(x) = Σ_c coefficients(c, o) K(centre c, x) + offsets[o]. Every machine learns
/// such an expansion. It is immutable, cheap to copy, and safe to use from several threads.
///
/// A model of cells has such functions for each cell, and a row takes those of its own cell. Its
/// centres are those of all the cells, and its offsets are added to each cell's own.
class Expansion {
 public:
  /// With a precomputed kernel each centre holds one value: the column to read. Throws InputError
  /// unless there is a centre, and the parts are finite and agree in size.
  Expansion(Kernel kernel, Rows centres, Matrix coefficients, std::vector<double> offsets);

  [[nodiscard]] const Kernel& kernel() const;
  [[nodiscard]] const Rows& centres() const;
  /// Throws InputError for a model of cells, which has no one matrix.
  [[nodiscard]] const Matrix& coefficients() const;
  [[nodiscard]] const std::vector<double>& offsets() const;
  /// How it was trained: `none`, `cells` or `low_rank`.
  [[nodiscard]] ApproximateMethod approximation() const;

  /// A column for each function, in double precision. Takes the rows that Model::evaluate takes.
  [[nodiscard]] Matrix operator()(const Rows& rows, const Context& context = {}) const;

  /// For the library's own use. `owner` keeps the coefficients of `sums` alive.
  Expansion(KernelSums sums, std::shared_ptr<const void> owner);
  [[nodiscard]] const Evaluator& evaluator() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace gramian

#endif

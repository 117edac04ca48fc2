#ifndef GRAMIAN_EXPANSION_H
#define GRAMIAN_EXPANSION_H

#include <memory>
#include <vector>

#include "gramian/context.h"
#include "gramian/data.h"
#include "gramian/kernel.h"

namespace gramian {

/// The functions f_o(x) = Σ_c coefficients(c, o) K(centre c, x) + offsets[o], which are what ridge
/// regression, PCA and the perceptron learn. Immutable, cheap to copy, and safe to use from several
/// threads.
class Expansion {
 public:
  /// With a precomputed kernel each centre holds one value: the column to read. Throws InputError
  /// unless there is a centre, and the parts are finite and agree in size.
  Expansion(Kernel kernel, Rows centres, Matrix coefficients, std::vector<double> offsets);

  [[nodiscard]] const Kernel& kernel() const;
  [[nodiscard]] const Rows& centres() const;
  [[nodiscard]] const Matrix& coefficients() const;
  [[nodiscard]] const std::vector<double>& offsets() const;

  /// A column for each function, in double precision. Takes the rows that Model::evaluate takes.
  [[nodiscard]] Matrix operator()(const Rows& rows, const Context& context = {}) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace gramian

#endif

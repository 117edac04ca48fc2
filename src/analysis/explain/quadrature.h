#ifndef GRAMIAN_ANALYSIS_EXPLAIN_QUADRATURE_H
#define GRAMIAN_ANALYSIS_EXPLAIN_QUADRATURE_H

#include <cstddef>
#include <map>
#include <span>
#include <vector>

namespace gramian {

struct QuadratureNode {
  double place;  ///< Between 0 and 1.
  double weight;
};

/// Gauss-Legendre rules on [0, 1], each made when it is first needed. For one thread.
class Quadrature {
 public:
  /// Is exact for polynomials of a degree below twice `nodes`. The largest place comes first.
  std::span<const QuadratureNode> rule(std::size_t nodes);

  /// How many nodes, up to `most`, integrate Π (t·a + (1 - t)·b) to within 1e-9 of its value at
  /// t = 1/2. Requires a, b >= 0, and spread >= Σ |a - b| / (a + b).
  std::size_t nodes_for(double spread, std::size_t most);

 private:
  std::map<std::size_t, std::vector<QuadratureNode>> rules_;
  std::vector<double> widest_spreads_ = {0};  ///< For each number of nodes.
};

}  // namespace gramian

#endif

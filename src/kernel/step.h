#ifndef GRAMIAN_KERNEL_STEP_H
#define GRAMIAN_KERNEL_STEP_H

#include <cstddef>

namespace gramian {

/// An operation on every entry of a tile. x and y are the entries of the step's two inputs.
enum class StepKind {
  constant,  ///< b
  power,     ///< (a x + b)^degree
  decay,     ///< exp(-a x), for x >= 0
  exp,       ///< exp(x)
  matern,    ///< exp(-r) times a polynomial of that degree in r = sqrt(a x)
  tanh,      ///< tanh(a x + b)
  add,       ///< a x + y
  multiply,  ///< x y
  rescale    ///< x y, where y normalises x
};

struct Step {
  StepKind kind = StepKind::power;
  std::size_t x = 0;
  std::size_t y = 0;
  std::size_t out = 0;
  double a = 1;
  double b = 0;
  unsigned degree = 1;
};

}  // namespace gramian

#endif

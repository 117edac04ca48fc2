#ifndef GRAMIAN_KERNEL_TILE_PROGRAM_H
#define GRAMIAN_KERNEL_TILE_PROGRAM_H

#include <cstddef>
#include <vector>

#include "gramian/kernel.h"

namespace gramian {

/// A number that comes straight from two rows. These are the costly part of a kernel.
enum class MeasureKind { dot, squared_distance, precomputed };

struct MeasureSpec {
  MeasureKind kind = MeasureKind::dot;
  bool operator==(const MeasureSpec&) const = default;
};

/// An operation on every entry of a tile. x and y are the entries of the step's two inputs.
enum class StepKind {
  constant,  ///< b
  power,     ///< (a x + b)^degree
  decay,     ///< exp(-a x), for x >= 0
  tanh,      ///< tanh(a x + b)
  add,       ///< x + y
  multiply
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

/// A kernel as straight-line code on whole tiles. Register i starts with measure i, so a measure
/// that several leaves need is computed once.
struct TileProgram {
  std::vector<MeasureSpec> measures;
  std::vector<Step> steps;
  std::size_t registers = 0;
  std::size_t result = 0;
};

TileProgram compile(const Kernel& kernel);

/// One entry of a step, in plain double precision.
double evaluate(const Step& step, double x, double y);

/// How large a value can be, and its rounding error in units of the machine epsilon.
struct ValueBound {
  double magnitude = 0;
  double error = 0;
};

ValueBound propagate(const Step& step, ValueBound x, ValueBound y);

}  // namespace gramian

#endif

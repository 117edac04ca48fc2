#ifndef GRAMIAN_TUNE_LATTICE_H
#define GRAMIAN_TUNE_LATTICE_H

#include <array>
#include <compare>
#include <cstddef>
#include <vector>

#include "gramian/tune.h"
#include "learn/learner.h"
#include "tune/data_scale.h"

namespace gramian {

/// A candidate, by its place on each axis.
struct Point {
  std::size_t kernel = 0;
  std::array<int, axis_count> places = {};

  // NOLINTNEXTLINE(modernize-use-nullptr): the zero is the one that <=> is compared with.
  auto operator<=>(const Point&) const = default;
};

/// All candidates of a search space. An axis holds the values that were given, or else, if it is
/// open, values a factor of two apart around the data's own scale.
class Lattice {
 public:
  /// Throws InputError for a value out of range.
  Lattice(const Learner& learner, const CheckedData& data, const Options& options,
          const SearchSpace& space, const Runtime& runtime);

  [[nodiscard]] bool has_open_axis() const;
  [[nodiscard]] std::size_t kernel_count() const { return kernels_.size(); }
  [[nodiscard]] const TargetSpread& scale() const { return scale_; }

  /// Every combination of the given values and of a few on each open axis.
  [[nodiscard]] std::vector<Point> coarse_grid() const;

  /// `point`, with an open gamma at the data's scale and an open C a little above it.
  [[nodiscard]] Point centre(Point point) const;

  /// `point`, moved towards a closer fit by so many places on one axis. It stays where it is if
  /// the axis is not open, and stops at its end.
  [[nodiscard]] Point moved(Point point, Parameter parameter, int places) const;

  /// A number that rises with how closely the candidate can fit its training rows.
  [[nodiscard]] double complexity(const Point& point) const;

  /// Without scores.
  [[nodiscard]] Trial trial(const Point& point) const;

 private:
  struct Axis {
    std::vector<double> values;  ///< If open, from the loosest fit to the closest.
    std::vector<int> coarse;
    bool open = false;
    bool used = true;
    int centre = 0;  ///< If open, the place of the data's own scale.
  };
  struct KernelAxes {
    Kernel kernel;
    std::array<Axis, axis_count> axes;
  };

  static Axis unused(double value);
  static Axis given(const std::vector<double>& values);
  /// centre × base^k for k from `first` to `last`.
  static Axis around(double centre, double base, int first, int last, std::vector<int> coarse);
  [[nodiscard]] Axis open_nu() const;
  [[nodiscard]] KernelAxes axes_of(const Kernel& kernel, const CheckedData& data,
                                   const SearchSpace& space, const Runtime& runtime) const;

  const Learner& learner_;
  Options options_;
  TargetSpread scale_;
  std::vector<KernelAxes> kernels_;
};

}  // namespace gramian

#endif

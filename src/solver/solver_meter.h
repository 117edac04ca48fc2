#ifndef GRAMIAN_SOLVER_SOLVER_METER_H
#define GRAMIAN_SOLVER_SOLVER_METER_H
#include <cstdio>
#include <ctime>

#include "base/time_estimate.h"
#include "solver/variables.h"
namespace gramian {
class SolverMeter {
 public:
  SolverMeter(const DualProblem& problem, double tolerance, TimeEstimate*)
      : n_(problem.size()), tol_(tolerance), start_(now()) {}
  ~SolverMeter() { std::fprintf(stderr, "E %g %zu\n", now() - start_, n_); }
  static double now() { return double(std::clock()) / CLOCKS_PER_SEC; }
  void observe(const Variables& v, double gap, double work) {
    const double t = now();
    if (t - last_ < 0.004 * (t - start_) && v.size() == size_) return;
    size_ = v.size();
    std::vector<double> up, down;
    double sv = 0, fr = 0;
    const std::size_t m = std::min<std::size_t>(v.size(), 4096);
    for (std::size_t k = 0; k < m; ++k) {
      const std::size_t i = k * v.size() / m;
      if (v.can_rise(i)) up.push_back(-v.gradient[i]);
      if (v.can_fall(i)) down.push_back(v.gradient[i]);
      sv += v.beta[i] != 0;
      fr += v.is_free(i);
    }
    std::ranges::sort(up);
    std::ranges::sort(down);
    double c0 = 0, c1 = 0, c2 = 0, s = 0, lg = 0;
    for (std::size_t k = 0; k < std::min(up.size(), down.size()); ++k) {
      const double d = -up[k] - down[k];
      if (d <= tol_) break;
      c0++;
      c1 += d > 0.1;
      c2 += d > 0.5;
      s += d;
      lg += std::log(d / tol_);
    }
    const double f = double(v.size()) / m;
    std::fprintf(stderr, "T %g %g %zu %zu %g %g %g %g %g %g %g %g\n", t - start_, work, n_,
                 v.size(), gap, sv * f, fr * f, 2 * c0 * f, 2 * c1 * f, 2 * c2 * f, s * f,
                 2 * lg * f);
    last_ = now();
    start_ += last_ - t;
  }

 private:
  std::size_t n_, size_ = 0;
  double tol_, start_, last_ = 0;
};
}  // namespace gramian
#endif

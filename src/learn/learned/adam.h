#ifndef GRAMIAN_LEARN_LEARNED_ADAM_H
#define GRAMIAN_LEARN_LEARNED_ADAM_H

#include <cmath>
#include <cstddef>
#include <vector>

namespace gramian {

/// Adam (Kingma and Ba, 2015), with short memories because there are few steps.
class Adam {
 public:
  explicit Adam(std::size_t count) : means_(count), squares_(count) {}

  /// Takes the next derivatives. A parameter whose derivative has been steady gets a move of about
  /// 1 downhill.
  std::vector<double> moves(const std::vector<double>& derivatives) {
    constexpr double mean_memory = 0.8;
    constexpr double square_memory = 0.95;
    constexpr double negligible_derivative = 0.005;
    ++steps_;
    const double mean_mass = 1 - std::pow(mean_memory, steps_);
    const double square_mass = 1 - std::pow(square_memory, steps_);
    std::vector<double> moves(derivatives.size());
    for (std::size_t k = 0; k < derivatives.size(); ++k) {
      means_[k] = std::lerp(derivatives[k], means_[k], mean_memory);
      squares_[k] = std::lerp(derivatives[k] * derivatives[k], squares_[k], square_memory);
      moves[k] =
          -means_[k] / mean_mass / (std::sqrt(squares_[k] / square_mass) + negligible_derivative);
    }
    return moves;
  }

 private:
  std::vector<double> means_;
  std::vector<double> squares_;
  int steps_ = 0;
};

}  // namespace gramian

#endif

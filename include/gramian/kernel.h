#ifndef GRAMIAN_KERNEL_H
#define GRAMIAN_KERNEL_H

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace gramian {

struct KernelNode;

/// An immutable kernel expression. Factories throw InputError for a parameter out of range.
class Kernel {
 public:
  /// x·z
  static Kernel linear();
  /// (gamma x·z + coef0)^degree
  static Kernel poly(int degree = 3, double gamma = 1, double coef0 = 1);
  /// exp(-gamma |x - z|²)
  static Kernel rbf(double gamma = 1);
  /// tanh(gamma x·z + coef0)
  static Kernel sigmoid(double gamma = 1, double coef0 = 1);
  /// The rows are kernel values already: column j holds the value against training row j.
  static Kernel precomputed();

  /// Reads what str() writes. A syntax error throws InputError, and points at its place.
  static Kernel parse(std::string_view text);

  /// The outermost operation: "linear", "poly", "rbf", "sigmoid", "precomputed", "sum", ...
  [[nodiscard]] std::string_view name() const;
  /// A parameter of the outermost operation, such as "gamma", if it has one of that name.
  [[nodiscard]] std::optional<double> parameter(std::string_view name) const;
  /// The expression as text, with exact numbers.
  [[nodiscard]] std::string str() const;

  friend Kernel operator+(const Kernel& left, const Kernel& right);
  friend Kernel operator*(const Kernel& left, const Kernel& right);
  /// Requires weight >= 0.
  friend Kernel operator*(double weight, const Kernel& kernel);

  /// For the library's own use.
  explicit Kernel(KernelNode node);
  [[nodiscard]] const KernelNode& node() const { return *node_; }

 private:
  std::shared_ptr<const KernelNode> node_;
};

}  // namespace gramian

#endif

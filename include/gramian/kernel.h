#ifndef GRAMIAN_KERNEL_H
#define GRAMIAN_KERNEL_H

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "gramian/context.h"
#include "gramian/data.h"

namespace gramian {

struct KernelNode;

/// Your own kernel: a value for each row of `left` against each row of `right`. It is called on
/// small blocks, from several threads at once.
using KernelFunction = std::function<Matrix(const Rows& left, const Rows& right)>;

/// A column by position, from 0, or by name.
using Column = std::variant<Index, std::string>;

struct StringOptions {
  bool fold_case = false;           ///< Take the letters A to Z as a to z.
  bool reverse_complement = false;  ///< Add the counts of the opposite DNA strand.
};

/// An immutable kernel expression; docs/reference/kernels.md defines each part. Factories throw
/// InputError for a parameter out of range.
class Kernel {
 public:
  /// x·z
  static Kernel linear();
  /// (gamma x·z + coef0)^degree
  static Kernel poly(int degree = 3, double gamma = 1, double coef0 = 1);
  /// exp(-gamma |x - z|²)
  static Kernel rbf(double gamma = 1);
  /// exp(-gamma Σ w (x - z)²), with one weight w >= 0 for each feature.
  static Kernel rbf(double gamma, std::vector<double> weights);
  /// tanh(gamma x·z + coef0)
  static Kernel sigmoid(double gamma = 1, double coef0 = 1);
  /// exp(-gamma Σ|x - z|)
  static Kernel laplacian(double gamma = 1);
  /// exp(-gamma Σ w |x - z|), with one weight w >= 0 for each feature.
  static Kernel laplacian(double gamma, std::vector<double> weights);
  /// Requires a nu of 0.5, 1.5 or 2.5.
  static Kernel matern(double length_scale = 1, double nu = 1.5);
  /// x·z / (|x| |z|), and 0 for a zero row.
  static Kernel cosine();
  /// exp(-gamma Σ (x - z)² / (x + z)), on non-negative data.
  static Kernel chi2(double gamma = 1);
  /// Σ min(x, z), on non-negative data.
  static Kernel intersection();
  /// On strings: the dot product of k-mer counts.
  static Kernel spectrum(int k = 3, StringOptions options = {});
  /// As spectrum, but a k-mer also counts for all within m substitutions.
  static Kernel mismatch(int k = 5, int m = 1, StringOptions options = {});
  /// On strings of one length: a weighted count of the k-mers, up to `degree`, that agree in place.
  static Kernel weighted_degree(int degree = 3, StringOptions options = {});
  /// The rows are kernel values already: column j holds the value against training row j.
  static Kernel precomputed();
  /// Written as @name, where a name is letters, digits and underscores.
  static Kernel function(std::string name, KernelFunction function);

  /// Reads what str() writes. A syntax error throws InputError, and points at its place.
  static Kernel parse(std::string_view text,
                      const std::map<std::string, KernelFunction>& functions = {});

  /// The outermost operation: a leaf's name, "function", "constant", "sum", "product", "scale",
  /// "learned", "power", "exp", "normalize" or "columns".
  [[nodiscard]] std::string_view name() const;
  /// A parameter of the outermost operation, such as "gamma", if it has one of that name.
  [[nodiscard]] std::optional<double> parameter(std::string_view name) const;
  /// The features' weights, if the outermost operation is a leaf that has them. Otherwise empty.
  [[nodiscard]] const std::vector<double>& weights() const;
  [[nodiscard]] const std::vector<Kernel>& operands() const;
  /// The expression as text, with exact numbers.
  [[nodiscard]] std::string str() const;

  /// Fills in the parameters that parsed text left out. Otherwise they are 1, 1 and 3.
  [[nodiscard]] Kernel with_defaults(double gamma, double coef0, int degree) const;
  /// Turns column names into positions. Throws InputError for a name that is not there.
  [[nodiscard]] Kernel with_column_names(const std::vector<std::string>& names) const;

  /// The Gram matrix, in double precision.
  [[nodiscard]] Matrix operator()(const Rows& left, const Rows& right,
                                  const Context& context = {}) const;

  friend Kernel operator+(const Kernel& left, const Kernel& right);
  /// Requires constant >= 0.
  friend Kernel operator+(const Kernel& kernel, double constant);
  friend Kernel operator+(double constant, const Kernel& kernel);
  friend Kernel operator*(const Kernel& left, const Kernel& right);
  /// Requires weight >= 0.
  friend Kernel operator*(double weight, const Kernel& kernel);
  friend Kernel operator*(const Kernel& kernel, double weight);

  /// For the library's own use.
  explicit Kernel(KernelNode node);
  [[nodiscard]] const KernelNode& node() const { return *node_; }

 private:
  std::shared_ptr<const KernelNode> node_;
};

/// Requires exponent >= 0.
Kernel pow(const Kernel& kernel, int exponent);
Kernel exp(const Kernel& kernel);
/// K(x, z) / sqrt(K(x, x) K(z, z)), and 0 where either of those is 0.
Kernel normalize(const Kernel& kernel);
/// The kernel on some columns only. Within it, positions count among those columns.
Kernel on_columns(const Kernel& kernel, std::vector<Column> columns);
/// Written as ?*kernel: a term of a sum whose weight is learnt from the training data.
Kernel learned(const Kernel& kernel);

}  // namespace gramian

#endif

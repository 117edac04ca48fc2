#ifndef GRAMIAN_ANALYSIS_EXPLAIN_PRODUCT_TERMS_H
#define GRAMIAN_ANALYSIS_EXPLAIN_PRODUCT_TERMS_H

#include <cstddef>
#include <optional>
#include <vector>

#include "gramian/kernel.h"

namespace gramian {

/// (Σ weight · x · z + constant)^degree, with a weight for each column.
struct DotPower {
  std::vector<double> weights;
  double constant = 0;
  unsigned degree = 1;
};

/// Polynomials with a variable for each DotPower of a term, cut off above that power's degree.
///
/// A power s^p of a sum is p! times the coefficient of ε^p in exp(ε s), and exp(ε s) is a product
/// over the summands. So with such polynomials for its factors, every term is a product over the
/// features. Without a DotPower, a polynomial is a plain number.
struct Series {
  explicit Series(const std::vector<DotPower>& dots = {});

  /// In a product, coefficient `left` times coefficient `right` adds to coefficient `left + right`.
  struct Pair {
    std::size_t left;
    std::size_t right;
  };
  /// In exp(Σ ε s), a coefficient is coefficient `from`, times the s of `dot`, times `factor`.
  struct Step {
    std::size_t from;
    std::size_t dot;
    double factor;
  };

  std::size_t size = 1;  ///< The number of coefficients. The last one is the term's value.
  unsigned degree = 0;   ///< The sum of the degrees.
  double factorials = 1;
  std::vector<Pair> pairs;
  std::vector<Step> steps;  ///< For each coefficient but the first.
};

/// weight · exp(-Σ absolute · |x - z| - Σ squared · (x - z)²) · Π dots.
struct ProductTerm {
  double weight = 1;
  /// Each has a rate for every column, or both are empty.
  std::vector<double> absolute = {};
  std::vector<double> squared = {};
  std::vector<DotPower> dots = {};
  Series series = Series();

  [[nodiscard]] bool decays() const { return !absolute.empty(); }
};

/// The kernel as a sum of terms, on rows of so many columns. Nothing if it has no such form, or if
/// the form would be too large to be of use.
std::optional<std::vector<ProductTerm>> product_terms(const Kernel& kernel, std::size_t columns);

}  // namespace gramian

#endif

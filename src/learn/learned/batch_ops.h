#ifndef GRAMIAN_LEARN_LEARNED_BATCH_OPS_H
#define GRAMIAN_LEARN_LEARNED_BATCH_OPS_H

#include <array>
#include <cstddef>
#include <vector>

namespace gramian {

/// A learned kernel is the sum of a Laplacian term and an RBF term.
enum Term : std::size_t { laplacian_term, rbf_term, term_count };

template <class T>
using ForTerms = std::array<T, term_count>;

/// The loops read whole groups of so many rows, so every list of a batch's rows is padded to a
/// multiple of it.
inline constexpr std::size_t batch_padding = 32;

/// One column of a batch, with an entry for each row.
///
/// Two numbers add weight · |x - z| to the Laplacian term's distance, and weight · (x - z)² to the
/// RBF term's. Two categories that differ add weight · (x + z) to both, where each category has a
/// value of its own. That is what one-hot features would give, at the cost of one column.
struct BatchColumn {
  std::vector<float> values;
  std::vector<float> codes;  ///< Tell the categories apart. Empty for numbers.
  ForTerms<float> weights = {};
};

/// Writes each term's amplitude · exp(-distance) between one row and all rows.
void batch_kernel_row(const std::vector<BatchColumn>& columns, std::size_t row,
                      ForTerms<float> amplitudes, ForTerms<float*> out);

/// For each term, the sum over all rows of factors[term][other] times the derivative of the
/// column's unweighted distance in this row's value. The factors of the padding must be 0.
ForTerms<float> batch_distance_derivatives(const BatchColumn& column, std::size_t row,
                                           ForTerms<const float*> factors);

}  // namespace gramian

#endif

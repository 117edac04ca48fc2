#ifndef GRAMIAN_LEARN_SUBSET_GRAM_H
#define GRAMIAN_LEARN_SUBSET_GRAM_H

#include <memory>
#include <span>
#include <vector>

#include "gram/gram.h"
#include "linalg/eigen_types.h"

namespace gramian {

/// The training Gram of some rows of another, which copies no data. Its row k is the source's row
/// `ids[k]`. Only its own rows may be asked for, and it must not outlive `source`.
std::unique_ptr<Gram> subset_gram(const Gram& source, std::vector<Index> ids);

/// Σ_c coefficients(c, f) K(centres[c], row) + offsets[f], for each of `rows` and each function f.
/// The centres and the rows are the Gram's own.
Matrix expansion_values(const Gram& gram, std::span<const Index> centres,
                        const RowMajorMatrix& coefficients, std::span<const double> offsets,
                        std::span<const Index> rows, const Runtime& runtime);

}  // namespace gramian

#endif

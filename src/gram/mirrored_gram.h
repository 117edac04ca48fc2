#ifndef GRAMIAN_GRAM_MIRRORED_GRAM_H
#define GRAMIAN_GRAM_MIRRORED_GRAM_H

#include <memory>

#include "gram/gram.h"

namespace gramian {

/// Stands for the transpose of a precomputed matrix that is only roughly symmetric, without a copy.
///
/// Reading down a column is slow, so only the double entries are read that way. The float entries
/// are those of `source`, and their bounds allow for the asymmetry as one more error. Only its own
/// rows may be asked for.
std::unique_ptr<Gram> with_mirrored_matrix(std::unique_ptr<Gram> source);

}  // namespace gramian

#endif

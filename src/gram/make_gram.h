#ifndef GRAMIAN_GRAM_MAKE_GRAM_H
#define GRAMIAN_GRAM_MAKE_GRAM_H

#include <memory>

#include "gram/cpu/measure.h"

namespace gramian {

/// A Gram on the runtime's device.
std::unique_ptr<Gram> make_gram(const Kernel& kernel, const Rows& rows, RowRole role,
                                const Runtime& runtime);

}  // namespace gramian

#endif

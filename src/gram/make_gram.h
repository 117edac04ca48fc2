#ifndef GRAMIAN_GRAM_MAKE_GRAM_H
#define GRAMIAN_GRAM_MAKE_GRAM_H

#include <memory>

#include "gram/cpu/measure.h"

namespace gramian {

class MeasureStore;

/// A Gram on the runtime's device. On the CPU it takes what it can from `store`, which must outlive
/// it.
std::unique_ptr<Gram> make_gram(const Kernel& kernel, const Rows& rows, RowRole role,
                                const Runtime& runtime, MeasureStore* store = nullptr);

}  // namespace gramian

#endif

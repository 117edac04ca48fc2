#ifndef GRAMIAN_GRAM_DEVICE_DEVICE_GRAM_H
#define GRAMIAN_GRAM_DEVICE_DEVICE_GRAM_H

#include <memory>

#include "gram/device/device_tiles.h"
#include "gram/device/queue_pool.h"

namespace gramian::device {

/// The bytes of an accelerator's memory that a Gram may use.
struct DeviceBudget {
  std::size_t rows;
  std::size_t workspace;  ///< For each queue.
};

/// Gives half of `memory` to the rows, and at most the other half to the queues.
DeviceBudget share_out(std::size_t memory);

/// A Gram that computes its entries on an accelerator. It keeps the rows there if they fit in their
/// budget, and otherwise streams them. An entry's last bits may depend on the request.
///
/// Throws DeviceError if a small tile differs from the CPU's.
std::unique_ptr<Gram> make_device_gram(const Kernel& kernel, const Rows& rows, RowRole role,
                                       QueuePool& pool, DeviceBudget budget,
                                       const Runtime& runtime);

/// Columns that cut each request into tiles that fit the plan's work space.
template <class T>
AnyColumns make_device_columns(const DevicePlan<T>& plan, QueuePool& pool,
                               std::span<const Index> ids);

}  // namespace gramian::device

#endif

#include "gram/make_gram.h"

#include "gram/cpu/cpu_gram.h"
#include "gram/device/device_gram.h"

namespace gramian {

std::unique_ptr<Gram> make_gram(const Kernel& kernel, const Rows& rows, RowRole role,
                                const Runtime& runtime, MeasureStore* store) {
  if (runtime.context().device == Device::cpu)
    return make_cpu_gram(kernel, rows, role, runtime, store);
  device::QueuePool& pool = device::cuda_queues();
  // The driver and cuBLAS need some memory too.
  const std::size_t memory = pool.accelerator().free_memory() / 4 * 3;
  return device::make_device_gram(kernel, rows, role, pool, device::share_out(memory), runtime);
}

}  // namespace gramian

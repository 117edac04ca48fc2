// Compiles the real back end as C++. Its includes of CUDA's headers find those of this folder.
#include "gram/cuda/cuda_accelerator.cu"
#include "stand_in.h"

namespace gramian::stand_in {

std::unique_ptr<device::Accelerator> open_accelerator() {
  return std::unique_ptr<device::Accelerator>(GRAMIAN_OPEN_ACCELERATOR());
}

}  // namespace gramian::stand_in

#include "target.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  gramian::fuzz::try_input({reinterpret_cast<const char*>(data), size});
  return 0;
}

#ifndef GRAMIAN_BASE_DEVICE_NAME_H
#define GRAMIAN_BASE_DEVICE_NAME_H

#include <string>
#include <string_view>

#include "gramian/context.h"
#include "gramian/error.h"

namespace gramian {

inline Device device_named(std::string_view name) {
  if (name == "cpu") return Device::cpu;
  if (name == "cuda") return Device::cuda;
  throw InputError("the device must be cpu or cuda, not \"" + std::string(name) + '"');
}

}  // namespace gramian

#endif

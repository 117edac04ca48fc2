#include "os/loader.h"

#include <dlfcn.h>

#include "os/files.h"

namespace gramian::os {

void* load_function(const char* library, const char* function) {
  void* loaded = ::dlopen(library, RTLD_NOW | RTLD_LOCAL);
  void* address = loaded == nullptr ? nullptr : ::dlsym(loaded, function);
  if (address == nullptr) throw Failure(::dlerror());
  return address;
}

}  // namespace gramian::os

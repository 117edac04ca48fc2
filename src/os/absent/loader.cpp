#include "os/loader.h"

#include "os/files.h"

namespace gramian::os {

void* load_function(const char* /*library*/, const char* /*function*/) {
  throw Failure("this build has no loader, which only Linux supports");
}

}  // namespace gramian::os

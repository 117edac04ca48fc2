#ifndef GRAMIAN_OS_LOADER_H
#define GRAMIAN_OS_LOADER_H

namespace gramian::os {

/// Loads a shared library from the program's run path, and finds a function in it. Throws Failure.
void* load_function(const char* library, const char* function);

}  // namespace gramian::os

#endif

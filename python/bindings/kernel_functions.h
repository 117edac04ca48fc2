#ifndef GRAMIAN_PYTHON_KERNEL_FUNCTIONS_H
#define GRAMIAN_PYTHON_KERNEL_FUNCTIONS_H

#include <map>
#include <string>

#include "bindings.h"
#include "gramian/kernel.h"

namespace gramian::python {

/// Each callable takes two Rows and returns a matrix of doubles. This needs the GIL, but the
/// results may be called and dropped without it.
std::map<std::string, KernelFunction> to_functions(const nb::dict& callables);

}  // namespace gramian::python

#endif

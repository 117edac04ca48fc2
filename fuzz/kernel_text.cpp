#include <string>

#include "gramian/kernel.h"
#include "target.h"

void gramian::fuzz::try_input(std::string_view bytes) {
  const auto kernel = unless_refused([&] { return Kernel::parse(bytes); });
  if (!kernel) return;
  const std::string text = kernel->str();
  require(Kernel::parse(text).str() == text);
}

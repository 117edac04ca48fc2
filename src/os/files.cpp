#include "os/files.h"

#include <system_error>

namespace gramian::os {

void fail(int error) { throw Failure(std::generic_category().message(error)); }

std::optional<int> stream_named(const std::filesystem::path& path) {
  if (path == "/dev/stdin" || path == "/dev/fd/0") return standard_input;
  if (path == "/dev/stdout" || path == "/dev/fd/1") return standard_output;
  if (path == "/dev/stderr" || path == "/dev/fd/2") return standard_error;
  return std::nullopt;
}

std::filesystem::path folder_of(const std::filesystem::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

}  // namespace gramian::os

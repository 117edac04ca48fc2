#include <fmt/format.h>

#include "gramian/error.h"
#include "gramian/front/files.h"
#include "gramian/front/process.h"
#include "os/files.h"

namespace gramian {
namespace {

namespace fs = std::filesystem;

/// Devices and pipes are never the same: writing to one destroys nothing.
bool is_same_file(const fs::path& first, const fs::path& second) {
  const auto one = os::identity_of(first);
  const auto other = os::identity_of(second);
  if (one || other) return one == other && one->kind == os::FileIdentity::Kind::regular;
  std::error_code ignored;
  const fs::path place = fs::weakly_canonical(fs::absolute(first, ignored), ignored);
  return !place.empty() && place == fs::weakly_canonical(fs::absolute(second, ignored), ignored);
}

void require_unused(const fs::path& path, std::string_view name,
                    const std::vector<FileInUse>& files) {
  for (const FileInUse& file : files) {
    if (is_same_file(path, file.path)) {
      throw FileError(fmt::format("cannot write {}: it is also the {} file, {}", name, file.role,
                                  file.path.string()));
    }
  }
}

}  // namespace

bool names_standard_output(const fs::path& path) {
  const auto file = os::identity_of(path);
  return file && file->kind != os::FileIdentity::Kind::device &&
         file == os::identity_of("/dev/stdout");
}

void check_outputs(const std::vector<FileInUse>& inputs, const std::vector<fs::path>& outputs) {
  try {
    require_unused("/dev/stderr", "the standard error", inputs);
  } catch (const FileError&) {
    disconnect(os::standard_error);
    throw;
  }
  require_unused("/dev/stdout", "the standard output", inputs);
  std::vector<FileInUse> taken = inputs;
  for (const fs::path& output : outputs) {
    // Two outputs may meet through a link to a file that does not exist yet.
    const fs::path target = AtomicFile::check_writable(output);
    require_unused(target, output.string(), taken);
    taken.push_back({target, "output"});
  }
}

}  // namespace gramian

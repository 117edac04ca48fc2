#include <fmt/format.h>

#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include "gramian/error.h"
#include "gramian/front/files.h"
#include "os/deferred_termination.h"
#include "os/files.h"

namespace gramian {
namespace {

namespace fs = std::filesystem;

/// Runs `step`, and adds the name of the file to the cause of a failure.
template <class Step>
auto writing(std::string_view name, Step step) {
  try {
    return step();
  } catch (const os::Failure& cause) {
    throw FileError(fmt::format("cannot write {}: {}", name, cause.what()));
  }
}

fs::path target_of(const fs::path& path) {
  if (path.empty()) writing("a file without a name", [] { os::fail(ENOENT); });
  return writing(path.string(), [&path] { return os::file_to_replace(path); });
}

}  // namespace

template <class Create>
void AtomicFile::name_temporary(Create create) {
  std::random_device random;
  fs::path name = os::folder_of(target_) / fmt::format(".gramian-{:08x}{:08x}", random(), random());
  deferral_ = std::make_unique<os::DeferredTermination>();
  create(name);
  temporary_ = std::move(name);
}

AtomicFile::AtomicFile(const fs::path& path) : name_(path.string()), target_(target_of(path)) {
  writing(name_, [&] {
    if (target_.empty()) {
      descriptor_ = os::open_in_place(path);
      return;
    }
    descriptor_ = os::create_unnamed_file(os::folder_of(target_)).value_or(-1);
    if (descriptor_ < 0) {
      name_temporary([this](const fs::path& name) { descriptor_ = os::create_file(name); });
    }
    os::copy_permissions(target_, descriptor_);
  });
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) os::abandon_file(descriptor_);
  std::error_code ignored;
  if (!temporary_.empty()) fs::remove(temporary_, ignored);
}

fs::path AtomicFile::check_writable(const fs::path& path) {
  const fs::path target = target_of(path);
  return target.empty() ? path : target;
}

void AtomicFile::give_up_if_interrupted() const {
  if (deferral_ && os::DeferredTermination::is_pending()) os::fail(EINTR);
}

void AtomicFile::write(std::string_view text) {
  writing(name_, [&] {
    give_up_if_interrupted();
    os::write_all(descriptor_, text);
  });
}

void AtomicFile::prepare() {
  if (descriptor_ < 0) return;
  writing(name_, [this] {
    // The same Ctrl-C may have cut short the input from which this file was made.
    give_up_if_interrupted();
    if (!target_.empty()) {
      os::sync_file(descriptor_);
      // A link cannot replace a file, so the target's own name will not do.
      if (temporary_.empty()) {
        name_temporary([this](const fs::path& name) { os::give_name(descriptor_, name); });
      }
    }
    os::close_file(std::exchange(descriptor_, -1));
  });
}

void AtomicFile::commit() {
  prepare();
  if (target_.empty()) return;
  writing(name_, [this] { os::replace_file(temporary_, target_); });
  temporary_.clear();
  deferral_.reset();
  try {
    os::sync_folder(os::folder_of(target_));
  } catch (const os::Failure& cause) {
    throw FileError(
        fmt::format("{} was written, but its folder cannot be synced: {}", name_, cause.what()));
  }
}

}  // namespace gramian

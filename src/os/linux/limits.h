#ifndef GRAMIAN_OS_LINUX_LIMITS_H
#define GRAMIAN_OS_LINUX_LIMITS_H

#include <cstddef>
#include <filesystem>
#include <optional>

namespace gramian::os {

// In both functions, `root` is the folder that holds /proc and /sys.

/// The cores that the control groups of this process allow it, if they set a limit.
std::optional<std::size_t> cpu_quota(const std::filesystem::path& root);

/// The least of the bytes that the system and each control group of this process have left.
std::size_t memory_left(const std::filesystem::path& root);

}  // namespace gramian::os

#endif

#include "os/linux/limits.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gramian::os {
namespace {

namespace fs = std::filesystem;

std::optional<std::size_t> leading_number(std::string_view text) {
  std::size_t number = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number);
  return parsed.ec == std::errc() ? std::optional(number) : std::nullopt;
}

/// The word after `key`, or without a key the word at `position`. "max" and -1 give nothing.
std::optional<std::size_t> read_number(const fs::path& file, std::string_view key = {},
                                       std::size_t position = 0) {
  std::ifstream in(file);
  std::string word;
  while (!key.empty() && in >> word && word != key) {
  }
  for (std::size_t i = 0; i <= position; ++i) {
    if (!(in >> word)) return std::nullopt;
  }
  return leading_number(word);
}

/// The folders of this process's control group and its ancestors, under version 2 or under
/// version 1's `controller`.
std::vector<fs::path> control_groups(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream in(root / "proc/self/cgroup");
  for (std::string line; std::getline(in, line);) {
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    const std::string controllers = line.substr(first + 1, second - first - 1);
    const bool listed = ("," + controllers + ",").find("," + controller + ",") != std::string::npos;
    if (!controllers.empty() && !listed) continue;
    fs::path folder = root / "sys/fs/cgroup" / (listed ? controller : "");
    folders.push_back(folder);
    for (const fs::path& part : fs::path(line.substr(second + 1)).relative_path()) {
      folders.push_back(folder /= part);
    }
  }
  return folders;
}

}  // namespace

std::optional<std::size_t> cpu_quota(const fs::path& root) {
  std::optional<std::size_t> cores;
  for (const fs::path& group : control_groups(root, "cpu")) {
    auto quota = read_number(group / "cpu.max");
    auto period = read_number(group / "cpu.max", {}, 1);
    if (!period) {
      quota = read_number(group / "cpu.cfs_quota_us");
      period = read_number(group / "cpu.cfs_period_us");
    }
    if (!quota || !period || *period == 0) continue;
    const std::size_t share = (*quota + *period - 1) / *period;
    cores = std::min(cores.value_or(share), share);
  }
  return cores;
}

std::size_t memory_left(const fs::path& root) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const auto kilobytes = read_number(root / "proc/meminfo", "MemAvailable:");
  std::size_t bytes =
      kilobytes ? *kilobytes * 1024 : static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * page / 2;
  const auto cap = [&bytes](std::size_t limit, std::size_t used) {
    bytes = std::min(bytes, limit - std::min(limit, used));
  };

  struct Files {
    const char* limit;
    const char* usage;
    const char* reclaimable;
  };
  for (const fs::path& group : control_groups(root, "memory")) {
    for (const Files files :
         {Files{"memory.max", "memory.current", "inactive_file"},
          Files{"memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"}}) {
      const auto limit = read_number(group / files.limit);
      if (!limit) continue;
      const std::size_t used = read_number(group / files.usage).value_or(0);
      const std::size_t idle = read_number(group / "memory.stat", files.reclaimable).value_or(0);
      cap(*limit, used - std::min(used, idle));
    }
  }
  rlimit address_space{};
  if (getrlimit(RLIMIT_AS, &address_space) == 0 && address_space.rlim_cur != RLIM_INFINITY) {
    cap(address_space.rlim_cur, read_number(root / "proc/self/statm").value_or(0) * page);
  }
  return bytes;
}

}  // namespace gramian::os

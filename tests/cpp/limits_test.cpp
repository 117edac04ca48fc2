#include "os/linux/limits.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

namespace gramian {
namespace {

class Machine : public ::testing::Test {
 protected:
  void SetUp() override { write("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable: 8000 kB\n"); }
  void TearDown() override { std::filesystem::remove_all(root); }

  void write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }

  const std::filesystem::path root =
      std::filesystem::temp_directory_path() / ("gramian-machine-" + std::to_string(getpid()));
};

TEST_F(Machine, WithoutLimitsTheSystemDecides) { EXPECT_EQ(os::memory_left(root), 8000U * 1024); }

TEST_F(Machine, TheTightestAncestorOfVersionTwoDecides) {
  write("proc/self/cgroup", "0::/pod/box\n");
  write("sys/fs/cgroup/pod/box/memory.max", "max\n");
  write("sys/fs/cgroup/pod/memory.max", "5000\n");
  write("sys/fs/cgroup/pod/memory.current", "3000\n");
  write("sys/fs/cgroup/pod/memory.stat", "anon 2000\ninactive_file 1000\n");
  write("sys/fs/cgroup/pod/cpu.max", "50000 100000\n");
  EXPECT_EQ(os::memory_left(root), 3000U);
  EXPECT_EQ(os::cpu_quota(root), 1U);
}

TEST_F(Machine, VersionOneIsFoundAtTheMountPointInsideAContainer) {
  write("proc/self/cgroup", "4:cpu,cpuacct:/docker/a\n3:memory:/docker/a\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n");
  write("sys/fs/cgroup/memory/memory.usage_in_bytes", "500\n");
  EXPECT_EQ(os::memory_left(root), 6500U);
}

}  // namespace
}  // namespace gramian

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

#include "gramian/error.h"
#include "io/atomic_file.h"

namespace gramian {
namespace {

namespace fs = std::filesystem;

class AtomicFileTest : public testing::Test {
 protected:
  void SetUp() override {
    std::string name = testing::TempDir() + "gramian-XXXXXX";
    ASSERT_NE(::mkdtemp(name.data()), nullptr);
    folder = name;
    path = folder / "out";
  }
  void TearDown() override { fs::remove_all(folder); }

  static void save(const fs::path& to, std::string_view text) {
    AtomicFile file(to);
    file.write(text);
    file.commit();
  }
  [[nodiscard]] std::string content() const {
    std::ifstream in(path);
    return {std::istreambuf_iterator<char>(in), {}};
  }
  [[nodiscard]] auto files() const { return std::distance(fs::directory_iterator(folder), {}); }

  fs::path folder;
  fs::path path;
};

TEST_F(AtomicFileTest, TheOldContentStaysUntilTheCommit) {
  save(path, "old");
  AtomicFile file(path);
  file.write("new");
  EXPECT_EQ(content(), "old");
  file.commit();
  EXPECT_EQ(content(), "new");
  EXPECT_EQ(files(), 1);
}

TEST_F(AtomicFileTest, NothingIsLeftWithoutACommit) {
  AtomicFile::check_writable(path);
  AtomicFile(path).write("half");
  EXPECT_EQ(files(), 0);
}

TEST_F(AtomicFileTest, LinksAreFollowedAndPermissionsKept) {
  const fs::path link = folder / "link";
  fs::create_symlink("out", link);
  save(link, "made through a dangling link");
  constexpr fs::perms private_file = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(path, private_file);
  save(link, "second");
  EXPECT_TRUE(fs::is_symlink(link));
  EXPECT_EQ(content(), "second");
  EXPECT_EQ(fs::status(path).permissions(), private_file);
}

TEST_F(AtomicFileTest, ImpossibleTargetsAreRefusedEarly) {
  save(path, "");
  fs::create_symlink("loop", folder / "loop");
  for (const fs::path& bad :
       {folder, folder / "missing/out", path / "below", folder / "loop", fs::path()}) {
    EXPECT_THROW(AtomicFile::check_writable(bad), FileError) << bad;
  }
}

}  // namespace
}  // namespace gramian

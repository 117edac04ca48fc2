#include <gtest/gtest.h>

#include <filesystem>

#include "atomic_file_fixture.h"
#include "gramian/error.h"
#include "gramian/front/files.h"

namespace gramian {
namespace {

namespace fs = std::filesystem;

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

TEST_F(AtomicFileTest, ImpossibleTargetsAreRefusedEarly) {
  save(path, "");
  for (const fs::path& bad : {folder, folder / "missing/out", path / "below", fs::path()}) {
    EXPECT_THROW(AtomicFile::check_writable(bad), FileError) << bad;
  }
}

TEST_F(AtomicFileTest, EveryByteIsReadBackAsItWasWritten) {
  const std::string bytes = "a\nb\r\nc\x1A\xFF d";
  save(path, bytes);
  EXPECT_EQ(content(), bytes);
  std::string read(bytes.size() + 1, ' ');
  read.resize(InputFile(path).read(read));
  EXPECT_EQ(read, bytes);
}

TEST_F(AtomicFileTest, AnInputIsNotAnOutputUnderAnyName) {
  save(path, "data");
  fs::create_hard_link(path, folder / "twin");
  EXPECT_THROW(check_outputs({{path, "data"}}, {folder / "twin"}), FileError);
  EXPECT_NO_THROW(check_outputs({{path, "data"}}, {folder / "other"}));
}

}  // namespace
}  // namespace gramian

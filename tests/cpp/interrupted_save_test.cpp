#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <thread>

#include "atomic_file_fixture.h"
#include "child_process.h"
#include "gramian/error.h"
#include "gramian/front/files.h"

namespace gramian {
namespace {

namespace fs = std::filesystem;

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
  fs::create_symlink("loop", folder / "loop");
  EXPECT_THROW(AtomicFile::check_writable(folder / "loop"), FileError);
}

/// From now on a system call fails with `error`, if its third argument has all of `flags`.
void make_fail(std::uint32_t call, std::uint32_t error, std::uint32_t flags = 0) {
  std::array<sock_filter, 7> steps = {{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ, call, 0, 4),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
      BPF_STMT(BPF_ALU | BPF_AND, flags),
      BPF_JUMP(BPF_JMP | BPF_JEQ, flags, 0, 1),
      BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | error),
      BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog program = {steps.size(), steps.data()};
  ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  if (::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) std::abort();
}

TEST_F(AtomicFileTest, NothingIsReplacedUntilTheNewFileIsSynced) {
  save(path, "old");
  const auto save_with_sync_error = [this](int error) {
    return run_in_child([&] {
      make_fail(SYS_fsync, error);
      save(path, "new");
    });
  };
  EXPECT_EQ(save_with_sync_error(EIO), EXIT_FAILURE);
  EXPECT_EQ(content(), "old");
  EXPECT_EQ(files(), 1);
  // This is how a file system says that it cannot sync.
  EXPECT_EQ(save_with_sync_error(EINVAL), EXIT_SUCCESS);
  EXPECT_EQ(content(), "new");
}

volatile std::sig_atomic_t signals_handled = 0;

/// The parameter says whether the file system has unnamed files.
class InterruptedSaveTest : public AtomicFileTest, public testing::WithParamInterface<bool> {
 protected:
  /// As run_in_child, with `action` for `signal`, and with the file "old" to replace.
  template <class Work>
  int run(int signal, void (*action)(int), Work work) const {
    save(path, "old");
    return run_in_child([&] {
      if (!GetParam()) make_fail(SYS_openat, EOPNOTSUPP, O_TMPFILE);
      static_cast<void>(std::signal(signal, action));
      work();
    });
  }

  /// Has the system send `signal` at the very moment when a name appears in the folder.
  void send_on_creation(int signal) const {
    const int events = ::inotify_init();
    ::fcntl(events, F_SETOWN, ::getpid());
    ::fcntl(events, F_SETSIG, signal);
    ::fcntl(events, F_SETFL, O_ASYNC);
    ::inotify_add_watch(events, folder.c_str(), IN_CREATE);
  }
};

INSTANTIATE_TEST_SUITE_P(UnnamedFiles, InterruptedSaveTest, testing::Bool());

TEST_P(InterruptedSaveTest, ASignalBetweenWritesLeavesOnlyTheOldFile) {
  for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGPIPE}) {
    const auto work = [&] {
      AtomicFile file(path);
      file.write("first half");
      std::thread([signal] { static_cast<void>(std::raise(signal)); }).join();
      file.write("second half");
      file.commit();
    };
    EXPECT_EQ(run(signal, SIG_DFL, work), -signal);
    EXPECT_EQ(content(), "old");
    EXPECT_EQ(files(), 1);
  }
}

TEST_P(InterruptedSaveTest, ASignalAfterTheLastWriteLeavesOnlyTheOldFile) {
  const auto work = [this] {
    AtomicFile file(path);
    file.write("made from input that the signal cut short");
    static_cast<void>(std::raise(SIGINT));
    file.commit();
  };
  EXPECT_EQ(run(SIGINT, SIG_DFL, work), -SIGINT);
  EXPECT_EQ(content(), "old");
  EXPECT_EQ(files(), 1);
}

TEST_P(InterruptedSaveTest, ASignalAsTheTemporaryNameAppearsLeavesOneWholeFile) {
  const auto work = [this] {
    send_on_creation(SIGTERM);
    save(path, "new");
  };
  EXPECT_EQ(run(SIGTERM, SIG_DFL, work), -SIGTERM);
  EXPECT_THAT(content(), testing::AnyOf("old", "new"));
  EXPECT_EQ(files(), 1);
}

TEST_P(InterruptedSaveTest, TheHostKeepsItsHandlers) {
  const auto work = [this] {
    static_cast<void>(std::signal(SIGHUP, SIG_DFL));
    send_on_creation(SIGTERM);
    save(path, "new");
    if (signals_handled != 1 || std::signal(SIGHUP, SIG_DFL) != SIG_DFL) std::abort();
  };
  const auto count = [](int) { signals_handled = signals_handled + 1; };
  EXPECT_EQ(run(SIGTERM, count, work), EXIT_SUCCESS);
  EXPECT_EQ(content(), "new");
  EXPECT_EQ(files(), 1);
}

TEST_P(InterruptedSaveTest, AChildForkedDuringASaveCanBeKilled) {
  const auto work = [this] {
    AtomicFile file(path);
    file.write(std::to_string(run_in_child([] { static_cast<void>(std::raise(SIGTERM)); })));
    file.commit();
  };
  EXPECT_EQ(run(SIGTERM, SIG_DFL, work), EXIT_SUCCESS);
  EXPECT_EQ(content(), std::to_string(-SIGTERM));
}

}  // namespace
}  // namespace gramian

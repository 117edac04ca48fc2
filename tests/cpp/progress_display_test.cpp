#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <functional>
#include <string>

#include "../../cli/terminal.h"
#include "../../compat/tools/progress_line.h"
#include "gramian/front/process.h"
#include "gramian/front/progress_text.h"

namespace gramian {
namespace {

constexpr Progress of_long_fit = {.problems = 1,
                                  .iterations = 7,
                                  .gap = 2,
                                  .seconds = 12,
                                  .seconds_left = 1500,
                                  .suggests_approximation = true};

/// What `work` writes to the standard error, while that is a terminal.
std::string shown_on_terminal(const std::function<void()>& work) {
  const int screen = ::posix_openpt(O_RDWR | O_NOCTTY);
  if (screen < 0 || ::grantpt(screen) != 0 || ::unlockpt(screen) != 0) return "no terminal";
  const int device = ::open(::ptsname(screen), O_RDWR | O_NOCTTY);
  const int original = ::dup(STDERR_FILENO);
  ::dup2(device, STDERR_FILENO);
  work();
  write_standard_error("$");
  ::dup2(original, STDERR_FILENO);
  std::string shown;
  for (char next = 0; ::read(screen, &next, 1) == 1 && next != '$';) shown += next;
  for (const int descriptor : {original, device, screen}) ::close(descriptor);
  return shown;
}

template <class Display>
void report_twice(Display&& display, const Progress& progress) {
  const Context context = display.watch({});
  if (!context.on_progress) return;
  context.on_progress(progress);
  context.on_progress(progress);
}

TEST(ProgressDisplay, ADurationHasFewDigitsAndIsNeverZero) {
  EXPECT_EQ(rough_duration(0), "about 1 s");
  EXPECT_EQ(rough_duration(7.4), "about 7 s");
  EXPECT_EQ(rough_duration(43), "about 45 s");
  EXPECT_EQ(rough_duration(91), "about 2 min");
  EXPECT_EQ(rough_duration(23 * 60), "about 25 min");
  EXPECT_EQ(rough_duration(100 * 60), "about 2 h");
  EXPECT_EQ(rough_duration(70 * 3600), "about 3 days");
  EXPECT_EQ(rough_duration(1e12), "over a year");
}

TEST(ProgressDisplay, TheProgramNamesItsFlagOnceEvenWithoutATerminal) {
  testing::internal::CaptureStderr();
  report_twice(cli::ProgressBar("fitting"), {.seconds = 12, .seconds_left = 1500});
  report_twice(cli::ProgressBar("fitting"), of_long_fit);
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "note: this exact fit looks like taking about 25 min more; --approximate is usually "
            "much faster, and nearly as accurate\n");
}

TEST(ProgressDisplay, TheBarShowsTheTimeLeftUntilItsStageEnds) {
  const std::string shown = shown_on_terminal([] {
    cli::ProgressBar bar("tuning");
    bar.watch({}).on_progress({.seconds = 12, .seconds_left = 200});
    bar.start_stage("calibrating");
  });
  EXPECT_EQ(shown, "\r 12 s  tuning, about 3 min left\033[K\r 12 s  calibrating\033[K\r\033[K");
}

TEST(ProgressDisplay, SvmTrainShowsTheTimeLeftOnlyOnATerminal) {
  const auto train = [] { report_twice(tools::ProgressLine(), of_long_fit); };
  const std::string line = "\rtraining: 12 s, about 25 min left, 7 iterations, gap 2\033[K";
  EXPECT_THAT(
      shown_on_terminal(train),
      testing::EndsWith("--approximate is usually much faster\r\n" + line + line + "\r\033[K"));
  testing::internal::CaptureStderr();
  train();
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

}  // namespace
}  // namespace gramian

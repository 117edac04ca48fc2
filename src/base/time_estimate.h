// Estimates the time that a fit still needs. docs/internals/solver.md describes the method.
//
// A fit is a tree. A TimedFit is its root. A WorkMeter measures the share that is done of some
// work, which it may divide into WorkParts, and each of those may have a WorkMeter of its own. None
// of them does anything unless the caller watches the progress, and none may steer the fit.
#ifndef GRAMIAN_BASE_TIME_ESTIMATE_H
#define GRAMIAN_BASE_TIME_ESTIMATE_H

#include <atomic>
#include <cmath>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "gramian/context.h"

namespace gramian {

class WorkMeter;
class WorkPart;

/// The estimate for one call. Every member may be called from any thread.
class TimeEstimate {
 public:
  /// `clock` gives the seconds since the call began.
  explicit TimeEstimate(std::function<double()> clock);

  /// Whether a fit is being timed, and was last described a second or more ago. It takes no lock.
  [[nodiscard]] bool is_overdue() const;

  /// Sets `seconds`, `seconds_left` and `suggests_approximation`.
  void describe(Progress& progress);

 private:
  friend class TimedFit;
  friend class WorkMeter;
  friend class WorkPart;

  void move_toward(std::optional<double> measured, double now);

  std::function<double()> clock_;
  std::atomic<double> overdue_at_ = HUGE_VAL;
  std::mutex mutex_;  ///< Guards the members below, and the links of the tree.
  WorkPart* root_ = nullptr;
  bool could_be_approximate_ = false;
  std::optional<double> seconds_left_;
  double described_at_ = 0;
};

/// A share of a WorkMeter's work, which this thread does for as long as the object lives.
class WorkPart {
 public:
  WorkPart(WorkMeter& whole, double share);
  ~WorkPart();
  WorkPart(const WorkPart&) = delete;
  WorkPart& operator=(const WorkPart&) = delete;

 private:
  friend class TimedFit;
  friend class TimeEstimate;
  friend class WorkMeter;

  WorkPart(TimeEstimate* estimate, WorkMeter* whole, double share);
  [[nodiscard]] std::optional<double> seconds_left(double now) const;
  double share_done(double now);

  TimeEstimate* estimate_;  ///< Null if this part is not timed.
  WorkMeter* whole_;
  double share_;
  double start_ = 0;
  double last_share_done_ = 0;
  WorkMeter* meter_ = nullptr;
  WorkPart* enclosing_ = nullptr;  ///< What the thread was doing before.
};

/// There is an estimate only while one of these lives. One inside another has no effect.
class TimedFit {
 public:
  /// `estimate` may be null.
  TimedFit(TimeEstimate* estimate, bool could_be_approximate);

 private:
  WorkPart all_;
};

/// Measures what is left of the WorkPart or TimedFit that this thread is in. It is idle if there is
/// none, or if that has a meter already. So a routine can always measure itself, and its callers
/// decide whether that counts.
class WorkMeter {
 public:
  /// `estimate` may be null.
  explicit WorkMeter(TimeEstimate* estimate);
  ~WorkMeter();
  WorkMeter(const WorkMeter&) = delete;
  WorkMeter& operator=(const WorkMeter&) = delete;

  [[nodiscard]] bool is_idle() const { return estimate_ == nullptr; }
  /// Sets the share that is done, without the parts that are running. It may fall. The time left
  /// is counted down from here until the next report.
  void report(double share_done);
  /// Counts a share as done. It takes no lock, so it suits work too brief for a WorkPart.
  void add(double share);

 private:
  friend class WorkPart;

  [[nodiscard]] std::optional<double> seconds_left(double now) const;

  TimeEstimate* estimate_ = nullptr;
  WorkPart* part_ = nullptr;
  double start_ = 0;
  std::atomic<double> done_ = 0;
  std::atomic<double> reported_at_ = HUGE_VAL;  ///< Infinite unless report() set `done_` last.
  std::vector<WorkPart*> running_;
};

}  // namespace gramian

#endif

#include "base/time_estimate.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gramian {
namespace {

/// Work that has run for less time than this says too little about its pace.
constexpr double least_seconds_to_measure = 0.5;
/// The estimate follows a change within about this share of the time so far.
constexpr double smoothing_share = 0.04;
/// Work that has outlasted its estimate is not about to end. So the estimate is at least this share
/// of the time so far, and at least a second.
constexpr double least_share_left = 0.04;
constexpr double longest_silence = 1;
constexpr double seconds_of_a_long_fit = 600;
/// The first estimates can be far too high, so they lead to no advice.
constexpr double seconds_before_advice = 10;

thread_local WorkPart* part_of_this_thread = nullptr;

}  // namespace

TimeEstimate::TimeEstimate(std::function<double()> clock) : clock_(std::move(clock)) {}

bool TimeEstimate::is_overdue() const {
  const double due = overdue_at_;
  return std::isfinite(due) && clock_() >= due;
}

void TimeEstimate::describe(Progress& progress) {
  const std::lock_guard lock(mutex_);
  const double now = clock_();
  if (root_ != nullptr) {
    move_toward(root_->seconds_left(now), now);
    overdue_at_ = now + longest_silence;
  }
  progress.seconds = now;
  progress.seconds_left = seconds_left_;
  progress.suggests_approximation = could_be_approximate_ && seconds_left_ &&
                                    now >= seconds_before_advice &&
                                    now + *seconds_left_ > seconds_of_a_long_fit;
}

// Estimates are wrong by factors, so they are averaged as logarithms.
void TimeEstimate::move_toward(std::optional<double> measured, double now) {
  const double passed = now - std::exchange(described_at_, now);
  const double spent = now - root_->start_;
  const double least = std::max(1.0, least_share_left * spent);
  if (measured) measured = std::max(*measured, least);
  if (!seconds_left_) {
    seconds_left_ = measured;
    return;
  }
  const double counted_down = std::max(*seconds_left_ - passed, least);
  const double pull = -std::expm1(-passed / (smoothing_share * spent));
  seconds_left_ = counted_down * std::pow(measured.value_or(counted_down) / counted_down, pull);
}

WorkPart::WorkPart(WorkMeter& whole, double share) : WorkPart(whole.estimate_, &whole, share) {}

WorkPart::WorkPart(TimeEstimate* estimate, WorkMeter* whole, double share)
    : estimate_(estimate), whole_(whole), share_(share) {
  if (estimate_ == nullptr) return;
  start_ = estimate_->clock_();
  const std::lock_guard lock(estimate_->mutex_);
  if (whole_ != nullptr) {
    whole_->running_.push_back(this);
  } else if (estimate_->root_ == nullptr) {
    estimate_->root_ = this;
    estimate_->overdue_at_ = start_ + longest_silence;
  } else {
    estimate_ = nullptr;
    return;
  }
  enclosing_ = std::exchange(part_of_this_thread, this);
}

WorkPart::~WorkPart() {
  if (estimate_ == nullptr) return;
  part_of_this_thread = enclosing_;
  const std::lock_guard lock(estimate_->mutex_);
  if (whole_ != nullptr) {
    std::erase(whole_->running_, this);
    whole_->add(share_);
  } else {
    estimate_->root_ = nullptr;
    estimate_->overdue_at_ = HUGE_VAL;
    estimate_->seconds_left_.reset();
  }
}

std::optional<double> WorkPart::seconds_left(double now) const {
  return meter_ == nullptr ? std::nullopt : meter_->seconds_left(now);
}

// The time before the meter began counts as done, but says nothing about the pace.
double WorkPart::share_done(double now) {
  if (const auto left = seconds_left(now)) last_share_done_ = 1 - *left / (now - start_ + *left);
  return last_share_done_;
}

TimedFit::TimedFit(TimeEstimate* estimate, bool could_be_approximate) : all_(estimate, nullptr, 1) {
  if (all_.estimate_ == nullptr) return;
  const std::lock_guard lock(estimate->mutex_);
  estimate->could_be_approximate_ = could_be_approximate;
}

WorkMeter::WorkMeter(TimeEstimate* estimate) {
  if (estimate == nullptr) return;
  // Only a part's own thread changes its meter, so that thread may read it without the lock.
  WorkPart* const part = part_of_this_thread;
  if (part == nullptr || part->estimate_ != estimate || part->meter_ != nullptr) return;
  estimate_ = estimate;
  part_ = part;
  start_ = estimate->clock_();
  const std::lock_guard lock(estimate->mutex_);
  part->meter_ = this;
}

WorkMeter::~WorkMeter() {
  if (is_idle()) return;
  const std::lock_guard lock(estimate_->mutex_);
  part_->meter_ = nullptr;
}

void WorkMeter::report(double share_done) {
  if (is_idle()) return;
  done_ = share_done;
  reported_at_ = estimate_->clock_();
}

void WorkMeter::add(double share) {
  if (is_idle()) return;
  done_ += share;
  reported_at_ = HUGE_VAL;
}

std::optional<double> WorkMeter::seconds_left(double now) const {
  double done = done_;
  for (WorkPart* part : running_) done += part->share_ * part->share_done(now);
  if (now - start_ < least_seconds_to_measure || !(done > 0)) return std::nullopt;
  const double then = running_.empty() ? std::min(reported_at_.load(), now) : now;
  return std::max((then - start_) / done - (now - start_), 0.0);
}

}  // namespace gramian

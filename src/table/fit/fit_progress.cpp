#include "table/fit/fit_progress.h"

#include <algorithm>

#include "gramian/error.h"

namespace gramian {
namespace {

constexpr std::size_t progress_steps = 1000;
/// No stage knows beforehand how many fits it will need. After so many it is shown as half done.
constexpr double fits_in_half_a_stage = 100;

/// How much a count has risen. One that has fallen belongs to a new call.
template <class Count>
Count rise_of(Count before, Count now) {
  return now < before ? now : now - before;
}

}  // namespace

FitProgress::FitProgress(const Context& context, const FitObserver& observer)
    : outer_(context), observer_(observer), context_(context), whole_{.problems = progress_steps} {
  if (context.on_progress) context_.on_progress = [this](const Progress& one) { report(one); };
}

void FitProgress::begin(std::string_view stage, double share) {
  if (outer_.stop.stop_requested()) throw Cancelled();
  if (observer_.on_stage) observer_.on_stage(stage);
  stage_start_ = stage_end_;
  stage_end_ += share * (1 - stage_end_);
  fits_in_stage_ = 0;
  if (outer_.on_progress) report({});
}

void FitProgress::report(const Progress& of_call) {
  const std::lock_guard lock(mutex_);
  fits_in_stage_ +=
      static_cast<double>(rise_of(last_of_call_.problems_done, of_call.problems_done));
  whole_.iterations += rise_of(last_of_call_.iterations, of_call.iterations);
  whole_.gap = of_call.gap;
  whole_.seconds_left = of_call.seconds_left;
  whole_.suggests_approximation = of_call.suggests_approximation;
  last_of_call_ = of_call;
  const double within = fits_in_stage_ / (fits_in_stage_ + fits_in_half_a_stage);
  const double done = stage_start_ + within * (stage_end_ - stage_start_);
  whole_.problems_done =
      std::max(whole_.problems_done, static_cast<std::size_t>(done * progress_steps));
  const auto now = std::chrono::steady_clock::now();
  if (now - last_report_ < std::chrono::milliseconds(100)) return;
  last_report_ = now;
  whole_.seconds = std::chrono::duration<double>(now - start_).count();
  outer_.on_progress(whole_);
}

}  // namespace gramian

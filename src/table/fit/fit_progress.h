#ifndef GRAMIAN_TABLE_FIT_FIT_PROGRESS_H
#define GRAMIAN_TABLE_FIT_FIT_PROGRESS_H

#include <chrono>
#include <mutex>
#include <string_view>

#include "gramian/table.h"

namespace gramian {

/// Joins the progress of a fit's many calls, each of which counts from nothing, into one count that
/// never falls. The time left is that of the present call.
class FitProgress {
 public:
  /// Both must outlive this.
  FitProgress(const Context& context, const FitObserver& observer);

  /// The context for every call of the fit.
  [[nodiscard]] const Context& context() const { return context_; }

  /// Tells the observer what comes next, which is about this share of the work that is left.
  /// Throws Cancelled if the caller has asked to stop.
  void begin(std::string_view stage, double share);

 private:
  void report(const Progress& of_call);

  const Context& outer_;
  const FitObserver& observer_;
  Context context_;
  std::mutex mutex_;
  double stage_start_ = 0;
  double stage_end_ = 0;
  double fits_in_stage_ = 0;
  Progress last_of_call_;
  Progress whole_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point last_report_;
};

}  // namespace gramian

#endif

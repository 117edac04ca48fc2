#include "compress/class_check.h"

#include "compress/teacher.h"
#include "evaluate/folds.h"

namespace gramian {
namespace {

constexpr std::size_t most_rows_to_check = 10'000;
/// A class of fewer rows may lose most of them by chance.
constexpr std::size_t fewest_rows_of_a_checked_class = 5;

}  // namespace

ClassCheck::ClassCheck(const CompressionJob& job, const Predictor& original, const Context& context)
    : job_(job), context_(context) {
  if (!is_classifier(original) && !is_one_class(original)) return;
  rows_ = job.rows.select(sample_groups(group_rows(job.rows.size(), {}), most_rows_to_check, 0));
  original_ = job.answers_of(original, rows_, context);
  for (const double label : original_) ++sizes_[label];
}

KeptClass ClassCheck::weakest(const Predictor& machine) const {
  if (sizes_.empty()) return {};
  const std::vector<double> found = job_.answers_of(machine, rows_, context_);
  std::map<double, std::size_t> kept;
  for (std::size_t row = 0; row < found.size(); ++row)
    kept[original_[row]] += found[row] == original_[row] ? 1 : 0;
  KeptClass weakest;
  for (const auto& [label, size] : sizes_) {
    const KeptClass own = {size, kept[label]};
    if (size >= fewest_rows_of_a_checked_class && own.share() < weakest.share()) weakest = own;
  }
  return weakest;
}

}  // namespace gramian

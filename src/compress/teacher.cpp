#include "compress/teacher.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "data/arrays.h"
#include "data/row_storage.h"
#include "model/cell_sums.h"
#include "model/evaluator.h"
#include "model/votes.h"

namespace gramian {
namespace {

/// The worst-case error, in margins, that a classifier's decision value may have. True errors are
/// far below such a bound, and a student is much less accurate than either.
constexpr double teacher_error_bound = 0.25;

/// A class scores half its decision value against its strongest rival. So the winner's lead is the
/// decision value of the pair that decides.
void write_class_scores(std::span<const double> pairs, std::span<double> scores) {
  if (scores.size() == 1) {
    scores[0] = -pairs[0];
    return;
  }
  std::ranges::fill(scores, HUGE_VAL);
  auto value = pairs.begin();
  for (std::size_t first = 0; first < scores.size(); ++first) {
    for (std::size_t second = first + 1; second < scores.size(); ++second, ++value) {
      scores[first] = std::min(scores[first], *value / 2);
      scores[second] = std::min(scores[second], -*value / 2);
    }
  }
}

std::size_t coefficient_count(const KernelSums& sums) {
  std::size_t count = sums.offsets.size();
  for (const KernelSums::Run& run : sums.runs) count += run.coefficients.size();
  if (!sums.cells) return count;
  for (const Expansion& cell : sums.cells->cells)
    count += coefficient_count(cell.evaluator().sums());
  return count;
}

}  // namespace

bool is_one_class(const Predictor& machine) {
  const auto* svm = std::get_if<Model>(&machine.model);
  return svm != nullptr && svm->data().formulation == Formulation::one_class;
}

bool is_classifier(const Predictor& machine) {
  return !machine.classes.empty() && !is_one_class(machine);
}

bool gives_probabilities(const Predictor& machine) {
  const auto* svm = std::get_if<Model>(&machine.model);
  return machine.fits_probabilities() || !machine.sigmoids.empty() ||
         (svm != nullptr && svm->has_probabilities());
}

Matrix teacher_scores(const Predictor& teacher, const Rows& rows, const Runtime& runtime) {
  const Expansion& functions = teacher.expansion();
  if (!is_classifier(teacher) || teacher.kind() != MachineKind::svm)
    return functions(rows, runtime.context());
  const std::size_t classes = teacher.classes.size();
  Matrix scores = zeros(rows.size(), classes == 2 ? 1 : classes);
  const auto is_close = [](std::span<const double> /*values*/, std::span<const double> errors) {
    return std::ranges::max(errors) <= teacher_error_bound;
  };
  const auto keep = [&scores](std::size_t row, std::span<const double> pairs) {
    write_class_scores(pairs, row_of(scores, row));
  };
  functions.evaluator().evaluate(rows, {teacher_error_bound, is_close}, keep, runtime);
  return scores;
}

std::vector<double> labels_of(const Predictor& machine, const Rows& rows, const Context& context) {
  if (!is_classifier(machine) || machine.kind() == MachineKind::svm)
    return machine.evaluate(rows, {}, context).labels;
  std::vector<double> labels(rows.size());
  const auto keep = [&](std::size_t row, std::span<const double> scores) {
    labels[row] = machine.classes[leading_class(scores)];
  };
  // The best class of most rows leads by more than this.
  constexpr double usual_lead = 1;
  machine.expansion().evaluator().evaluate(rows, {usual_lead, is_leader_certain}, keep,
                                           Runtime(context));
  return labels;
}

std::size_t bytes_of(const Expansion& functions) {
  const RowStorage& centres = functions.centres().storage();
  std::size_t bytes =
      sizeof(double) * (centres.stored_values() + coefficient_count(functions.evaluator().sums())) +
      sizeof(Index) * centres.indices.size();
  for (const std::string& text : centres.strings) bytes += text.size();
  return bytes;
}

}  // namespace gramian

#include "compress/lesson.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/random.h"
#include "compress/kernel_tile.h"
#include "compress/mixed_rows.h"
#include "compress/teacher.h"
#include "data/arrays.h"
#include "data/concatenate.h"
#include "data/row_storage.h"
#include "evaluate/metrics.h"
#include "model/cell_sums.h"

namespace gramian {
namespace {

/// The log odds that a row on the teacher's margin is given. Sharper targets spend the student on
/// the boundary itself, and softer ones keep the order of the rows that are further from it.
constexpr double log_odds_at_margin = 3;
/// What a row far from the boundary counts for, beside one on it.
constexpr double least_importance = 0.03;
/// A row's importance falls by a factor of e over so many log odds.
constexpr double importance_log_odds = 3;

/// A lesson holds about so many numbers of real rows at most, and as many of mixed rows.
constexpr std::size_t most_lesson_values = 50'000'000;
constexpr std::size_t most_real_rows = 300'000;
/// The student has to see several rows for each number that it learns.
constexpr std::size_t mixed_rows_per_parameter = 8;
constexpr std::size_t fewest_mixed_rows = 4000;
constexpr std::size_t most_mixed_rows = 400'000;
/// The multiply-adds that the teacher may spend on mixed rows.
constexpr std::size_t most_teaching_work = 400'000'000'000;

/// A centre that has moved is dense. That is no gain where rows are very wide and nearly empty.
bool repays_dense_centres(const Rows& rows) {
  constexpr std::size_t few_columns = 512;
  constexpr std::size_t most_growth = 16;
  return rows.columns() <= few_columns ||
         rows.size() * rows.columns() <= most_growth * rows.storage().stored_values();
}

/// How far each row's best class is ahead of the next.
std::vector<double> leads_of(const Matrix& scores) {
  std::vector<double> leads(scores.rows);
  std::vector<double> own;
  for (std::size_t row = 0; row < scores.rows; ++row) {
    own.assign(row_of(scores, row).begin(), row_of(scores, row).end());
    if (own.size() == 1) own.push_back(0);
    std::ranges::partial_sort(own, own.begin() + 2, std::greater());
    leads[row] = own[0] - own[1];
  }
  return leads;
}

/// Turns a classifier's scores into log odds.
double log_odds_factor(MachineKind teacher, const Matrix& scores) {
  if (teacher == MachineKind::logistic) return 1;
  // Under a small C most rows lie within the margin, and a perceptron has no margin at all.
  const double usual = median_of(leads_of(scores));
  const double margin = teacher == MachineKind::perceptron ? usual / 2 : std::min(usual, 1.0);
  return margin > 0 ? log_odds_at_margin / margin : 1;
}

std::vector<double> importance_of(const Lesson& lesson, const Matrix& scores, double spread) {
  if (!lesson.is_for_classes && !lesson.fixed_offset) return std::vector(scores.rows, 1.0);
  std::vector<double> importance = leads_of(scores);
  for (double& value : importance) value = least_importance + std::exp(-value / spread);
  return importance;
}

std::size_t mixed_row_count(const Expansion& teacher, std::size_t vectors, std::size_t outputs,
                            std::size_t features) {
  const KernelSums& sums = teacher.evaluator().sums();
  constexpr std::size_t entry_cost = 32;  // Of the function that follows the distance.
  const std::size_t cost = 1 + sums.centres.size() * (features + outputs + entry_cost) /
                                   (sums.cells ? sums.cells->cells.size() : 1);
  const std::size_t numbers = features + outputs;
  return std::max(fewest_mixed_rows,
                  std::min({mixed_rows_per_parameter * vectors * numbers, most_mixed_rows,
                            most_teaching_work / cost, most_lesson_values / numbers}));
}

Rows at_most(std::size_t count, const Rows& rows, std::mt19937_64& random) {
  if (rows.size() <= count) return rows;
  std::vector<Index> ids = all_indices(rows.size());
  shuffle(ids, random);
  ids.resize(count);
  return rows.select(ids);
}

}  // namespace

bool can_move_centres(const Kernel& kernel, const Rows& rows) {
  return !rows.is_text() && has_slopes(kernel) && repays_dense_centres(rows);
}

Lesson make_lesson(const Predictor& teacher, const Rows& rows, const Rows& centres,
                   std::size_t vectors, bool moves, std::mt19937_64& random,
                   const Runtime& runtime) {
  Lesson lesson;
  lesson.kernel = teacher.kernel();
  lesson.is_for_classes = is_classifier(teacher);
  if (is_one_class(teacher)) lesson.fixed_offset = teacher.expansion().offsets()[0];
  const std::size_t width = moves ? rows.columns() : rows.storage().stored_values() / rows.size();
  const std::size_t most =
      std::max(2 * vectors,
               std::min(most_real_rows, most_lesson_values / (1 + width + teacher.classes.size())));
  lesson.rows = concatenate(at_most(most, rows, random), at_most(most / 2, centres, random));
  if (moves && lesson.rows.is_sparse())
    lesson.rows = Rows::dense(as_matrix(lesson.rows).values, lesson.rows.columns());
  lesson.targets = teacher_scores(teacher, lesson.rows, runtime);
  if (lesson.is_for_classes) lesson.factor = log_odds_factor(teacher.kind(), lesson.targets);
  const double spread = lesson.is_for_classes
                            ? importance_log_odds / lesson.factor
                            : std::max(moments_of(lesson.targets.values).deviation, 1e-300);
  if (moves) {
    const std::size_t count = mixed_row_count(teacher.expansion(), vectors, lesson.targets.columns,
                                              lesson.rows.columns());
    // A detector must also know what to say of rows that are unlike the real ones.
    const MixedRows mixed =
        mix_rows(view_of_rows(lesson.rows), importance_of(lesson, lesson.targets, spread), count,
                 is_one_class(teacher), random, runtime);
    append(teacher_scores(teacher, mixed.rows, runtime), lesson.targets);
    lesson.rows = concatenate(lesson.rows, mixed.rows);
    lesson.spacing = mixed.spacing;
  }
  lesson.importance = importance_of(lesson, lesson.targets, spread);
  for (double& target : lesson.targets.values) target *= lesson.factor;
  return lesson;
}

}  // namespace gramian

#include "table/fit/anomaly_boundary.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/arrays.h"
#include "evaluate/folds.h"
#include "table/fit/repeated_rows.h"

namespace gramian {
namespace {

/// A machine of fewer rows finds new rows stranger, which puts the boundary too far out. That
/// matters most on small tables, where many folds cost little.
constexpr std::size_t fewest_detector_folds = 5;
constexpr std::size_t most_detector_folds = 20;
/// With so many effective rows, a rate of 1% varies by about 0.07 points from fit to fit.
constexpr std::size_t enough_normal_rows = 20000;
/// The share of the time that is left which may go to the detector itself. The rest is for folds.
constexpr double time_for_detector = 0.5;
/// The kernel is widened if it has faded to this share at the boundary.
constexpr double faint_share = 0.1;
/// At this share, rows beyond the boundary can hardly be told from those on it.
constexpr double vanished_share = 1e-3;
constexpr int most_widenings = 4;
/// A warning is given if the correction for groups or weights takes more than this share of nu.
constexpr double large_correction = 1.0 / 3;

/// Puts the scores of different machines on one scale. A machine's sums grow with its rows, and so
/// does its rho. The reach of a row is 0 on the machine's own boundary, and 1 where the kernel has
/// faded to nothing.
class Reach {
 public:
  explicit Reach(const TableModelData& model)
      : tolerance_(std::get<Model>(model.machine.model).data().tolerance),
        rho_(std::max(std::abs(std::get<Model>(model.machine.model).data().rho[0]), tolerance_)) {}

  [[nodiscard]] double of(double score) const { return (score + tolerance_) / rho_; }
  [[nodiscard]] double score_at(double reach) const { return reach * rho_ - tolerance_; }
  /// A kernel that does not fade, as the linear one, may reach far beyond 1.
  [[nodiscard]] bool has_faded(double score, double share) const {
    return std::abs(1 - of(score)) <= share;
  }

 private:
  double tolerance_;
  double rho_;
};

/// Without those that the target marks as anomalies.
std::vector<Index> normal_rows(const DetailedPlan& plan, std::vector<Index> rows) {
  if (!plan.targets.empty()) std::erase_if(rows, [&](Index row) { return plan.targets[row] == 1; });
  return rows;
}

std::vector<Split> detector_splits(const Prepared& part, std::uint64_t seed) {
  const RowLinks& links = part.problem.links;
  const auto one_class = group_rows(part.rows.size(), {});
  if (links.times.empty()) {
    return links.splits(one_class,
                        std::clamp(enough_normal_rows / part.rows.size(), fewest_detector_folds,
                                   most_detector_folds),
                        seed);
  }
  std::vector<Split> periods = links.splits(one_class, fewest_detector_folds - 1, seed);
  periods.resize(std::min(periods.size(), most_periods_to_calibrate));
  return periods;
}

bool are_enough(const PartTrainer& trainer, const std::vector<Index>& rows) {
  return effective_rows(rows.size(), gather(trainer.plan().weights, rows),
                        trainer.links(rows).observations({})) >= enough_normal_rows;
}

struct HeldOutReaches {
  std::vector<Index> rows;
  std::vector<double> reaches;
  bool was_cut = false;
};

HeldOutReaches hold_out_normal_rows(const PartTrainer& trainer, const Prepared& part,
                                    const Recipe& recipe, Deadline deadline,
                                    const Context& context) {
  HeldOutReaches found;
  if (part.rows.size() < fewest_rows_to_hold_out) return found;
  for (const Split& split : detector_splits(part, trainer.plan().request.seed)) {
    if (found.was_cut || are_enough(trainer, found.rows)) break;
    found.was_cut = !deadline.attempt(context, [&](const Context& timed) {
      const auto fold = trainer.prepare(gather(part.rows, split.train));
      const std::vector<Index> rows = trainer.sample(
          normal_rows(trainer.plan(), gather(part.rows, split.test)), most_held_out_rows);
      if (!fold || rows.empty()) return;
      const TableModelData model =
          trainer.train(*fold, recipe.tuned.chosen, timed, recipe.approximation);
      const TablePredictions predicted = trainer.predict(model, rows, timed);
      for (const double score : predicted.anomaly_scores)
        found.reaches.push_back(Reach(model).of(score));
      append(rows, found.rows);
    });
  }
  return found;
}

/// Requires a row.
TableCalibration calibrate_detector(const PartTrainer& trainer, const TableModelData& model,
                                    const HeldOutReaches& held_out, double nu,
                                    const Context& context) {
  UnseenRows unseen;
  unseen.features = trainer.encode(model.encoder, held_out.rows);
  unseen.weights = gather(trainer.plan().weights, held_out.rows);
  unseen.links = trainer.links(held_out.rows);
  std::vector<double>& scores = unseen.predicted.anomaly_scores =
      model.predict_encoded(unseen.features, context).anomaly_scores;
  const Reach reach(model);
  const bool is_exact = model.machine.expansion().approximation() == ApproximateMethod::none;
  for (std::size_t row = 0; row < scores.size(); ++row) {
    // A row inside the boundary is no support vector, so the machine would be the same without it.
    // Its own score is then nearly a held-out score: the row still had its small say in the
    // encoder, in gamma and in the count that nu is a share of. A group or a time would tie it to
    // others, and any row may shape an approximate machine.
    const bool is_inside = reach.of(scores[row]) < 0 && held_out.reaches[row] < 0;
    if (!is_inside || !is_exact || !trainer.plan().links.empty())
      scores[row] = reach.score_at(held_out.reaches[row]);
  }
  return calibrate_table_model(model, unseen, 1 - nu, context);
}

/// With too few rows for nu, the boundary lies just beyond them all.
double boundary_for(const ScoreRanks& ranks, double nu) {
  return ranks.bound(nu).value_or(ranks.scores.back());
}

/// Makes the score that is now `boundary` 0. So the score stays an expansion, and its sign decides.
void move_boundary(TableModelData& model, double boundary) {
  ModelData machine = std::get<Model>(model.machine.model).data();
  machine.rho[0] -= boundary;
  model.machine.model = Model(std::move(machine));
  if (!model.calibration) return;
  for (double& score : model.calibration->ranks.scores) score -= boundary;
}

/// A new group might score above all the others. The boundary keeps back a part of nu for that, and
/// this is how much more it keeps back than for independent rows.
double correction_for_groups(const ScoreRanks& ranks) {
  return 1 / static_cast<double>(ranks.units + 1) - 1 / static_cast<double>(ranks.rows + 1);
}

void warn_of_rate(TableModelData& model, std::string message) {
  model.machine.warnings.push_back({Warning::Kind::data, std::move(message)});
}

/// Only a gamma that the fit chose may be changed.
bool widen(const Prepared& part, Recipe& recipe) {
  Trial& trial = recipe.tuned.chosen;
  if (trial.gamma == 0 || !part.space.gamma.empty()) return false;
  trial.gamma /= 4;
  return true;
}

}  // namespace

void set_boundary(const DetailedPlan& plan, TableModelData& model, TableCalibration calibration,
                  double nu) {
  const ScoreRanks& ranks = calibration.ranks;
  const double boundary = boundary_for(ranks, nu);
  if (!ranks.bound(nu)) {
    warn_of_rate(model,
                 fmt::format("there are too few rows for a false-alarm rate of {}, which "
                             "needs {:.0f}: there are {}, so the rate is at most {:.2g}",
                             nu, units_needed(1 - nu), evidence_text(ranks), ranks.tails.back()));
  } else if ((!plan.links.groups.empty() || !plan.weights.empty()) &&
             correction_for_groups(ranks) > large_correction * nu) {
    warn_of_rate(model,
                 fmt::format("the false-alarm rate is at most {}, but may be far lower, so that "
                             "anomalies are missed: there are {}",
                             nu, evidence_text(ranks)));
  }
  if (Reach(model).has_faded(boundary, vanished_share)) {
    warn_of_rate(model,
                 "too many normal rows lie beyond the kernel's reach, so it may flag no row at "
                 "all; give a smaller --gamma or a larger --nu");
  }
  model.calibration = std::move(calibration);
  move_boundary(model, boundary);
}

TrainedModel train_detector(const PartTrainer& trainer, const Prepared& part, Recipe recipe,
                            std::optional<TrainedModel> so_far, Deadline deadline,
                            const Context& context) {
  const double nu = recipe.tuned.chosen.options.nu;
  const std::size_t rows_so_far = so_far ? so_far->rows : 0;
  TrainedModel trained = train_in_time(trainer, part, recipe, std::move(so_far),
                                       deadline.share(time_for_detector), context);
  if (trained.rows == rows_so_far) return trained;  // Its boundary is set already.
  recipe.approximation = as_taken_by(trained.model.machine, recipe.approximation);
  const Prepared used = trainer.prepare(trainer.sample(part.rows, trained.rows)).value_or(part);
  HeldOutReaches held_out = hold_out_normal_rows(trainer, used, recipe, deadline, context);
  trained.lacks_folds = held_out.was_cut;
  if (held_out.rows.empty()) {
    warn_of_rate(
        trained.model,
        fmt::format("{} to hold any out, so more than a share {} of new normal rows may "
                    "be flagged, and there are no p-values",
                    held_out.was_cut ? "there was no time" : "there are too few rows", nu));
    return trained;
  }
  TableCalibration calibration = calibrate_detector(trainer, trained.model, held_out, nu, context);
  // With heavy tails, a narrow kernel cannot tell the outermost normal rows from any beyond them.
  for (int round = 0; round < most_widenings && !trained.lacks_folds; ++round) {
    if (!Reach(trained.model).has_faded(boundary_for(calibration.ranks, nu), faint_share) ||
        !widen(used, recipe)) {
      break;
    }
    trained.lacks_folds = !deadline.attempt(context, [&](const Context& timed) {
      held_out = hold_out_normal_rows(trainer, used, recipe, {}, timed);
      TableModelData wider = trainer.train(used, recipe.tuned.chosen, timed, recipe.approximation);
      calibration = calibrate_detector(trainer, wider, held_out, nu, timed);
      trained.model = std::move(wider);
    });
  }
  set_boundary(trainer.plan(), trained.model, std::move(calibration), nu);
  return trained;
}

}  // namespace gramian

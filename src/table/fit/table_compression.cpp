// Compresses a table model's machine, and calibrates the result again.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "compress/compression.h"
#include "data/arrays.h"
#include "data/concatenate.h"
#include "data/duplicates.h"
#include "data/row_storage.h"
#include "model/warnings.h"
#include "table/cells/unicode_text.h"
#include "table/fit/anomaly_boundary.h"
#include "table/fit/repeated_rows.h"
#include "table/fit/row_roles.h"
#include "table/fit/stand_in.h"
#include "table/fit/target.h"

namespace gramian {
namespace {

/// These say which rows the model is for, and so stay true. The others describe the original.
bool outlasts_compression(std::string_view fact) {
  return fact.ends_with(" column") || fact.starts_with("class ") || fact == "training rows" ||
         fact == "compressed from";
}

/// Compression keeps the functions of a small or a linear machine.
bool have_same_functions(const Predictor& one, const Predictor& other, const Rows& rows,
                         const Context& context) {
  return std::ranges::equal(
      one.expansion()(rows, context).values, other.expansion()(rows, context).values,
      [](double a, double b) { return std::abs(a - b) <= 1e-9 * std::max(std::abs(a), 1.0); });
}

class TableCompressor {
 public:
  TableCompressor(const TableModelData& model, const Table& table, const CompressOptions& options,
                  const Context& context)
      : model_(model), table_(table), options_(options), context_(context) {
    plan_.task = model.task;
    plan_.classes = model.classes;
    plan_.threshold = model.threshold;
    features_ = model.encoder.encode(table, plan_.warnings, model.target);
    plan_.rows = all_indices(table.size());
    read_targets();
    read_roles();
    if (plan_.rows.size() < table.size()) features_ = features_.select(plan_.rows);
    link_copies();
  }

  TableCompression run() && {
    const CompressedMachine compressed = compress_machine(make_job(), options_, context_);
    add_warnings(compressed.result.warnings, plan_.warnings);
    TableModelData result = with_machine(compressed.result.machine);
    result.compression = compressed.result.compression;
    if (!model_.compression)
      result.facts.emplace_back("compressed from", name_of(model_.machine.kind()));
    if (have_same_functions(result.machine, model_.machine, features_.select(compressed.held_out),
                            context_)) {
      measure_remoteness_again(result);
    } else {
      std::erase_if(result.facts,
                    [](const auto& fact) { return !outlasts_compression(fact.first); });
      // A detector's nu is the false-alarm rate that was asked for.
      std::erase_if(result.parameters,
                    [this](const auto& entry) { return !is_detector() || entry.first != "nu"; });
      calibrate_again(compressed, result);
    }
    return {TableModel(std::move(result)), std::move(plan_.warnings)};
  }

 private:
  [[nodiscard]] bool is_detector() const { return model_.task == TableTask::anomaly; }

  void warn(std::string message) {
    plan_.warnings.push_back({Warning::Kind::data, std::move(message)});
  }

  [[nodiscard]] TableModelData with_machine(const Predictor& machine) const {
    TableModelData model = model_;
    model.machine = machine;
    return model;
  }

  void read_targets() {
    const TableColumn* column = model_.find_target(table_);
    if (column == nullptr) return;
    std::vector<double> targets = model_.read_target(table_, plan_.warnings);
    const auto is_missing = [](double target) { return std::isnan(target); };
    if (std::ranges::all_of(targets, is_missing)) return;
    if (is_detector()) {
      std::ranges::replace_if(targets, is_missing, 0.0);
    } else {
      plan_.rows = rows_with_target(table_, *column, model_.target_rules, targets, plan_.warnings);
    }
    plan_.targets = std::move(targets);
    if (model_.task != TableTask::classification) return;
    const std::size_t unknown =
        std::erase_if(plan_.rows, [this](Index row) { return plan_.targets[row] < 0; });
    if (plan_.rows.empty()) {
      throw InputError(fmt::format("{}: no value of {} is one of the model's classes",
                                   table_.source, quote_cell(model_.target)));
    }
    if (unknown > 0)
      warn(fmt::format("{} rows are left out, since training did not see their class", unknown));
  }

  /// The weights, the groups and the times are in the columns that had them in training.
  void read_roles() {
    const auto column_for = [this](const std::string& role) {
      std::string name = fact_of(model_, role + " column");
      if (name.empty() || table_.find(name) != nullptr) return name;
      const std::string fault =
          fmt::format("the table lacks the fit's column of {}s, {}", role, quote_cell(name));
      if (role == "weight") {
        warn(fault + ", so every row counts once");
      } else {
        missing_link_ = fault;
      }
      return std::string();
    };
    plan_.request.weight_column = column_for("weight");
    plan_.request.group_column = column_for("group");
    plan_.request.time_column = column_for("time");
    if (!plan_.rows.empty()) plan_row_roles(table_, plan_);
    if (!missing_link_.empty()) warn(missing_link_ + ", so the held-out scores may be too good");
  }

  /// By the rule of a fit. Even a row without copies is linked, to itself, or else compression
  /// would go by a rule of its own.
  void link_copies() {
    if (!plan_.links.empty() || plan_.rows.empty()) return;
    std::vector<Index> originals = first_equal_rows(features_, Runtime(context_));
    if (count_copies(model_.encoder, features_, originals, plan_.warnings) == 0)
      originals = all_indices(originals.size());
    release_usual_rows(originals);
    plan_.links.originals.resize(table_.size());
    for (std::size_t k = 0; k < originals.size(); ++k)
      plan_.links.originals[plan_.rows[k]] = plan_.rows[originals[k]];
  }

  CompressionJob make_job() {
    CompressionJob job = {model_.machine, features_};
    job.truth = gather(plan_.targets, plan_.rows);
    job.weights = gather(plan_.weights, plan_.rows);
    job.links = plan_.links.select(plan_.rows);
    job.answer = std::bind_front(&TableCompressor::answers, this);
    if (!can_have_stand_in(model_) || (job.truth.empty() && !is_detector())) return job;
    job.train_alike = [this](std::span<const Index> rows) {
      has_stand_in_ = true;
      return train_stand_in(model_, problem_for_stand_in(model_, plan_, features_), rows,
                            options_.seed, context_);
    };
    return job;
  }

  [[nodiscard]] std::vector<double> answers(const Predictor& machine, const Rows& rows) const {
    // Without a threshold the labels need no probabilities, which a stand-in then lacks.
    if (model_.task == TableTask::classification && !model_.threshold)
      return machine.evaluate(rows, {}, context_).labels;
    return with_machine(machine).predict_encoded(rows, context_).values;
  }

  /// The centres of a compressed or a low-rank model need not be training rows, and then do not
  /// show this. The background is a sample of those rows.
  [[nodiscard]] bool holds_training_rows() const {
    if (model_.background.size() == 0) return false;
    const std::vector<Index> first =
        first_equal_rows(concatenate(features_, model_.background), Runtime(context_));
    const auto is_in_table = [this](Index row) { return std::cmp_less(row, features_.size()); };
    const auto found =
        std::ranges::count_if(std::span(first).subspan(features_.size()), is_in_table);
    return 4 * static_cast<std::size_t>(found) > model_.background.size();
  }

  /// The rest of a calibration depends only on the functions, but this depends on the centres.
  void measure_remoteness_again(TableModelData& result) const {
    if (model_.task != TableTask::regression || !result.calibration ||
        result.machine.centres().size() == model_.machine.centres().size()) {
      return;
    }
    result.calibration->remoteness =
        Remoteness::of(result.machine.kernel(), result.machine.centres(), features_,
                       answers(result.machine, features_), context_);
  }

  /// `rows` are places among the plan's rows.
  [[nodiscard]] UnseenRows unseen_by(const Predictor& machine, std::span<const Index> rows) const {
    const std::vector<Index> in_table = gather(plan_.rows, rows);
    UnseenRows unseen;
    unseen.features = features_.select(rows);
    unseen.predicted = with_machine(machine).predict_encoded(unseen.features, context_);
    if (!is_detector()) unseen.truth = gather(plan_.targets, in_table);
    unseen.weights = gather(plan_.weights, in_table);
    unseen.links = plan_.links.select(in_table);
    return unseen;
  }

  /// Why the held-out rows cannot calibrate the result, or nothing if they can.
  std::string obstacle_to_calibration(const CompressedMachine& compressed) {
    if (plan_.targets.empty() && !is_detector())
      return fmt::format("there are no values of the target {}", quote_cell(model_.target));
    std::string seen = "the model was trained on these rows";
    if (compressed.has_seen_held_out) return seen;
    if (has_stand_in_ || !holds_training_rows()) return missing_link_;
    warn(seen + ", so the held-out scores are too good; rows that it has not seen give true ones");
    return seen;
  }

  void calibrate_again(const CompressedMachine& compressed, TableModelData& result) {
    const std::string obstacle = obstacle_to_calibration(compressed);
    if (is_detector()) {
      set_boundary_again(compressed, result);
    } else if (obstacle.empty()) {
      result.calibration =
          calibrate_table_model(result, unseen_by(compressed.scored, compressed.held_out),
                                usual_confidence_level, context_);
      result.calibration->is_never_negative =
          model_.calibration && model_.calibration->is_never_negative &&
          std::ranges::min(gather(plan_.targets, plan_.rows)) >= 0;
    }
    if (obstacle.empty()) return;
    result.calibration.reset();
    if (!model_.calibration) return;
    warn(fmt::format("{}, so the compressed model is not calibrated: it gives no {}", obstacle,
                     is_detector() ? "p-values, and may raise more false alarms than the original"
                     : model_.task == TableTask::regression ? "intervals"
                                                            : "sets of classes"));
  }

  [[nodiscard]] std::vector<Index> normal_among(std::vector<Index> rows) const {
    if (!plan_.targets.empty())
      std::erase_if(rows, [this](Index row) { return plan_.targets[plan_.rows[row]] == 1; });
    return rows;
  }

  /// The scores of two detectors are on different scales, so one cannot calibrate the other. The
  /// result is therefore the machine that has not learnt from the held-out rows.
  void set_boundary_again(const CompressedMachine& compressed, TableModelData& result) {
    result.machine = compressed.scored;
    result.machine.warnings.clear();
    const std::vector<Index> normal = normal_among(compressed.held_out);
    if (normal.empty()) throw InputError("too few rows are normal to set the detector's boundary");
    const double nu = parameter_of(model_, "nu").value_or(Options().nu);
    const auto calibrate_on = [&](std::span<const Index> rows) {
      return calibrate_table_model(result, unseen_by(result.machine, rows), 1 - nu, context_);
    };
    TableCalibration calibration = calibrate_on(normal);
    if (!calibration.ranks.bound(nu)) {
      // The boundary will lie at the highest held-out score, and too many new rows beyond that.
      // The other rows prove nothing, but they do show how much further out it should be.
      const ScoreRanks all = calibrate_on(normal_among(all_indices(features_.size()))).ranks;
      double& highest = calibration.ranks.scores.back();
      highest = std::max(highest, all.bound(nu).value_or(all.scores.back()));
    }
    set_boundary(plan_, result, std::move(calibration), nu);
    add_warnings(std::exchange(result.machine.warnings, {}), plan_.warnings);
    // A kernel that fades leaves only the offset, far from every centre.
    if (model_.machine.expansion().offsets()[0] < 0 &&
        result.machine.expansion().offsets()[0] >= 0) {
      warn(
          "the compressed detector takes a row that is far from all its vectors for normal; keep "
          "more vectors");
    }
    score_detector_again(compressed.held_out, result);
  }

  /// Its figures were taken before its boundary moved.
  void score_detector_again(std::span<const Index> held_out, TableModelData& result) {
    const Rows rows = features_.select(held_out);
    const std::vector<Index> in_table = gather(plan_.rows, held_out);
    const std::vector<double> weights = gather(plan_.weights, in_table);
    const std::vector<double> before = answers(model_.machine, rows);
    const std::vector<double> after = answers(result.machine, rows);
    const std::vector<double> truth =
        plan_.targets.empty() ? before : gather(plan_.targets, in_table);
    Compression figures = result.compression.value_or(Compression());
    figures.before.score = accuracy({truth, before, weights});
    figures.after.score = accuracy({truth, after, weights});
    figures.agreement = accuracy({before, after, weights});
    if (const double loss = figures.before.score - figures.after.score;
        loss > options_.max_loss.value_or(1) + 1e-12) {
      warn(
          fmt::format("with the boundary set for its false-alarm rate, the detector's {} falls by "
                      "{:.3g}, which is more than the loss that was allowed",
                      figures.metric, loss));
    }
    result.compression = std::move(figures);
  }

  const TableModelData& model_;
  const Table& table_;
  const CompressOptions& options_;
  const Context& context_;
  DetailedPlan plan_;
  Rows features_;             ///< Of the plan's rows.
  std::string missing_link_;  ///< Says so if the table lacks the fit's groups or times.
  bool has_stand_in_ = false;
};

}  // namespace

TableCompression compress(const TableModel& model, const Table& table,
                          const CompressOptions& options, const Context& context) {
  check_lengths(table);
  return TableCompressor(model.data(), table, options, context).run();
}

}  // namespace gramian

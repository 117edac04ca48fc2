#ifndef GRAMIAN_TABLE_H
#define GRAMIAN_TABLE_H

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gramian/approximation.h"
#include "gramian/compress.h"
#include "gramian/mercer.h"
#include "gramian/table_reader.h"
#include "gramian/tune.h"

namespace gramian {

enum class TableTask { classification, regression, anomaly };
enum class ColumnType { number, category, text, sequence, ignored, date };

std::string_view name_of(TableTask task);
std::string_view name_of(ColumnType type);
std::string_view name_of(MachineKind machine);

/// What the user says about the cells of a table.
struct CellRequest {
  /// The columns in which each spelling is a value of its own, and NA is one too.
  std::vector<std::string> literal = {};
  std::vector<std::string> missing = {};  ///< What else means missing: VALUE, or COLUMN=VALUE.
};

/// What the user says about a fit. The rest is inferred or tuned.
struct FitRequest {
  std::string target = {};  ///< May be empty for anomalies, and for LIBSVM text.
  std::optional<TableTask> task = {};
  /// Without it, and with no list in `space`, validation chooses between the learned kernel and the
  /// support vector machine. With such a list, the default is the support vector machine.
  std::optional<MachineKind> machine = {};
  std::map<std::string, ColumnType> column_types = {};
  /// Epsilon is in the target's units. Ridge regression's alpha is 1 / C.
  SearchSpace space = {};
  std::uint64_t seed = 0;
  CellRequest cells = {};
  /// Takes the learned kernel without a contest. It excludes `machine` and the lists of `space`.
  bool learn_kernel = false;
  /// What machines and parameters are chosen by, such as "accuracy", "auc" or "mae". Empty for log
  /// loss or squared error.
  std::string metric = {};
  bool balance_classes = false;    ///< Whether to give each class the same total weight.
  std::string weight_column = {};  ///< How much each row counts, in the fit and in the scores.
  std::string group_column = {};   ///< Rows that share its value stay on one side of every split.
  std::string time_column = {};    ///< Every split tests rows that are later than it trains on.
  /// For two classes: the least probability at which the positive class is predicted.
  std::optional<double> threshold = {};
  std::string positive_class = {};  ///< The class that `threshold` is for. Empty for the second.
  std::optional<double> time_limit = {};  ///< In seconds.
  /// From a class to a factor on its rows' weights, in training and in choices but not in the
  /// held-out scores. The rows of a class whose factor is 0 are left out.
  std::map<std::string, double> class_factors = {};
  /// Whether the contest's brief search must use `space.folds` even if that is the default.
  bool insists_on_folds = false;
  /// Without it, a large table is trained approximately, with a warning, if the exact fit would
  /// miss the time limit. So it is if that would take over ten minutes and no machine, kernel or
  /// parameter is named. The method `none` forbids both.
  std::optional<Approximation> approximate = {};
};

struct ColumnSummary {
  std::string name;
  ColumnType type = ColumnType::number;
  std::string reason = {};  ///< For the user, such as "an identifier: every value differs".
  std::size_t missing = 0;  ///< How many of its cells were missing in training.
};

/// What was inferred about a table, which is known before any training.
struct FitPlan {
  FitRequest request;  ///< Its target is spelled as in the table.
  TableTask task = TableTask::classification;
  std::string task_reason = {};
  std::vector<ColumnSummary> columns = {};
  std::vector<Index> rows = {};  ///< Those that have a target; for anomalies, any value.
  std::vector<Warning> warnings = {};
};

template <class Value>
using NamedValues = std::vector<std::pair<std::string, Value>>;

struct TablePredictions {
  /// A place in TableModel::classes(), or for regression a value in the target's units.
  std::vector<double> values = {};
  /// A column for each class; empty for regression. The predicted class is the most probable,
  /// unless the model has a threshold. For anomalies they only rank the rows, with the boundary at
  /// one half.
  Matrix probabilities = {};
  std::vector<Warning> warnings = {};
  std::vector<double> anomaly_scores = {};  ///< Positive for an anomaly. Empty for other tasks.
  /// For anomalies: the share of normal rows that look at least as unusual as this one. Empty for
  /// other tasks, and for a model that is not calibrated.
  std::vector<double> p_values = {};
  /// The level of the intervals or the sets. Absent if there are none.
  std::optional<double> confidence_level = {};
  Matrix intervals = {};  ///< For regression: the lower and the upper end for each row.
  /// For classes: a column for each class, which is 1 if the row's set holds that class, else 0. A
  /// set is empty if no class is probable enough.
  Matrix sets = {};
};

/// Predictions set against the truth, on the rows that have a target.
struct Evaluation {
  std::vector<double> truth;  ///< As the predicted values, with -1 for a class unseen in training.
  TablePredictions predicted;
  /// Accuracy or R² comes first. A score that is not defined on these rows is left out.
  NamedValues<double> scores;
  /// Counts, with the true class as the row. Rows of an unseen class are left out. Empty for
  /// regression.
  Matrix confusion;
  /// If `predicted` has intervals or sets: the share of rows whose truth is in theirs as
  /// "coverage", and then "mean_width" or "mean_set_size".
  NamedValues<double> coverage = {};
  /// If `predicted` has sets: the coverage of each class's own rows, or NaN if it has none.
  std::vector<double> class_coverage = {};
};

/// What a model's intervals, sets or p-values rest on.
struct CalibrationSummary {
  std::size_t rows = 0;            ///< How many rows were scored by a model that had not seen them.
  std::size_t effective_rows = 0;  ///< What they count as: fewer, with groups or uneven weights.
  double highest_level = 0;        ///< The highest confidence level that so many allow.
  bool is_by_time = false;         ///< Whether the fit had a column of times.
  /// With a column of times, where coverage is not guaranteed: the share of the later held-out rows
  /// that were covered at `measured_level` by a calibration on the earlier ones. For anomalies, the
  /// share that were not flagged.
  std::optional<double> measured_coverage = {};
  double measured_level = 0;
  std::size_t measured_rows = 0;
  /// For anomalies: at most this share of new normal rows is flagged, on average over fits. It is
  /// at most nu, unless there were too few rows for that.
  std::optional<double> false_alarm_rate = {};
};

/// The rule that one of two classes is predicted wherever its probability is at least so high.
struct Threshold {
  std::size_t positive = 1;  ///< A place in TableModel::classes().
  double probability = 0.5;
};

struct TableModelData;

/// A machine with all that it takes to predict from a table. It is immutable, cheap to copy, and
/// safe to use from several threads.
class TableModel {
 public:
  [[nodiscard]] TableTask task() const;
  [[nodiscard]] const std::string& target() const;
  /// For anomalies, "normal" and "anomaly".
  [[nodiscard]] const std::vector<std::string>& classes() const;
  [[nodiscard]] std::vector<ColumnSummary> columns() const;
  /// How many features the columns are encoded as.
  [[nodiscard]] std::size_t features() const;
  /// For a model of LIBSVM text, the index of its first feature: 0 or 1.
  [[nodiscard]] std::optional<Index> first_index() const;
  /// Of a compressed model, this is only the rule that turns its functions into answers.
  [[nodiscard]] MachineKind machine() const;
  [[nodiscard]] const Kernel& kernel() const;
  /// How the machine was trained: `none` for exactly, or else `cells` or `low_rank`.
  [[nodiscard]] ApproximateMethod approximation() const;
  /// The support vectors or centres, as encoded features.
  [[nodiscard]] const Rows& centres() const;
  /// The parameters that were chosen or given, such as C.
  [[nodiscard]] const NamedValues<double>& parameters() const;
  /// How it was trained and how it scored.
  [[nodiscard]] const NamedValues<std::string>& facts() const;
  [[nodiscard]] std::optional<Threshold> threshold() const;
  /// Absent for a model from an older release, or of too few rows to hold any out.
  [[nodiscard]] std::optional<CalibrationSummary> calibration() const;
  /// Present if compress() made the model. The fact "compressed from" then names the original.
  [[nodiscard]] const std::optional<Compression>& compression() const;

  /// The same model with another threshold. Without a class, it is for the class of the present
  /// threshold, or else for the second. Throws InputError unless the model has two classes.
  [[nodiscard]] TableModel with_threshold(double probability,
                                          const std::string& positive_class = "") const;

  /// Completes the options for reading a file that this model is to be given.
  [[nodiscard]] TableOptions reading_options(TableOptions options = {}) const;

  /// Columns match by name. Throws InputError for one that is missing or cannot be read.
  [[nodiscard]] TablePredictions predict(const Table& table, const Context& context = {}) const;

  /// As predict(), with intervals or sets that hold the truth for this share of new rows. Also
  /// throws for anomalies, without a calibration, and for a level that is not between 0 and 1 or
  /// that needs more rows than the calibration had.
  [[nodiscard]] TablePredictions predict_with_confidence(const Table& table, double level,
                                                         const Context& context = {}) const;

  /// As predict(), but throws unless the model is for anomalies and has p-values.
  [[nodiscard]] TablePredictions predict_with_p_values(const Table& table,
                                                       const Context& context = {}) const;

  /// Also throws if no row has a target. The warnings are with the predictions. A column of weights
  /// says how much each row counts in the scores. With a confidence level, the coverage is
  /// measured.
  [[nodiscard]] Evaluation evaluate(const Table& table, const Context& context = {},
                                    const std::string& weight_column = "",
                                    std::optional<double> confidence_level = {}) const;

  /// For the library's own use. Throws InputError unless the parts fit each other.
  explicit TableModel(TableModelData data);
  [[nodiscard]] const TableModelData& data() const { return *data_; }

 private:
  std::shared_ptr<const TableModelData> data_;
};

/// Which machine a fit took, and why.
struct MachineChoice {
  std::string winner = {};  ///< "learned kernel", or the name of a machine.
  std::string reason = {};  ///< One sentence, for the user.
  /// The score that choices were made by, named as in Evaluation::scores. Empty for anomalies.
  std::string metric = {};
  /// Each contender's score on the validation rows. Empty if there was no contest.
  NamedValues<double> scores = {};
  std::size_t rows = 0;  ///< How many validation rows there were.
  /// What the scores in TableFit::tuning are, such as "log-loss skill". Empty for anomalies.
  std::string search_score = {};
};

/// A model that was fitted in order to be scored, and the rows that were held out from it.
struct HeldOutFold {
  TableModel model;  ///< With groups or times, it may lack some of the final model's classes.
  std::vector<Index> rows;
};

struct TableFit {
  FitPlan plan;
  TableModel model;  ///< Trained on all the plan's rows, unless the time limit forbade it.
  /// With epsilon in the target's units. No trials if nothing was cross-validated for a score. If
  /// the learned kernel won, this is the search of the machine that lost. A greater score is
  /// better: a loss is given as the share of a constant's loss that is saved, as R² is for squared
  /// error.
  Tuning tuning;
  /// On rows that took no part in the preprocessing or the choice. Absent if there are too few, or
  /// there is no target. A small table is fitted five times over, so that all its rows are scored.
  /// Where there are enough rows, it has their 90% intervals or sets, or their p-values. The same
  /// rows calibrated those, so their coverage is no independent test. If a fold's contest had
  /// another winner than the final one, its intervals or sets come from the final kind of machine.
  std::optional<Evaluation> held_out;
  /// The first score of a "linear" model and of a "constant", on the same rows.
  NamedValues<double> baselines;
  std::vector<Warning> warnings;  ///< Those of the plan, and then those of training.
  MachineChoice choice = {};
  /// Their rows, one fold after the other, are those of `held_out`.
  std::vector<HeldOutFold> folds = {};
  /// For each of `baselines`, the standard error of the model's lead over it.
  NamedValues<double> lead_errors = {};
};

/// Functions that are told how a fit goes. Either may be empty.
struct FitObserver {
  std::function<void(const FitPlan&)> on_plan = {};  ///< Called before any training.
  std::function<void(std::string_view)> on_stage =
      {};  ///< Takes what comes next, such as "tuning".
};

/// Infers the task and the columns' types, chooses and tunes a machine, scores it and trains it on
/// all rows. Progress counts thousandths of the whole fit, and never falls. Throws InputError if
/// nothing can be learnt, or the request does not suit the task or the size.
TableFit fit_table(const Table& table, const FitRequest& request, const Context& context = {},
                   const FitObserver& observer = {});

struct TableCompression {
  TableModel model;
  std::vector<Warning> warnings = {};
};

/// As compress() in compress.h. The table may be that of training, and need not have the target.
/// Its columns of weights, groups and times are those that the fit had. The result is calibrated
/// again on held-out rows. Where that cannot be done it has no calibration, and a warning says why.
TableCompression compress(const TableModel& model, const Table& table,
                          const CompressOptions& options = {}, const Context& context = {});

/// As save_model and load_model in model_file.h.
void save_model(const TableModel& model, const std::filesystem::path& path);
TableModel load_table_model(const std::filesystem::path& path);

/// As check_kernel in mercer.h, on the features that fit_table() would make of the columns.
/// `warnings` is added to even if this throws.
MercerReport check_kernel(const Kernel& kernel, const Table& table, const FitRequest& request,
                          std::vector<Warning>& warnings, const Context& context = {});

struct Picture {
  std::string svg;
  std::vector<Warning> warnings = {};  ///< From encoding the rows that are shown.
};

/// Draws the model among the table's rows, which need not have the target. The seed draws the
/// sample of a large table. `names` says what to call some columns, in place of their own names.
Picture draw_model(const TableModel& model, const Table& table, std::uint64_t seed = 0,
                   const Context& context = {},
                   const std::map<std::string, std::string>& names = {});

/// One self-contained HTML page about a fit of this table.
std::string write_report(const Table& table, const TableFit& fit, const Context& context = {});

}  // namespace gramian

#endif

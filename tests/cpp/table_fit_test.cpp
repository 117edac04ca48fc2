#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>
#include <thread>

#include "data/arrays.h"
#include "evaluate/folds.h"
#include "gramian/error.h"
#include "gramian/front/sections.h"
#include "model/predictor.h"
#include "table/fit/deadline.h"
#include "table/fit/fit_plan.h"

namespace gramian {
namespace {

using testing::Contains;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::Pair;
using testing::Pointwise;

auto warns(const std::string& text) { return Contains(Field(&Warning::message, HasSubstr(text))); }

auto refuses(const std::string& text) {
  return testing::ThrowsMessage<InputError>(HasSubstr(text));
}

/// Points in a square, with columns of very different scales, and a target "y" for each.
template <class Target>
Table points(std::size_t rows, std::uint64_t seed, Target target) {
  std::mt19937_64 random(seed);
  Table table = {"points", {{"a"}, {"b"}, {"y"}}};
  for (std::size_t row = 0; row < rows; ++row) {
    const double a = std::ldexp(static_cast<double>(random() >> 11), -52) - 1;
    const double b = std::ldexp(static_cast<double>(random() >> 11), -52) - 1;
    table.columns[0].numbers.push_back(5000 + 1000 * a);
    table.columns[1].numbers.push_back(b / 1000);
    table.columns[2].cells.push_back(target(a, b));
  }
  return table;
}

void set_label(Table& table, std::size_t row, const std::string& label) {
  TextCells& cells = table.columns[2].cells;
  std::vector<std::string> labels(cells.begin(), cells.end());
  labels[row] = label;
  cells = labels;
}

std::string quadrants(double a, double b) { return a * b > 0 ? "same" : "opposite"; }
std::string stripes(double a, double /*b*/) {
  if (a < -0.3) return "left";
  return a < 0.3 ? "middle" : "right";
}
std::string bowl(double a, double b) { return std::to_string(1e6 + 1e5 * (a * a + b * b)); }

Table cycling(std::size_t rows, const std::vector<std::string>& labels) {
  return points(rows, 1, [&, row = std::size_t{0}](double, double) mutable {
    return labels[row++ % labels.size()];
  });
}

Table with_rows_repeated(const Table& table, std::size_t times) {
  std::vector<Index> rows(table.size() * times);
  for (std::size_t k = 0; k < rows.size(); ++k) rows[k] = static_cast<Index>(k % table.size());
  return table.select(rows);
}

std::vector<std::string> counting(int first, int last) {
  std::vector<std::string> labels;
  for (int value = first; value <= last; ++value) labels.push_back(std::to_string(value));
  return labels;
}

TableFit fit(const Table& table, const FitRequest& request = {"y", {}, MachineKind::svm},
             const Context& context = {}) {
  return fit_table(table, request, context);
}

double score_on(const TableFit& fitted, const Table& table) {
  return fitted.model.evaluate(table, {}).scores[0].second;
}

double held_out_score(const TableFit& fitted) {
  return fitted.held_out ? fitted.held_out->scores[0].second : std::nan("");
}

Sections sections_of(const TableModel& model) {
  Sections sections;
  put_model(model, sections);
  return sections;
}

void expect_most_probable(const TablePredictions& predicted) {
  const Matrix& all = predicted.probabilities;
  ASSERT_EQ(all.rows, predicted.values.size());
  for (std::size_t row = 0; row < all.rows; ++row) {
    const auto own = std::span(all.values).subspan(row * all.columns, all.columns);
    EXPECT_EQ(std::ranges::max_element(own) - own.begin(), predicted.values[row]);
    EXPECT_NEAR(std::accumulate(own.begin(), own.end(), 0.0), 1, 1e-12);
  }
}

TEST(TableFit, RefusesATableWhosePartsDifferInLength) {
  const Table whole = points(40, 1, stripes);
  const TableFit fitted = fit(whole);
  Table ragged = whole;
  ragged.columns[1].numbers.pop_back();
  EXPECT_THAT([&] { fit(ragged); }, refuses("its column 'b' has 0 cells and 39 numbers"));
  EXPECT_THAT([&] { return fitted.model.predict(ragged); }, refuses("has 40 rows"));
  EXPECT_THAT([&] { return whole.select(std::vector<Index>{0, 40}); }, refuses("no row 40"));
  ragged = whole;
  ragged.lines = {2};
  EXPECT_THAT([&] { return fitted.model.evaluate(ragged); }, refuses("a line number"));
  EXPECT_THAT([&] { write_report(points(9, 1, stripes), fitted); }, refuses("not the table"));
}

TEST(TablePlan, InfersTheTask) {
  const auto task = [](std::size_t rows, const std::vector<std::string>& labels) {
    return name_of(plan_fit(cycling(rows, labels), {"y"}).task);
  };
  EXPECT_EQ(task(60, {"yes", "no"}), "classification");
  EXPECT_EQ(task(60, {"0.5", "1.5"}), "classification");
  EXPECT_EQ(task(60, counting(3, 8)), "classification");
  EXPECT_EQ(task(260, counting(1, 26)), "classification");
  EXPECT_EQ(task(60, {"0.5", "1.5", "2.5"}), "regression");
  EXPECT_EQ(task(260, counting(18, 43)), "regression");
  EXPECT_EQ(task(606, counting(0, 100)), "regression");
  EXPECT_EQ(task(8, counting(1, 8)), "regression");
}

TEST(TablePlan, OrdersNumericClassesByValue) {
  EXPECT_THAT(plan_fit(cycling(30, {"10", "9.0", "-1"}), {"Y"}).classes,
              ElementsAre("-1", "9.0", "10"));
}

TEST(TablePlan, CountsRowsWithoutATarget) {
  const DetailedPlan plan = plan_fit(cycling(30, {"a", "b", ""}), {"y"});
  EXPECT_EQ(plan.rows.size(), 20);
  EXPECT_THAT(plan.warnings, warns("10 of 30 rows are left out"));
}

TEST(TablePlan, TakesADashAmongNumbersForMissingAndAmongWordsForAClass) {
  for (const std::string dash : {"-", ".", "none"}) {
    const Table table = cycling(12, {"0", "1", dash});
    const DetailedPlan plan = plan_fit(table, {"y"});
    EXPECT_THAT(plan.classes, ElementsAre("0", "1"));
    EXPECT_THAT(plan.warnings, warns("4 of 12 rows are left out"));
    EXPECT_EQ(fit(table).model.evaluate(table, {}).truth.size(), 8);
    EXPECT_EQ(plan_fit(cycling(12, {"mild", "severe", dash}), {"y"}).classes.size(), 3);
  }
}

TEST(TablePlan, RefusesWhatCannotBeLearnt) {
  const auto planning = [](const Table& table, const FitRequest& request = {"y"}) {
    return [=] { plan_fit(table, request); };
  };
  const Table two = cycling(20, {"a", "b"});
  EXPECT_THAT(planning(cycling(20, {"a"})), refuses("--task anomaly"));
  EXPECT_THAT(planning(cycling(20, {"7"}), {"y", TableTask::regression}), refuses("every row"));
  EXPECT_THAT(planning(cycling(20, {""})), refuses("no row has a value"));
  EXPECT_THAT(planning(two, {}), refuses("--target"));
  EXPECT_THAT(planning(points(50, 1, [](double a, double) { return "id" + std::to_string(a); })),
              refuses("names or free text"));
  EXPECT_THAT(planning(two, {.target = "y", .space = {.epsilon = {1}}}), refuses("epsilon"));
  EXPECT_THAT(planning(two, {.target = "y", .space = {.c = {0}}}), refuses("C is 0"));
  EXPECT_THAT(planning(points(20, 1, bowl), {.target = "y", .machine = MachineKind::perceptron}),
              refuses("only classifies"));
  const Table many = cycling(50001, {"a", "b"});
  EXPECT_THAT(planning(many, {.target = "y", .machine = MachineKind::perceptron}),
              refuses("--machine svm"));
  EXPECT_NO_THROW(plan_fit(many, {.target = "y", .machine = MachineKind::ridge}));
}

class TableMachines : public testing::TestWithParam<MachineKind> {
 protected:
  static FitRequest request() { return {.target = "y", .machine = GetParam()}; }
};

TEST_P(TableMachines, LearnWhatALinearModelCannot) {
  const TableFit fitted = fit(points(120, 1, quadrants), request());
  EXPECT_GT(held_out_score(fitted), 0.85);
  EXPECT_THAT(fitted.baselines, ElementsAre(Pair("linear", testing::Lt(0.75)),
                                            Pair("constant", DoubleNear(0.5, 0.1))));
  const Evaluation fresh = fitted.model.evaluate(points(400, 2, quadrants), {});
  EXPECT_GT(fresh.scores[0].second, 0.88);
  EXPECT_THAT(fresh.scores, Contains(Pair("log loss", testing::Lt(0.3))));
  expect_most_probable(fresh.predicted);
}

TEST_P(TableMachines, AreStoredExactlyAndDoNotDependOnThreads) {
  const Table table = points(60, 1, stripes);
  const TableModel model = fit(table, request(), {.threads = 1}).model;
  const Sections sections = sections_of(model);
  EXPECT_EQ(sections, sections_of(fit(table, request(), {.threads = 3}).model));
  const TableModel loaded = get_table_model(sections);
  EXPECT_EQ(sections, sections_of(loaded));
  EXPECT_EQ(loaded.predict(table, {}).probabilities.values,
            model.predict(table, {}).probabilities.values);
}

TEST_P(TableMachines, FitTinyTables) {
  const Table table = {"xor",
                       {{"a", {}, {0.5, 0.5, 1.5, 1.5}},
                        {"b", {}, {0.5, 1.5, 0.5, 1.5}},
                        {"y", {"even", "odd", "odd", "even"}}}};
  for (const std::vector<Index>& rows : {std::vector{0, 1}, std::vector{0, 1, 2, 3}}) {
    const TableFit fitted = fit(table.select(rows), request());
    EXPECT_FALSE(fitted.held_out);
    EXPECT_THAT(fitted.warnings, warns("too few rows to hold any out"));
    EXPECT_EQ(score_on(fitted, table.select(rows)), 1);
  }
}

TEST_P(TableMachines, KeepAClassOfOneRow) {
  Table table = points(50, 1, stripes);
  set_label(table, 7, "once");
  EXPECT_THAT(plan_fit(table, request()).warnings, warns(R"("once" has 1)"));
  const TableFit fitted = fit(table, request());
  EXPECT_THAT(fitted.model.classes(), ElementsAre("left", "middle", "once", "right"));
  EXPECT_GT(score_on(fitted, table), 0.85);
  expect_most_probable(fitted.model.predict(table, {}));
}

TEST_P(TableMachines, AreNotFlatteredByRepeatedRows) {
  // The labels are noise, and a narrow kernel learns them by heart.
  const Table noise = with_rows_repeated(cycling(100, {"heads", "tails"}), 4);
  FitRequest narrow = request();
  narrow.space.gamma = {300, 1000};
  const TableFit fitted = fit(noise, narrow);
  EXPECT_THAT(fitted.model.facts(), Contains(Pair("repeated rows", "300")));
  EXPECT_NEAR(held_out_score(fitted), 0.5, 0.15);
  for (const Trial& trial : fitted.tuning.trials) EXPECT_LT(trial.score, 0.7);
  const Evaluation fresh = fitted.model.evaluate(
      points(
          400, 2,
          [](double a, double) { return std::fmod(1e6 * std::abs(a), 2) < 1 ? "heads" : "tails"; }),
      {});
  // Tossing a coin has a log loss of 0.69.
  EXPECT_THAT(fresh.scores, Contains(Pair("log loss", testing::Lt(0.76))));
}

TEST_P(TableMachines, CalibrateEachClassPairOnRepeatedRows) {
  const TableFit fitted = fit(with_rows_repeated(points(120, 1, stripes), 2), request());
  EXPECT_THAT(fitted.model.evaluate(points(400, 2, stripes), {}).scores,
              Contains(Pair("log loss", testing::Lt(0.3))));
}

INSTANTIATE_TEST_SUITE_P(All, TableMachines,
                         testing::Values(MachineKind::svm, MachineKind::perceptron,
                                         MachineKind::ridge, MachineKind::logistic),
                         [](const auto& one) { return std::string(name_of(one.param)); });

TEST(TableFit, RegressesInTheTargetsUnits) {
  for (const MachineKind machine : {MachineKind::svm, MachineKind::ridge}) {
    const TableFit fitted = fit(points(80, 1, bowl), {.target = "y", .machine = machine});
    EXPECT_GT(held_out_score(fitted), 0.97);
    EXPECT_GT(score_on(fitted, points(200, 2, bowl)), 0.97);
  }
}

TEST(TableFit, TakesEpsilonInTheTargetsUnits) {
  const Table table = points(80, 1, bowl);
  const TableFit fitted = fit(table, {.target = "y", .space = {.c = {1000}, .epsilon = {9000}}});
  EXPECT_THAT(fitted.model.parameters(), Contains(Pair("epsilon", 9000)));
  const Evaluation own = fitted.model.evaluate(table, {});
  double worst = 0;
  for (std::size_t row = 0; row < own.truth.size(); ++row)
    worst = std::max(worst, std::abs(own.truth[row] - own.predicted.values[row]));
  EXPECT_NEAR(worst, 9000, 100);
}

TEST(TableFit, ScoresOnRowsThatTheModelHasNotSeen) {
  // This model learns its rows by heart, and the labels are noise.
  for (const std::size_t rows : {200, 600}) {
    const Table noise = cycling(rows, {"heads", "tails"});
    const TableFit fitted = fit(noise, {.target = "y", .space = {.gamma = {1000}, .c = {100}}});
    EXPECT_GT(score_on(fitted, noise), 0.98);
    EXPECT_NEAR(held_out_score(fitted), 0.5, 0.15);
  }
}

TEST(TableFit, WarnsThatItSplitsEqualRowsIfEveryCombinationOccurs) {
  Table towns = {"towns", {{"town"}, {"y"}}};
  for (int town = 0; town < 30; ++town) {
    towns.columns[0].cells.push_back("town " + std::to_string(town));
    towns.columns[1].cells.push_back(town % 2 == 0 ? "north" : "south");
  }
  const TableFit fitted =
      fit(with_rows_repeated(towns, 10), {.target = "y", .space = {.gamma = {1}}});
  EXPECT_EQ(held_out_score(fitted), 1);
  EXPECT_THAT(fitted.warnings, warns("repeated rows are on both sides"));
}

TEST(TableFit, KeepsRepeatedRowsTogetherThoughTheColumnsHaveFewValues) {
  // These are 100 of the 125 possible rows, and the labels are noise.
  Table grid = {"grid", {{"a"}, {"b"}, {"c"}, {"y"}}};
  std::mt19937_64 random(1);
  for (int row = 0; row < 125; ++row) {
    const int a = row % 5;
    const int b = row / 5 % 5;
    const int c = row / 25;
    if ((a + b + c) % 5 == 0) continue;
    grid.columns[0].numbers.push_back(a);
    grid.columns[1].numbers.push_back(b);
    grid.columns[2].numbers.push_back(c);
    grid.columns[3].cells.push_back(random() % 2 == 0 ? "heads" : "tails");
  }
  const TableFit fitted =
      fit(with_rows_repeated(grid, 4), {.target = "y", .space = {.gamma = {30}}});
  EXPECT_THAT(fitted.model.facts(), Contains(Pair("repeated rows", "300")));
  EXPECT_LT(held_out_score(fitted), 0.7);
}

TEST(TableFit, WarnsIfTooFewRowsDifferToKeepCopiesTogether) {
  EXPECT_THAT(fit(with_rows_repeated(cycling(8, {"heads", "tails"}), 5)).warnings,
              warns("only 8 of the 40 rows differ"));
}

TEST(TableSplits, KeepTheWeightsOfTheirRows) {
  const Dataset data = {Rows::dense({1, 2, 3}, 1), {4, 5, 6}, {7, 8, 9}};
  const Dataset part = gather(data, std::vector<Index>{2, 0});
  EXPECT_EQ(part.targets, (std::vector<double>{6, 4}));
  EXPECT_EQ(part.weights, (std::vector<double>{9, 7}));
}

TEST(TableSplits, KeepCopiesTogetherAndEveryClassInTraining) {
  // The only row of the third class is a copy of row 0.
  const std::vector<double> classes = {0, 0, 0, 1, 1, 1, 0, 1, 2};
  const std::vector<Index> originals = {0, 1, 2, 3, 4, 5, 1, 2, 0};
  std::vector<Index> tested;
  for (const Split& split : split_groups(group_rows(9, classes), originals, 3, 0)) {
    for (const Index row : split.test) EXPECT_THAT(split.test, Contains(originals[row]));
    for (const Index row : split.train) EXPECT_THAT(split.train, Contains(originals[row]));
    tested.insert(tested.end(), split.test.begin(), split.test.end());
  }
  EXPECT_THAT(tested, testing::UnorderedElementsAre(1, 2, 3, 4, 5, 6, 7));
}

TEST(TableFit, PredictsTheMachinesOwnClass) {
  const Table table =
      points(60, 3, [](double a, double b) { return a + b > 1.2 ? "rare" : "usual"; });
  const TableModel model = fit(table).model;
  std::vector<Warning> warnings;
  const Rows rows = model.data().encoder.encode(points(500, 4, stripes), warnings);
  const TablePredictions predicted = model.data().predict_encoded(rows, {});
  EXPECT_EQ(predicted.values, std::get<Model>(model.data().machine.model).predict(rows));
  expect_most_probable(predicted);
}

TEST(TableFit, ResolvesTheColumnsOfAKernelForTheFinalRows) {
  // Categories that only some rows have shift the features of the columns after them.
  Table table = points(600, 1, stripes);
  TableColumn group = {"group"};
  for (std::size_t row = 0; row < table.size(); ++row)
    group.cells.push_back("g" + std::to_string(row < 60 ? row / 2 : row % 3));
  table.columns.insert(table.columns.begin(), group);
  const auto on = [&](const std::string& column) {
    const Kernel kernel = on_columns(Kernel::parse("rbf"), {column});
    return score_on(fit(table, {.target = "y", .space = {{kernel}, {1}, {10}}}), table);
  };
  EXPECT_GT(on("a"), 0.95);
  EXPECT_LT(on("b"), 0.5);
}

TEST(TableFit, FindsAnomaliesWithoutLearningFromTheTarget) {
  Table table = cycling(300, {"fine"});
  for (std::size_t row = 0; row < 6; ++row) {
    table.columns[row % 2].numbers[row] +=
        (row % 2 == 0 ? 1000 : 0.001) * (3.0 + 2.0 * static_cast<double>(row));
    set_label(table, row, "broken");
  }
  const TableFit scored = fit(table, {"y", TableTask::anomaly});
  const Evaluation own = scored.model.evaluate(table, {});
  EXPECT_EQ(own.confusion(1, 1), 6);
  EXPECT_GT(held_out_score(scored), 0.9);
  EXPECT_GT(score_on(scored, points(500, 2, [](double, double) { return "fine"; })), 0.9);
  expect_most_probable(own.predicted);

  table.columns.pop_back();
  const TableFit blind = fit(table, {.task = TableTask::anomaly});
  EXPECT_FALSE(blind.held_out);
  // The marked rows are no false alarms, so they move the boundary. They change nothing else.
  const auto scores = get_table_model(sections_of(blind.model)).predict(table, {}).anomaly_scores;
  const double shift = own.predicted.anomaly_scores[0] - scores[0];
  EXPECT_GT(shift, 0);
  for (std::size_t row = 0; row < scores.size(); ++row)
    EXPECT_NEAR(own.predicted.anomaly_scores[row] - scores[row], shift, 1e-3);
}

TEST(TableFit, FlagsTheMiddleOfARingButNotOfACloud) {
  const auto flags_middle = [](bool ring, std::uint64_t seed) {
    const Table uniform = points(200, seed, stripes);
    Table table = {"round", {{"a"}, {"b"}}};
    for (std::size_t row = 0; row < uniform.size(); ++row) {
      const double share = (uniform.columns[0].numbers[row] - 4000) / 2000;
      const double angle = std::numbers::pi * 1000 * uniform.columns[1].numbers[row];
      const double radius = ring ? 1 + share / 5 : std::sqrt(-2 * std::log(share));
      table.columns[0].numbers.push_back(radius * std::cos(angle));
      table.columns[1].numbers.push_back(radius * std::sin(angle));
    }
    const TableModel model = fit(table, {.task = TableTask::anomaly, .space = {.nu = {0.1}}}).model;
    const Table middle = {"middle", {{"a", {}, {0}}, {"b", {}, {0}}}};
    return model.predict(middle, {}).probabilities(0, 1);
  };
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    EXPECT_GT(flags_middle(true, seed), 0.5) << seed;
    EXPECT_LT(flags_middle(false, seed), 0.25) << seed;
  }
}

TEST(TableFit, StopsWhenAsked) {
  const Table table = points(60, 1, stripes);
  std::stop_source source;
  const auto stop_in_training = [&](std::string_view stage) {
    if (stage == "training on all rows") source.request_stop();
  };
  EXPECT_THROW(
      fit_table(table, {"y"}, {.stop = source.get_token()}, {.on_stage = stop_in_training}),
      Cancelled);
}

TEST(TableFit, ProgressNeverFalls) {
  std::vector<Progress> seen;
  const Context context = {.on_progress = [&](const Progress& now) { seen.push_back(now); }};
  // Progress is told at most ten times a second, so the first stages are made to last.
  const auto pause = [stages = 0](std::string_view) mutable {
    if (++stages <= 4) std::this_thread::sleep_for(std::chrono::milliseconds(110));
  };
  fit_table(points(210, 1, bowl), {"y"}, context, {.on_stage = pause});
  ASSERT_GE(seen.size(), 4);
  EXPECT_TRUE(std::ranges::is_sorted(seen, {}, &Progress::problems_done));
  EXPECT_THAT(seen, testing::Each(Field(&Progress::problems, 1000)));
  EXPECT_GT(seen.back().problems_done, seen.front().problems_done);
}

TEST(TableDeadline, StopsWorkButPassesOnTheCallersOwnStop) {
  std::stop_source caller;
  const auto endless = [](const Context& timed) {
    while (!timed.stop.stop_requested()) std::this_thread::yield();
    throw Cancelled();
  };
  const Context context = {.stop = caller.get_token()};
  EXPECT_FALSE(Deadline::after(0.01).attempt(context, endless));
  EXPECT_TRUE(Deadline::after(1e6).attempt(context, [](const Context&) {}));
  caller.request_stop();
  EXPECT_THROW(Deadline::after(1e6).attempt(context, endless), Cancelled);
}

TEST(TableProbabilities, MoveOnlyWhereTheyContradictTheMachine) {
  Matrix probabilities = {2, 3, {0.7, 0.2, 0.1, 0.6, 0.3, 0.1}};
  favour_decided(std::vector{0.0, 1.0}, probabilities);
  EXPECT_THAT(probabilities.values,
              Pointwise(DoubleNear(1e-4), std::vector{0.7, 0.2, 0.1, 0.4606, 0.4626, 0.0768}));
}

TEST(TableEvaluation, ScoresClasses) {
  const Evaluation result =
      evaluate_predictions(TableTask::classification, {0, 0, 0, 1},
                           {{0, 0, 1, 1}, {4, 2, {0.9, 0.1, 0.8, 0.2, 0.3, 0.7, 0.4, 0.6}}});
  const auto near = [](double value) { return DoubleNear(value, 1e-12); };
  EXPECT_THAT(result.confusion.values, ElementsAre(2, 1, 0, 1));
  EXPECT_THAT(result.scores,
              ElementsAre(Pair("accuracy", 0.75), Pair("balanced accuracy", near(5.0 / 6)),
                          Pair("macro F1", near((0.8 + 2.0 / 3) / 2)),
                          Pair("log loss", near(-std::log(0.9 * 0.8 * 0.3 * 0.6) / 4)),
                          Pair("ROC AUC", near(2.0 / 3))));
}

TEST(TableEvaluation, ScoresNumbersOfAnySize) {
  for (const double unit : {1.0, 1e200, 1e-200}) {
    const auto near = [&](double value) { return DoubleNear(value * unit, 1e-12 * unit); };
    EXPECT_THAT(evaluate_predictions(TableTask::regression, {unit, 2 * unit, 6 * unit},
                                     {{unit, 3 * unit, 4 * unit}})
                    .scores,
                ElementsAre(Pair("R2", DoubleNear(1 - 5.0 / 14, 1e-12)),
                            Pair("RMSE", near(std::sqrt(5.0 / 3))), Pair("MAE", near(1))));
  }
}

TEST(TableEvaluation, CountsUnseenClassesAsErrorsAndNamesRowsWithoutATarget) {
  Table table = points(41, 1, stripes);
  const TableModel model = fit(table).model;
  std::vector<std::string> labels(table.size());
  const std::vector<double> predicted = model.predict(table, {}).values;
  for (std::size_t row = 0; row < labels.size(); ++row)
    labels[row] = row < 10 ? "new" : model.classes()[static_cast<std::size_t>(predicted[row])];
  labels.back() = "";
  table.columns[2].cells = labels;
  const Evaluation result = model.evaluate(table, {});
  EXPECT_EQ(result.scores[0].second, 0.75);
  EXPECT_THAT(result.predicted.warnings, warns("did not see in 10 of 40 rows"));
  EXPECT_THAT(result.predicted.warnings, warns("1 of 41 rows is left out"));
}

TEST(TableSections, KeepTheCalibrationAndRefuseADamagedOne) {
  Table table = points(100, 1, stripes);
  table.columns[2] = {"y", {}, table.columns[0].numbers};
  for (std::size_t row = 0; row < table.size(); ++row)
    table.columns[2].numbers[row] += table.columns[1].numbers[row] * (row % 2 == 0 ? 1e5 : -1e5);
  const TableFit made = fit(
      table, {.target = "y", .machine = MachineKind::ridge, .space = {.gamma = {0.1}, .c = {10}}});
  EXPECT_EQ(made.held_out.value_or(Evaluation()).predicted.intervals.rows, 100U);
  const Sections whole = sections_of(made.model);
  EXPECT_EQ(get_table_model(whole).predict_with_confidence(table, 0.8).intervals.values,
            made.model.predict_with_confidence(table, 0.8).intervals.values);
  using Numbers = std::vector<double>;
  using Counts = std::vector<std::int64_t>;
  const Sections curve = {{"calibration.curves", Counts{2, 2}},
                          {"calibration.knots", Numbers{0, 1}},
                          {"calibration.heights", Numbers{0, 1}}};
  Sections sound = curve;
  sound.insert(whole.begin(), whole.end());
  EXPECT_NO_THROW(get_table_model(sound));
  const std::pair<std::string, Section> faults[] = {
      {"calibration.scores", Numbers()},
      {"calibration.tails", Numbers{0.5}},
      {"calibration.counts", Counts{100, 0, 0, 0, 0}},
      {"calibration.numbers", Numbers(6)},
      {"calibration.curves", Counts{3, 2}},
      {"calibration.curves", Counts{0, 3}},
      {"calibration.curves", Counts{0}},
      {"calibration.knots", Numbers{1, 1}},
      {"calibration.heights", Numbers{0, std::nan("")}},
      {"encoder.unseen", Numbers{-1, 0}}};
  for (const auto& [name, content] : faults) {
    Sections spoilt = sound;
    spoilt[name] = content;
    EXPECT_THROW(get_table_model(spoilt), InputError) << name;
  }
}

TEST(TableFit, HeldOutSetsCoverAtTheirLevelWhicheverMachineWonEachFold) {
  bool winners_differed = false;
  for (std::uint64_t seed = 0; seed < 6 && !winners_differed; ++seed) {
    const TableFit made = fit_table(points(60, seed, quadrants), {.target = "y", .seed = seed});
    winners_differed = std::ranges::any_of(made.folds, [&](const HeldOutFold& fold) {
      return fold.model.machine() != made.model.machine();
    });
    // By their rank, the bound covers at least this share of the rows that set it.
    EXPECT_THAT(made.held_out.value_or(Evaluation()).coverage,
                Contains(Pair("coverage", testing::Ge(0.9))));
  }
  EXPECT_TRUE(winners_differed);
}

TEST(TableSections, RefusePartsThatDoNotFit) {
  const Sections whole = sections_of(
      fit(points(12, 1, stripes), {.target = "y", .machine = MachineKind::ridge}).model);
  EXPECT_THAT([&] { get_model(whole); }, refuses(R"(holds a "table")"));
  for (const auto& entry : whole) {
    Sections fewer = whole;
    fewer.erase(entry.first);
    EXPECT_THROW(get_table_model(fewer), InputError) << entry.first;
  }
  const std::pair<std::string, Section> faults[] = {
      {"table.task", "regression"},
      {"table.task", "anomaly"},
      {"table.machine", "svm"},
      {"table.sigmoids", std::vector<double>(4)},
      {"table.sigmoids", std::vector<double>(6, std::nan(""))},
      {"table.target_scale", std::vector<double>(2)},
      {"table.parameters.values", std::vector<double>()},
      {"kernel", "precomputed"}};
  for (const auto& [name, content] : faults) {
    Sections spoilt = whole;
    spoilt[name] = content;
    EXPECT_THROW(get_table_model(spoilt), InputError) << name;
  }
}

}  // namespace
}  // namespace gramian

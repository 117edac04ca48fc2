#include "export/class_rule.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/from_chars.h"
#include "compress/teacher.h"
#include "gramian/error.h"

namespace gramian {
namespace {

ExportedLabels labels_of_numbers(const std::vector<double>& numbers) {
  const auto is_whole = [](double x) { return x == std::round(x) && std::abs(x) < 0x1p63; };
  if (!std::ranges::all_of(numbers, is_whole)) return numbers;
  return std::vector<std::int64_t>(numbers.begin(), numbers.end());
}

/// The labels as numbers, if each is spelled just as its number is printed. So 01 stays text.
template <class Number>
std::optional<std::vector<Number>> read_all_as(const std::vector<std::string>& labels) {
  std::vector<Number> numbers;
  for (const std::string& label : labels) {
    Number number = 0;
    from_chars(label.data(), label.data() + label.size(), number);
    const std::string printed = fmt::format("{}", number);
    const bool has_point = std::is_floating_point_v<Number> && label == printed + ".0";
    if (!std::isfinite(static_cast<double>(number)) || (label != printed && !has_point)) return {};
    if (std::ranges::count(numbers, number) > 0) return {};
    numbers.push_back(number);
  }
  return numbers;
}

ExportedLabels labels_of_table(const std::vector<std::string>& labels) {
  if (auto integers = read_all_as<std::int64_t>(labels)) return std::move(*integers);
  if (auto decimals = read_all_as<double>(labels)) return std::move(*decimals);
  return labels;
}

std::vector<std::size_t> users_order(const ExportSource& source, std::span<const double> labels) {
  std::vector<std::size_t> order(labels.size());
  std::iota(order.begin(), order.end(), 0);
  if (source.as_one_class) return {1, 0};  // A table has "normal" first.
  if (source.class_order.empty()) {
    std::ranges::sort(order, {}, [labels](std::size_t place) { return labels[place]; });
    return order;
  }
  if (std::ranges::is_permutation(source.class_order, order)) return source.class_order;
  throw InputError("the stored order of the classes does not match the model's classes");
}

/// Each pair of the user's classes is a pair of the machine's, perhaps the other way round.
std::vector<SourceFunction> pairs_in_order(std::span<const std::size_t> order) {
  std::vector<SourceFunction> pairs;
  for (const ClassPair pair : class_pairs(order.size())) {
    const std::size_t first = order[pair.first];
    const std::size_t second = order[pair.second];
    pairs.push_back({pair_number({std::min(first, second), std::max(first, second)}, order.size()),
                     first < second ? 1.0 : -1.0});
  }
  return pairs;
}

/// The function of a machine of two classes that is positive for its second class.
SourceFunction towards_second(const Predictor& machine) {
  const auto* svm = std::get_if<Model>(&machine.model);
  if (svm == nullptr) return {};
  if (!is_one_class(machine)) return {0, -1};
  // As in Predictor::evaluate(), rows on the boundary of a table's detector are normal.
  return machine.sigmoids.empty() ? SourceFunction{}
                                  : SourceFunction{0, -1, -svm->data().tolerance};
}

void set_functions(const Predictor& machine, OrderedClasses& classes) {
  const std::vector<std::size_t>& order = classes.order;
  ClassRule& rule = classes.rule;
  const bool votes = machine.kind() == MachineKind::svm && !is_one_class(machine);
  rule.tie_order.resize(order.size());
  for (std::size_t c = 0; c < order.size(); ++c) rule.tie_order[order[c]] = c;
  if (order.size() == 2) {
    const SourceFunction function = towards_second(machine);
    const double sign = order[1] == 1 ? 1 : -1;
    classes.functions = {{0, sign * function.sign, sign * function.shift}};
    // A pair whose value is exactly 0 votes for its second class.
    if (votes) std::ranges::reverse(rule.tie_order);
  } else if (votes) {
    rule.layout = ScoreLayout::by_pair;
    classes.functions = pairs_in_order(order);
  } else {
    rule.layout = ScoreLayout::by_class;
    for (const std::size_t place : order) classes.functions.push_back({place});
  }
  if (classes.functions.size() != machine.expansion().offsets().size()) {
    throw InputError("the model's classes and functions do not agree");
  }
}

void set_probabilities(const Predictor& machine, OrderedClasses& classes) {
  ClassRule& rule = classes.rule;
  if (machine.fits_probabilities()) rule.probability_rule = ProbabilityRule::softmax;
  std::vector<Sigmoid> sigmoids = machine.sigmoids;
  if (const auto* svm = std::get_if<Model>(&machine.model)) {
    const ModelData& data = svm->data();
    for (std::size_t p = 0; p < data.probability_b.size(); ++p) {
      sigmoids.push_back({data.probability_a[p], data.probability_b[p]});
    }
  }
  if (sigmoids.empty()) return;
  rule.probability_rule = ProbabilityRule::sigmoids;
  // Turning a pair round negates its value, and takes the probability from 1.
  for (const SourceFunction pair : pairs_in_order(classes.order)) {
    rule.sigmoids.push_back({sigmoids.at(pair.source).a, pair.sign * sigmoids[pair.source].b});
  }
}

ExportedLabels users_labels(const ExportSource& source, const OrderedClasses& classes) {
  if (classes.rule.is_one_class) return std::vector<std::int64_t>{-1, 1};
  if (!source.labels) {
    return source.table ? labels_of_table(source.table->classes())
                        : labels_of_numbers(classes.machine_labels);
  }
  const auto count = [](const auto& labels) { return labels.size(); };
  if (std::visit(count, *source.labels) == classes.order.size()) return *source.labels;
  throw InputError("the stored class labels do not match the model's classes");
}

void set_table_rules(const TableModel& table, OrderedClasses& classes) {
  ClassRule& rule = classes.rule;
  rule.favours_decided = rule.probability_rule == ProbabilityRule::sigmoids;
  if (table.task() == TableTask::classification) rule.decision_form = DecisionForm::log_odds;
  rule.threshold = table.threshold();
  if (rule.threshold && classes.order[0] != 0) {
    rule.threshold->positive = 1 - rule.threshold->positive;
  }
}

}  // namespace

bool classifies(const Predictor& machine) {
  return !machine.classes.empty() || is_one_class(machine);
}

OrderedClasses ordered_classes(const ExportSource& source) {
  const Predictor& machine = source.machine;
  const bool is_bare_one_class = is_one_class(machine) && machine.sigmoids.empty();
  const std::vector<double> labels = is_bare_one_class ? std::vector{-1.0, 1.0} : machine.classes;
  if (labels.size() < 2) throw InputError("a model of only one class cannot be exported");
  OrderedClasses classes = {.rule = {}, .order = users_order(source, labels)};
  for (const std::size_t place : classes.order) classes.machine_labels.push_back(labels[place]);
  ClassRule& rule = classes.rule;
  rule.is_one_class = is_bare_one_class || source.as_one_class;
  rule.labels = users_labels(source, classes);
  set_functions(machine, classes);
  if (!rule.is_one_class) set_probabilities(machine, classes);
  if (rule.layout == ScoreLayout::by_pair && !source.shows_pairs) {
    rule.decision_form = DecisionForm::one_against_rest;
    rule.breaks_ties = source.breaks_ties;
  }
  if (source.table) set_table_rules(*source.table, classes);
  return classes;
}

double ClassRule::log_odds_shift() const {
  if (!threshold) return 0;
  const double log_odds = std::log(threshold->probability / (1 - threshold->probability));
  return threshold->positive == 1 ? -log_odds : log_odds;
}

std::size_t PortableModel::decision_values() const {
  const auto& classifier = std::get<ClassRule>(rule);
  const bool is_per_class = classifier.decision_form != DecisionForm::values;
  return is_per_class && classifier.classes() > 2 ? classifier.classes() : sums.functions;
}

}  // namespace gramian

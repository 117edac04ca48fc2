#include <limits>
#include <numbers>
#include <numeric>

#include "export/onnx/onnx_parts.h"
#include "model/probabilities.h"

namespace gramian {
namespace {

class OnnxClassifier {
 public:
  OnnxClassifier(const ClassRule& rule, Tensor functions, OnnxGraph& graph)
      : rule_(rule),
        classes_(as_int64(rule.classes())),
        functions_(std::move(functions)),
        graph_(graph) {}

  Tensors answers() {
    Tensor decisions =
        rule_.decision_form == DecisionForm::one_against_rest ? against_rest() : functions_;
    Tensor decided = rule_.threshold && !rule_.favours_decided ? "" : decide(decisions);
    if (rule_.probability_rule == ProbabilityRule::none) {
      return {graph_.cast(decided, OnnxType::float64), decisions};
    }
    Tensor probabilities =
        rule_.probability_rule == ProbabilityRule::softmax ? softmax() : coupled();
    if (rule_.favours_decided) probabilities = favouring(decided, probabilities);
    if (rule_.decision_form == DecisionForm::log_odds) decisions = log_odds(probabilities);
    if (const auto& threshold = rule_.threshold) {
      const Tensor own = column(probabilities, as_int64(threshold->positive));
      decided = graph_.op(threshold->positive == 1 ? "GreaterOrEqual" : "Less",
                          {own, graph_.number(threshold->probability)});
    }
    return {graph_.cast(decided, OnnxType::float64), decisions, probabilities};
  }

 private:
  Tensor column(const Tensor& matrix, std::int64_t place) {
    return graph_.gather(matrix, graph_.integers({place}), 1);
  }

  Tensor class_places() {
    std::vector<std::int64_t> places(rule_.classes());
    std::iota(places.begin(), places.end(), 0);
    return graph_.integers(places);
  }

  /// For each row a square, whose entry (i, j) is what the pair of i and j gives to i. The
  /// arguments have a column for each pair. The diagonal is 0.
  Tensor squares_of(const Tensor& for_first, const Tensor& for_second) {
    const std::vector<ClassPair> pairs = class_pairs(rule_.classes());
    std::vector<std::int64_t> places(rule_.classes() * rule_.classes(), as_int64(2 * pairs.size()));
    for (std::size_t p = 0; p < pairs.size(); ++p) {
      places[pairs[p].first * rule_.classes() + pairs[p].second] = as_int64(p);
      places[pairs[p].second * rule_.classes() + pairs[p].first] = as_int64(pairs.size() + p);
    }
    const Tensor all = graph_.with_zero_column(graph_.concat({for_first, for_second}, 1));
    return graph_.gather(all, graph_.integers(places, Shape{classes_, classes_}), 1);
  }

  Tensor votes(std::string_view first_wins) {
    const Tensor wins = graph_.indicator(first_wins, functions_, graph_.number(0));
    return graph_.sum(squares_of(wins, graph_.affine(wins, -1, 1)), 2);
  }

  Tensor against_rest() {
    const Tensor sums = graph_.sum(squares_of(functions_, graph_.op("Neg", {functions_})), 2);
    const Tensor share = graph_.op("Div", {sums, graph_.affine(graph_.op("Abs", {sums}), 3, 3)});
    return graph_.op("Add", {votes("GreaterOrEqual"), share});
  }

  /// The place of the class, as a column.
  Tensor decide(const Tensor& decisions) {
    if (rule_.layout == ScoreLayout::one) {
      const std::string_view above = rule_.tie_order[0] == 0 ? "Greater" : "GreaterOrEqual";
      return graph_.cast(graph_.op(above, {functions_, graph_.number(0)}), OnnxType::int64);
    }
    const bool counts_votes = rule_.layout == ScoreLayout::by_pair && !rule_.breaks_ties;
    const Tensor scores = counts_votes ? votes("Greater") : decisions;
    // ArgMax takes the first of equals.
    const Tensor order = graph_.integers({rule_.tie_order.begin(), rule_.tie_order.end()});
    return graph_.gather(order,
                         graph_.op("ArgMax", {graph_.gather(scores, order, 1)}, {{"axis", 1}}));
  }

  Tensor softmax() {
    const Tensor scores = rule_.layout == ScoreLayout::one
                              ? graph_.op("Pad", {functions_, graph_.integers({0, 1, 0, 0})})
                              : functions_;
    return graph_.op("Softmax", {scores}, {{"axis", 1}});
  }

  /// For each pair, the value that favours its first class.
  Tensor pair_values() {
    if (rule_.layout == ScoreLayout::by_pair) return functions_;
    if (rule_.layout == ScoreLayout::one) return graph_.op("Neg", {functions_});
    std::vector<std::int64_t> firsts;
    std::vector<std::int64_t> seconds;
    for (const ClassPair pair : class_pairs(rule_.classes())) {
      firsts.push_back(as_int64(pair.first));
      seconds.push_back(as_int64(pair.second));
    }
    return graph_.op("Sub", {graph_.gather(functions_, graph_.integers(firsts), 1),
                             graph_.gather(functions_, graph_.integers(seconds), 1)});
  }

  Tensor pair_probabilities() {
    std::vector<double> a;
    std::vector<double> b;
    for (const Sigmoid sigmoid : rule_.sigmoids) {
      a.push_back(sigmoid.a);
      b.push_back(sigmoid.b);
    }
    const Tensor exponent =
        graph_.op("Add", {graph_.op("Mul", {pair_values(), graph_.numbers(a)}), graph_.numbers(b)});
    const Tensor inverse = graph_.affine(graph_.op("Exp", {exponent}), 1, 1);
    return graph_.op(
        "Clip", {graph_.op("Div", {graph_.number(1), inverse}),
                 graph_.number(least_pair_probability), graph_.number(1 - least_pair_probability)});
  }

  /// Solves Q p = 1 for each row by Gauss-Jordan elimination, since ONNX has no operator for it. Q
  /// is positive definite, so no rows need be exchanged.
  Tensor solve_for_ones(const Tensor& q, const Tensor& identity) {
    const Tensor system =
        graph_.op("Pad", {q, graph_.integers({0, 0, 0, 0, 0, 1}), graph_.number(1)});
    OnnxGraph body = graph_.body();
    const Tensor k = body.unsqueeze(body.input("", OnnxType::int64, Shape{}), 0);
    const Tensor goes_on = body.input("", OnnxType::truth, Shape{});
    const Tensor so_far = body.input("", OnnxType::float64);
    const Tensor row = body.gather(so_far, k, 1);
    const Tensor unit_row = body.op("Div", {row, body.gather(row, k, 2)});
    // Every other row gets a 0 in column k. Row k's multiple is 1 less, so it keeps a 1 there.
    const Tensor multiples =
        body.op("Sub", {body.gather(so_far, k, 2), body.gather(identity, k, 1)});
    body.output(goes_on, "", OnnxType::truth, Shape{});
    body.output(body.op("Sub", {so_far, body.op("Mul", {multiples, unit_row})}), "",
                OnnxType::float64);
    const Tensor always = graph_.cast(graph_.integer(1), OnnxType::truth);
    const Tensor solved =
        graph_.op("Loop", {graph_.integer(classes_), always, system}, {{"body", &body}});
    return graph_.gather(solved, graph_.integer(classes_), 2);
  }

  /// As write_probabilities().
  Tensor coupled() {
    const Tensor first = pair_probabilities();
    const Tensor second = graph_.affine(first, -1, 1);
    if (classes_ == 2) return graph_.concat({first, second}, 1);
    const Tensor places = class_places();
    const Tensor identity = graph_.indicator("Equal", graph_.unsqueeze(places, 1), places);
    const Tensor losses = squares_of(second, first);
    const Tensor squares = graph_.op("Mul", {losses, losses});
    const Tensor diagonal = graph_.op("Mul", {graph_.sum(squares, 2, true), identity});
    const Tensor elsewhere = graph_.affine(graph_.op("Sub", {squares, losses}), 1, 1);
    const Tensor solution = solve_for_ones(graph_.op("Add", {diagonal, elsewhere}), identity);
    const Tensor p = graph_.op("Max", {solution, graph_.number(0)});
    return graph_.op("Div", {p, graph_.sum(p, 1, true)});
  }

  /// As favour_decided().
  Tensor favouring(const Tensor& decided, const Tensor& p) {
    const auto at = [this](const Tensor& matrix, const Tensor& places) {
      return graph_.op("GatherElements", {matrix, places}, {{"axis", 1}});
    };
    const Tensor is_decided = graph_.indicator("Equal", decided, class_places());
    const Tensor others = graph_.op("Mul", {p, graph_.affine(is_decided, -1, 1)});
    const Tensor rival = at(others, graph_.op("ArgMax", {others}, {{"axis", 1}}));
    const Tensor lead =
        graph_.op("Min", {graph_.op("Sub", {at(p, decided), rival}), graph_.number(least_lead)});
    const Tensor moved =
        graph_.op("Div", {graph_.affine(lead, -1, least_lead), graph_.affine(lead, -1, 1)});
    return graph_.op("Add", {p, graph_.op("Mul", {moved, graph_.op("Sub", {is_decided, p})})});
  }

  Tensor log_odds(const Tensor& p) {
    const Tensor least = graph_.number(std::numeric_limits<double>::min());
    const Tensor logs = graph_.op("Log", {graph_.op("Max", {p, least})});
    if (classes_ == 2) {
      return graph_.affine(graph_.op("Sub", {column(logs, 1), column(logs, 0)}), 1,
                           rule_.log_odds_shift());
    }
    return graph_.op(
        "Sub", {logs, graph_.affine(graph_.sum(logs, 1, true), 1 / static_cast<double>(classes_))});
  }

  const ClassRule& rule_;
  std::int64_t classes_;
  Tensor functions_;
  OnnxGraph& graph_;
};

Tensor values_of(const ValueRule& rule, const Tensor& functions, OnnxGraph& graph) {
  if (rule.amplitude) {
    // Older runtimes have no Cos for doubles.
    return graph.affine(graph.op("Sin", {graph.affine(functions, 1, std::numbers::pi / 2)}),
                        *rule.amplitude);
  }
  Tensor values = graph.affine(functions, rule.scale.scale, rule.scale.centre);
  const std::optional<Squaring>& squaring = rule.scale.squaring;
  if (!squaring) return values;
  const Tensor zero = graph.number(0);
  const Tensor root = graph.op("Max", {values, zero});
  return graph.op(
      "Max",
      {graph.affine(graph.op("Mul", {root, root}), squaring->factor, squaring->offset), zero});
}

}  // namespace

Tensors add_onnx_answers(const PortableModel& model, const Tensor& functions, OnnxGraph& graph) {
  if (const ClassRule* rule = model.class_rule()) {
    return OnnxClassifier(*rule, functions, graph).answers();
  }
  return {values_of(std::get<ValueRule>(model.rule), functions, graph)};
}

}  // namespace gramian

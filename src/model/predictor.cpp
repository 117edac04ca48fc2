#include "model/predictor.h"

#include <algorithm>
#include <utility>

#include "data/arrays.h"
#include "model/logistic_model.h"
#include "model/probabilities.h"
#include "model/votes.h"

namespace gramian {
namespace {

const Expansion& expansion_of(const Model& model) { return model.expansion(); }
const Expansion& expansion_of(const PerceptronModel& model) { return model.decide; }
const Expansion& expansion_of(const RidgeModel& model) { return model.predict; }
const Expansion& expansion_of(const LogisticModel& model) { return model.decide; }

ModelData with_sigmoids(ModelData model, std::span<const Sigmoid> sigmoids) {
  for (const Sigmoid sigmoid : sigmoids) {
    model.probability_a.push_back(sigmoid.a);
    model.probability_b.push_back(sigmoid.b);
  }
  return model;
}

Matrix class_probabilities(const Predictor& predictor, const Matrix& scores) {
  if (predictor.fits_probabilities()) return logistic_probabilities(scores);
  const ModelData pairwise = with_sigmoids({}, predictor.sigmoids);
  const std::vector<ClassPair> pairs = class_pairs(predictor.classes.size());
  Matrix probabilities = zeros(scores.rows, predictor.classes.size());
  std::vector<double> decisions(pairs.size());
  for (std::size_t row = 0; row < scores.rows; ++row) {
    for (std::size_t p = 0; p < pairs.size(); ++p) {
      decisions[p] = predictor.pair_decision(row_of(scores, row), pairs[p]);
    }
    write_probabilities(pairwise, decisions, row_of(probabilities, row));
  }
  return probabilities;
}

}  // namespace

const Expansion& Predictor::expansion() const {
  return *std::visit([](const auto& held) { return &expansion_of(held); }, model);
}

Predictions Predictor::evaluate(const Rows& rows, Outputs outputs, const Context& context) const {
  const auto* svm = std::get_if<Model>(&model);
  if (svm != nullptr && sigmoids.empty()) return svm->evaluate(rows, outputs, context);
  Predictions result;
  Matrix& scores = result.decision_values;
  if (svm == nullptr) {
    scores = expansion()(rows, context);
  } else {
    // A one-class machine that was given a sigmoid tells two classes apart: normal and anomalous.
    // Rows on the boundary are normal, whichever way the solver's tolerance has moved them.
    scores = svm->evaluate(rows, {.decision_values = true}, context).decision_values;
    for (double& score : scores.values) score = -score - svm->data().tolerance;
  }
  result.labels = classes.empty() ? scores.values : gather(classes, leading_classes(scores));
  if (outputs.probabilities) result.probabilities = class_probabilities(*this, scores);
  return result;
}

double Predictor::pair_decision(std::span<const double> decisions, ClassPair pair) const {
  if (kind() == MachineKind::svm && sigmoids.empty()) {
    return decisions[pair_number(pair, classes.size())];
  }
  return decisions.size() == 1 ? -decisions[0] : decisions[pair.first] - decisions[pair.second];
}

void Predictor::set_sigmoids(std::vector<Sigmoid> by_pair) {
  if (const auto* svm = std::get_if<Model>(&model)) {
    model = Model(with_sigmoids(svm->data(), by_pair));
  } else {
    sigmoids = std::move(by_pair);
  }
}

void favour_decided(std::span<const double> decided, Matrix& probabilities) {
  for (std::size_t row = 0; row < decided.size(); ++row) {
    const std::span own(&probabilities(row, 0), probabilities.columns);
    const auto winner = static_cast<std::size_t>(decided[row]);
    double rival = 0;
    for (std::size_t c = 0; c < own.size(); ++c) {
      if (c != winner) rival = std::max(rival, own[c]);
    }
    const double lead = own[winner] - rival;
    if (lead >= least_lead) continue;
    const double moved = (least_lead - lead) / (1 - lead);
    for (double& probability : own) probability *= 1 - moved;
    own[winner] += moved;
  }
}

}  // namespace gramian

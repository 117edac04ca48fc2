#include "gramian/model.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <numeric>
#include <utility>

#include "data/row_storage.h"
#include "gramian/error.h"
#include "kernel/binding.h"
#include "model/decision_functions.h"
#include "model/model_shape.h"
#include "model/predictions.h"
#include "model/probabilities.h"

namespace gramian {
namespace {

void check_width(const ModelData& model, const Rows& rows) {
  const Rows& vectors = model.support_vectors;
  if (rows.size() == 0) return;
  if (is_precomputed(model.kernel)) {
    for (std::size_t v = 0; v < vectors.size(); ++v) {
      const auto column = static_cast<std::size_t>(vectors.storage().at(v, 0));
      if (column < rows.columns()) continue;
      throw InputError(
          fmt::format("the rows hold {} precomputed kernel values, but the model needs column {}",
                      rows.columns(), column));
    }
  } else if (!rows.is_sparse() && !vectors.is_sparse() && vectors.columns() != 0 &&
             rows.columns() != vectors.columns()) {
    throw InputError(fmt::format("the rows have {} columns, but the model was trained on {}",
                                 rows.columns(), vectors.columns()));
  }
}

double label_of(const ModelData& model, std::span<const double> decisions,
                std::vector<int>& votes) {
  if (is_regression(model.formulation)) return decisions[0];
  if (!is_classifier(model.formulation)) return decisions[0] > 0 ? 1 : -1;
  votes.assign(model.classes.size(), 0);
  const double* decision = decisions.data();
  for (std::size_t first = 0; first < votes.size(); ++first) {
    int won = 0;
    for (std::size_t second = first + 1; second < votes.size(); ++second) {
      const int wins = *decision++ > 0 ? 1 : 0;
      won += wins;
      votes[second] += 1 - wins;
    }
    votes[first] += won;
  }
  return model.classes[std::max_element(votes.begin(), votes.end()) - votes.begin()];
}

void add_probabilities(const ModelData& model, std::span<const double> decisions, std::size_t row,
                       Predictions& result) {
  const std::span<double> out(&result.probabilities(row, 0), result.probabilities.columns);
  write_probabilities(model, decisions, out);
  // One-class probabilities are a coarse scale of ten steps, which cannot overrule the label.
  result.most_probable[row] =
      is_classifier(model.formulation)
          ? model.classes[std::max_element(out.begin(), out.end()) - out.begin()]
          : result.labels[row];
}

Matrix zeros(std::size_t rows, std::size_t columns) {
  return {rows, columns, std::vector<double>(rows * columns)};
}

}  // namespace

Predictions predictions_from(const ModelData& model, Matrix decisions, bool probabilities) {
  Predictions result;
  result.labels.resize(decisions.rows);
  if (probabilities) {
    result.probabilities = zeros(decisions.rows, model.classes.size());
    result.most_probable.resize(decisions.rows);
  }
  std::vector<int> votes;
  for (std::size_t row = 0; row < decisions.rows; ++row) {
    const auto own =
        std::span(decisions.values).subspan(row * decisions.columns, decisions.columns);
    result.labels[row] = label_of(model, own, votes);
    if (probabilities) add_probabilities(model, own, row, result);
  }
  result.decision_values = std::move(decisions);
  return result;
}

struct Model::State {
  explicit State(ModelData model) : data(std::move(model)) {}

  const DecisionFunctions& functions(const Runtime& runtime) {
    const std::lock_guard lock(mutex);
    auto& here = packed[runtime.context().device];
    if (!here) here = std::make_unique<DecisionFunctions>(data, runtime);
    return *here;
  }

  const ModelData data;
  std::mutex mutex;
  std::map<Device, std::unique_ptr<DecisionFunctions>> packed;
};

Model::Model(ModelData data) : state_(std::make_shared<State>(std::move(data))) {
  check_shape(state_->data);
}

const ModelData& Model::data() const { return state_->data; }

bool Model::has_probabilities() const {
  if (is_classifier(data().formulation)) return !data().probability_a.empty();
  return data().formulation == Formulation::one_class && !data().density_marks.empty();
}

Predictions Model::evaluate(const Rows& rows, Outputs outputs, const Context& context) const {
  const ModelData& model = data();
  check_domain(model.kernel, rows, model.support_vectors);
  check_width(model, rows);
  if (outputs.probabilities && !has_probabilities()) {
    throw InputError("this model was not trained to give probabilities");
  }
  const Runtime runtime(context);
  const DecisionFunctions& functions = state_->functions(runtime);
  const std::size_t width = model.rho.size();
  Predictions result;
  result.labels.resize(rows.size());
  if (outputs.decision_values) result.decision_values = zeros(rows.size(), width);
  if (outputs.probabilities) {
    result.probabilities = zeros(rows.size(), model.classes.empty() ? 2 : model.classes.size());
    result.most_probable.resize(rows.size());
  }
  // With many classes the decision values dwarf the labels, so only a batch of them is held.
  const std::size_t usual =
      std::min<std::size_t>(round_up(1 + 65536 / (width + 1), rows_per_sum), 3072);
  const std::size_t batch = std::min(usual, 1 + (std::size_t{1} << 20) / (width + 1));
  runtime.for_ranges(rows.size(), batch, [&](std::size_t begin, std::size_t end) {
    std::vector<Index> ids(end - begin);
    std::iota(ids.begin(), ids.end(), static_cast<Index>(begin));
    std::vector<double> scratch(outputs.decision_values ? 0 : ids.size() * width);
    const std::span<double> decisions =
        outputs.decision_values
            ? std::span(result.decision_values.values).subspan(begin * width, ids.size() * width)
            : scratch;
    if (width > 0) functions.evaluate({&rows, ids}, decisions, runtime);
    std::vector<int> votes;
    for (std::size_t row = begin; row < end; ++row) {
      const auto own = decisions.subspan((row - begin) * width, width);
      result.labels[row] = label_of(model, own, votes);
      if (outputs.probabilities) add_probabilities(model, own, row, result);
    }
  });
  return result;
}

std::vector<double> Model::predict(const Rows& rows, const Context& context) const {
  return evaluate(rows, {}, context).labels;
}

}  // namespace gramian

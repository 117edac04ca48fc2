#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "compress/compression.h"
#include "compress/teacher.h"
#include "data/arrays.h"
#include "gramian/error.h"
#include "learn/learner.h"

namespace gramian {
namespace {

void check_data(const Predictor& machine, const Dataset& data) {
  if (!data.weights.empty() && data.weights.size() != data.rows.size()) {
    throw InputError(
        fmt::format("there are {} weights for {} rows", data.weights.size(), data.rows.size()));
  }
  if (!all_finite(data.weights) ||
      std::ranges::any_of(data.weights, [](double w) { return w < 0; }))
    throw InputError("the weights must be finite and not negative");
  if (!all_finite(data.targets)) throw InputError("the targets are not all finite");
  if (!is_classifier(machine) || data.targets.empty()) return;
  if (data.targets.size() != data.rows.size()) {
    throw InputError(
        fmt::format("there are {} targets for {} rows", data.targets.size(), data.rows.size()));
  }
  const auto is_known = [&](double label) {
    return std::ranges::binary_search(machine.classes, label);
  };
  if (std::ranges::none_of(data.targets, is_known))
    throw InputError("none of the targets is one of the model's classes");
}

CompressedModel compress_predictor(const Predictor& machine, const Dataset& data,
                                   const CompressOptions& options, const Context& context) {
  check_data(machine, data);
  CompressionJob job = {machine, data.rows, {}, data.weights};
  if (!is_one_class(machine)) job.truth = data.targets;
  if (options.training && job.truth.size() == data.rows.size()) {
    job.train_alike = [&](std::span<const Index> rows) {
      Options training = *options.training;
      training.kernel = machine.kernel();
      training.class_order = ClassOrder::sorted;
      training.probability = false;
      if (machine.kind() != MachineKind::svm)
        training.formulation =
            machine.classes.empty() ? Formulation::epsilon_svr : Formulation::c_svc;
      return learner_of(machine.kind()).fit(gather(data, rows), training, context);
    };
  }
  return CompressedModel(compress_machine(job, options, context).result);
}

}  // namespace

CompressedModel::CompressedModel(CompressedModelData data)
    : data_(std::make_shared<const CompressedModelData>(std::move(data))) {}

const std::vector<double>& CompressedModel::classes() const { return data_->machine.classes; }
bool CompressedModel::is_one_class() const { return gramian::is_one_class(data_->machine); }
bool CompressedModel::has_probabilities() const { return gives_probabilities(data_->machine); }
bool CompressedModel::decides_by_pairs() const {
  return data_->machine.kind() == MachineKind::svm && !classes().empty();
}
const Expansion& CompressedModel::expansion() const { return data_->machine.expansion(); }
const Compression& CompressedModel::compression() const { return data_->compression; }
const std::vector<Warning>& CompressedModel::warnings() const { return data_->warnings; }

std::vector<double> CompressedModel::predict(const Rows& rows, const Context& context) const {
  return labels_of(data_->machine, rows, context);
}

Matrix CompressedModel::decision_values(const Rows& rows, const Context& context) const {
  Matrix values = expansion()(rows, context);
  if (!decides_by_pairs()) return values;
  if (classes().size() > 2) return one_against_rest(values, classes().size());
  for (double& value : values.values) value = -value;
  return values;
}

Matrix CompressedModel::probabilities(const Rows& rows, const Context& context) const {
  if (!has_probabilities())
    throw InputError("this model gives no probabilities, since its original gave none");
  return data_->machine.evaluate(rows, {.probabilities = true}, context).probabilities;
}

CompressedModel compress(const Model& model, const Dataset& data, const CompressOptions& options,
                         const Context& context) {
  const Model sorted = model.with_sorted_classes();
  return compress_predictor({sorted, sorted.data().classes}, data, options, context);
}

CompressedModel compress(const RidgeModel& model, const Dataset& data,
                         const CompressOptions& options, const Context& context) {
  return compress_predictor({model}, data, options, context);
}

CompressedModel compress(const LogisticModel& model, const Dataset& data,
                         const CompressOptions& options, const Context& context) {
  return compress_predictor({model, model.classes}, data, options, context);
}

CompressedModel compress(const PerceptronModel& model, const Dataset& data,
                         const CompressOptions& options, const Context& context) {
  return compress_predictor({model, model.classes}, data, options, context);
}

CompressedModel compress(const CompressedModel& model, const Dataset& data,
                         const CompressOptions& options, const Context& context) {
  CompressOptions without_training = options;
  without_training.training.reset();
  return compress_predictor(model.data().machine, data, without_training, context);
}

}  // namespace gramian

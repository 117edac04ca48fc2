#include "model_summary.h"

#include <fmt/format.h>

#include <array>

#include "files.h"
#include "gramian/front/sections.h"
#include "gramian/front/text.h"
#include "gramian/libsvm_format.h"

namespace gramian::cli {
namespace {

constexpr std::array formulation_names = {"C-SVC", "nu-SVC", "one-class", "epsilon-SVR", "nu-SVR"};

void add_classes(const std::vector<double>& classes, ModelSummary& summary) {
  if (classes.empty()) return;
  std::vector<std::string> labels;
  for (const double label : classes) append_label(labels.emplace_back(), label);
  summary.properties.emplace_back("classes", labels);
}

void add_rows(const std::string& name, const Rows& rows, ModelSummary& summary) {
  summary.properties.emplace_back(name, rows.size());
  if (!rows.is_text()) summary.properties.emplace_back("features", rows.columns());
}

void add_approximation(ApproximateMethod method, ModelSummary& summary) {
  if (method != ApproximateMethod::none)
    summary.properties.emplace_back("approximate", std::string(name_of(method)));
}

void add_svm(const Model& model, ModelSummary& summary) {
  const ModelData& data = model.data();
  summary.properties.emplace_back("formulation",
                                  formulation_names.at(static_cast<std::size_t>(data.formulation)));
  summary.properties.emplace_back("kernel", data.kernel.str());
  add_approximation(model.expansion().approximation(), summary);
  add_classes(data.classes, summary);
  add_rows("support vectors", data.support_vectors, summary);
  summary.properties.emplace_back("probabilities", model.has_probabilities() ? "yes" : "no");
}

void add_expansion(const Expansion& expansion, ModelSummary& summary) {
  summary.properties.emplace_back("kernel", expansion.kernel().str());
  add_approximation(expansion.approximation(), summary);
  add_rows("centres", expansion.centres(), summary);
  summary.properties.emplace_back("outputs", expansion.offsets().size());
}

/// Reads the whole machine, so that a damaged one is not described as sound.
void add_machine(const std::string& machine, const Sections& sections, ModelSummary& summary) {
  if (machine == "svm") {
    add_svm(get_model(sections), summary);
  } else if (machine == "ridge") {
    add_expansion(get_ridge_model(sections).predict, summary);
  } else if (machine == "pca") {
    add_expansion(get_pca_model(sections).transform, summary);
  } else if (machine == "perceptron") {
    const PerceptronModel model = get_perceptron_model(sections);
    add_classes(model.classes, summary);
    add_expansion(model.decide, summary);
  } else if (machine == "logistic") {
    const LogisticModel model = get_logistic_model(sections);
    add_classes(model.classes, summary);
    add_expansion(model.decide, summary);
  } else if (machine == "compressed") {
    summary = summarise(get_compressed_model(sections));
  } else if (machine == "linear") {
    const LinearModel model = get_linear_model(sections);
    add_classes(model.classes, summary);
    summary.properties.emplace_back("features", model.weights.columns);
    summary.properties.emplace_back("outputs", model.weights.rows);
  } else if (machine == "kernel_projection") {
    get_kernel_projection(sections);
    summary.properties.emplace_back("kernel", section<std::string>(sections, "kernel"));
    add_rows("landmarks", get_rows(sections, "projection.landmarks"), summary);
  } else if (machine == "fourier_features") {
    get_fourier_features(sections);
    add_rows("frequencies", get_rows(sections, "fourier.frequencies"), summary);
  }
}

ModelSummary summarise_sections(const Sections& sections) {
  const auto& machine = section<std::string>(sections, "machine");
  if (machine == "table") return summarise(get_table_model(sections));
  ModelSummary summary = {.properties = {{"format", "gramian"}, {"machine", machine}}};
  add_machine(machine, sections, summary);
  for (const std::string name : {"class", "parameters"}) {
    if (!sections.contains("python." + name)) continue;
    summary.properties.emplace_back("python " + name,
                                    section<std::string>(sections, "python." + name));
  }
  return summary;
}

}  // namespace

ModelSummary summarise(const TableModel& model) {
  ModelSummary summary = {
      .parameters = model.parameters(), .facts = model.facts(), .columns = model.columns()};
  auto& properties = summary.properties;
  properties.emplace_back("task", std::string(name_of(model.task())));
  if (!model.target().empty()) properties.emplace_back("target", model.target());
  if (!model.classes().empty()) properties.emplace_back("classes", model.classes());
  const MachineKind kind = model.machine();
  properties.emplace_back("machine",
                          std::string(model.compression() ? "compressed" : name_of(kind)));
  properties.emplace_back("kernel", model.kernel().str());
  add_approximation(model.approximation(), summary);
  properties.emplace_back(
      kind == MachineKind::svm && !model.compression() ? "support vectors" : "centres",
      model.centres().size());
  properties.emplace_back("features", model.features());
  if (const auto threshold = model.threshold())
    summary.threshold = {model.classes()[threshold->positive], threshold->probability};
  summary.calibration = model.calibration();
  summary.is_for_anomalies = model.task() == TableTask::anomaly;
  summary.compression = model.compression();
  return summary;
}

ModelSummary summarise(const CompressedModel& model) {
  ModelSummary summary = {.properties = {{"format", "gramian"}, {"machine", "compressed"}}};
  add_classes(model.classes(), summary);
  add_expansion(model.expansion(), summary);
  summary.properties.emplace_back("probabilities", model.has_probabilities() ? "yes" : "no");
  summary.compression = model.compression();
  return summary;
}

ModelSummary summarise_file(const std::string& path) {
  if (is_libsvm_model(path)) {
    ModelSummary summary = {.properties = {{"format", "LIBSVM"}, {"machine", "svm"}}};
    add_svm(load_libsvm_model(path, FirstIndex::zero), summary);
    // The file does not say how many there were, nor whether they count from 0.
    std::erase_if(summary.properties, [](const auto& entry) { return entry.first == "features"; });
    return summary;
  }
  return load_with(path, summarise_sections);
}

}  // namespace gramian::cli

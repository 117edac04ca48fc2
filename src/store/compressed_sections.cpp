#include "store/compressed_sections.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "compress/compression.h"
#include "data/arrays.h"
#include "kernel/kernel_node.h"
#include "store/predictor_sections.h"

namespace gramian {
namespace {

bool has_rule_for_its_classes(const Predictor& machine) {
  const std::vector<double>& classes = machine.classes;
  if (const auto* svm = std::get_if<Model>(&machine.model)) return svm->data().classes == classes;
  if (const auto* perceptron = std::get_if<PerceptronModel>(&machine.model))
    return perceptron->classes == classes;
  if (const auto* logistic = std::get_if<LogisticModel>(&machine.model))
    return logistic->classes == classes;
  return classes.empty() ||
         machine.expansion().offsets().size() == perceptron_functions(classes.size());
}

void check_compressed_machine(const Predictor& machine) {
  const auto require = [](bool holds, const std::string& fault) {
    if (!holds) throw InputError("the compressed model is not valid: " + fault);
  };
  const std::vector<double>& classes = machine.classes;
  require(classes.size() != 1 && all_finite(classes) &&
              std::ranges::adjacent_find(classes, std::greater_equal()) == classes.end(),
          "its classes are not two or more rising numbers");
  require(has_rule_for_its_classes(machine), "the machine does not suit the classes");
  const std::vector<Sigmoid>& sigmoids = machine.sigmoids;
  require(sigmoids.empty() || (machine.kind() == MachineKind::ridge && classes.size() == 2 &&
                               sigmoids.size() == 1 && std::isfinite(sigmoids[0].a) &&
                               std::isfinite(sigmoids[0].b)),
          "its sigmoid is not finite, or does not suit the machine");
  require(!is_precomputed(machine.kernel()), "its kernel is precomputed");
}

}  // namespace

void put_compression(const Compression& compression, Sections& sections) {
  const auto& [before, after, metric, agreement, held_out_rows] = compression;
  std::vector<std::int64_t> counts;
  for (const std::size_t count :
       {before.vectors, after.vectors, before.bytes, after.bytes, held_out_rows}) {
    counts.push_back(static_cast<std::int64_t>(count));
  }
  sections["compression.counts"] = std::move(counts);
  sections["compression.seconds"] = std::vector{before.seconds_per_row, after.seconds_per_row};
  sections["compression.scores"] = std::vector{before.score, after.score, agreement};
  sections["compression.metric"] = metric;
}

Compression get_compression(const Sections& sections) {
  const auto& counts = sized_section<std::vector<std::int64_t>>(sections, "compression.counts", 5);
  const auto& seconds = sized_section<std::vector<double>>(sections, "compression.seconds", 2);
  const auto& scores = sized_section<std::vector<double>>(sections, "compression.scores", 3);
  const auto& metric = section<std::string>(sections, "compression.metric");
  if (std::ranges::min(counts) < 0) throw_missing_section("compression.counts");
  if (!all_finite(seconds) || std::ranges::min(seconds) < 0)
    throw_missing_section("compression.seconds");
  if (std::ranges::any_of(scores, [](double score) { return score > 1 + 1e-9; }))
    throw_missing_section("compression.scores");
  if (metric != "accuracy" && metric != "r2" && metric != "agreement")
    throw_missing_section("compression.metric");
  const auto count = [&counts](std::size_t k) { return static_cast<std::size_t>(counts[k]); };
  return {{count(0), count(2), seconds[0], scores[0]},
          {count(1), count(3), seconds[1], scores[1]},
          metric,
          scores[2],
          count(4)};
}

void put_model(const CompressedModel& model, Sections& sections) {
  put_predictor(model.data().machine, "compressed", sections);
  sections["compressed.classes"] = model.classes();
  put_compression(model.compression(), sections);
}

CompressedModel get_compressed_model(const Sections& sections, const NamedFunctions& functions) {
  expect_machine(sections, "compressed", "a compressed model");
  CompressedModelData data = {get_predictor(sections, "compressed", functions)};
  data.machine.classes = section<std::vector<double>>(sections, "compressed.classes");
  check_compressed_machine(data.machine);
  data.compression = get_compression(sections);
  return CompressedModel(std::move(data));
}

void save_model(const CompressedModel& model, const std::filesystem::path& path) {
  save_with(model, model.expansion().kernel(), path);
}

CompressedModel load_compressed_model(const std::filesystem::path& path) {
  return load_with(path, [](const Sections& sections) { return get_compressed_model(sections); });
}

}  // namespace gramian

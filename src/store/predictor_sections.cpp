#include "store/predictor_sections.h"

#include <utility>

namespace gramian {
namespace {

/// Relabels a copy of the sections, since each reader checks the section "machine".
AnyModel get_inner_model(const Sections& sections, const std::string& name,
                         const NamedFunctions& functions) {
  const auto& kind = section<std::string>(sections, name);
  Sections own = sections;
  own["machine"] = kind;
  if (kind == "svm") return get_model(own, functions);
  if (kind == "perceptron") return get_perceptron_model(own, functions);
  if (kind == "ridge") return get_ridge_model(own, functions);
  if (kind == "logistic") return get_logistic_model(own, functions);
  throw_missing_section(name);
}

std::vector<Sigmoid> get_sigmoids(const Sections& sections, const std::string& name) {
  const auto& values = section<std::vector<double>>(sections, name);
  if (values.size() % 2 != 0) throw_missing_section(name);
  std::vector<Sigmoid> sigmoids;
  for (std::size_t k = 0; k < values.size(); k += 2) sigmoids.push_back({values[k], values[k + 1]});
  return sigmoids;
}

}  // namespace

void put_predictor(const Predictor& machine, const std::string& owner, Sections& sections) {
  std::visit([&](const auto& model) { put_model(model, sections); }, machine.model);
  sections[owner + ".machine"] = std::exchange(sections["machine"], owner);
  std::vector<double> sigmoids;
  for (const Sigmoid sigmoid : machine.sigmoids)
    sigmoids.insert(sigmoids.end(), {sigmoid.a, sigmoid.b});
  sections[owner + ".sigmoids"] = std::move(sigmoids);
}

Predictor get_predictor(const Sections& sections, const std::string& owner,
                        const NamedFunctions& functions) {
  Predictor machine = {get_inner_model(sections, owner + ".machine", functions)};
  machine.sigmoids = get_sigmoids(sections, owner + ".sigmoids");
  return machine;
}

}  // namespace gramian

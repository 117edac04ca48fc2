

#include <utility>

#include "gramian/error.h"
#include "gramian/front/sections.h"
#include "model/combinations.h"
#include "model/logistic_model.h"
#include "model/model_shape.h"
#include "store/cell_sections.h"

namespace gramian {
namespace {

using Doubles = std::vector<double>;
using Longs = std::vector<std::int64_t>;

void put_functions(const Expansion& expansion, const std::string& prefix, Sections& sections) {
  sections[prefix + ".coefficients"] = expansion.coefficients().values;
  sections[prefix + ".offsets"] = expansion.offsets();
}

Expansion get_functions(const Sections& sections, const std::string& prefix, const Kernel& kernel,
                        const Rows& centres) {
  const auto& offsets = section<Doubles>(sections, prefix + ".offsets");
  return {kernel,
          centres,
          {centres.size(), offsets.size(), section<Doubles>(sections, prefix + ".coefficients")},
          offsets};
}

void put_machine(const std::string& name, const Expansion& expansion, Sections& sections) {
  sections["machine"] = name;
  sections["kernel"] = expansion.kernel().str();
  put_expansion(expansion, name, sections);
}

Expansion get_machine(const Sections& sections, const std::string& name,
                      const NamedFunctions& functions) {
  expect_machine(sections, name);
  return get_expansion(sections, name, functions);
}

}  // namespace

void put_expansion(const Expansion& expansion, const std::string& prefix, Sections& sections) {
  const ApproximateMethod method = expansion.approximation();
  if (method != ApproximateMethod::none)
    sections[prefix + ".approximation"] = std::string(name_of(method));
  if (method == ApproximateMethod::cells) return put_cells(expansion, prefix, sections);
  put_rows(expansion.centres(), prefix + ".centres", sections);
  put_functions(expansion, prefix, sections);
}

Expansion get_expansion(const Sections& sections, const std::string& prefix,
                        const NamedFunctions& functions) {
  const Kernel kernel = Kernel::parse(section<std::string>(sections, "kernel"), functions);
  const std::string mark = prefix + ".approximation";
  const std::string method = sections.contains(mark) ? section<std::string>(sections, mark) : "";
  if (method == name_of(ApproximateMethod::cells)) return get_cells(sections, prefix, kernel);
  Expansion whole =
      get_functions(sections, prefix, kernel, get_rows(sections, prefix + ".centres"));
  if (method == name_of(ApproximateMethod::low_rank)) return as_low_rank(whole);
  if (!method.empty()) throw_missing_section(mark);
  return whole;
}

void put_model(const RidgeModel& model, Sections& sections) {
  put_machine("ridge", model.predict, sections);
  sections["ridge.iterations"] = Longs{model.iterations};
}

RidgeModel get_ridge_model(const Sections& sections, const NamedFunctions& functions) {
  return {get_machine(sections, "ridge", functions),
          sized_section<Longs>(sections, "ridge.iterations", 1)[0]};
}

void put_model(const PcaModel& model, Sections& sections) {
  put_machine("pca", model.transform, sections);
  sections["pca.eigenvalues"] = model.eigenvalues;
  sections["pca.eigenvectors"] = model.eigenvectors.values;
  sections["pca.iterations"] = Longs{model.iterations};
}

PcaModel get_pca_model(const Sections& sections, const NamedFunctions& functions) {
  Expansion transform = get_machine(sections, "pca", functions);
  const std::size_t rows = transform.centres().size();
  const std::size_t components = transform.offsets().size();
  return {
      std::move(transform),
      sized_section<Doubles>(sections, "pca.eigenvalues", components),
      {rows, components, sized_section<Doubles>(sections, "pca.eigenvectors", rows * components)},
      sized_section<Longs>(sections, "pca.iterations", 1)[0]};
}

void put_model(const PerceptronModel& model, Sections& sections) {
  check_shape(model);
  put_machine("perceptron", model.decide, sections);
  put_functions(model.latest, "perceptron.latest", sections);
  sections["perceptron.classes"] = model.classes;
  sections["perceptron.counts"] = Longs{model.visits, model.epochs, model.mistakes};
}

PerceptronModel get_perceptron_model(const Sections& sections, const NamedFunctions& functions) {
  const Expansion decide = get_machine(sections, "perceptron", functions);
  const auto& counts = sized_section<Longs>(sections, "perceptron.counts", 3);
  PerceptronModel model = {
      decide,
      get_functions(sections, "perceptron.latest", decide.kernel(), decide.centres()),
      section<Doubles>(sections, "perceptron.classes"),
      counts[0],
      counts[1],
      counts[2]};
  check_shape(model);
  return model;
}

void put_model(const LogisticModel& model, Sections& sections) {
  check_shape(model);
  put_machine("logistic", model.decide, sections);
  sections["logistic.classes"] = model.classes;
  sections["logistic.iterations"] = Longs{model.iterations};
  sections["logistic.gap"] = Doubles{model.gap};
}

LogisticModel get_logistic_model(const Sections& sections, const NamedFunctions& functions) {
  LogisticModel model = {get_machine(sections, "logistic", functions),
                         section<Doubles>(sections, "logistic.classes"),
                         sized_section<Longs>(sections, "logistic.iterations", 1)[0],
                         sized_section<Doubles>(sections, "logistic.gap", 1)[0]};
  check_shape(model);
  return model;
}

void save_model(const RidgeModel& model, const std::filesystem::path& path) {
  save_with(model, model.predict.kernel(), path);
}
void save_model(const PcaModel& model, const std::filesystem::path& path) {
  save_with(model, model.transform.kernel(), path);
}
void save_model(const PerceptronModel& model, const std::filesystem::path& path) {
  save_with(model, model.decide.kernel(), path);
}
void save_model(const LogisticModel& model, const std::filesystem::path& path) {
  save_with(model, model.decide.kernel(), path);
}

RidgeModel load_ridge_model(const std::filesystem::path& path) {
  return load_with(path, [](const Sections& sections) { return get_ridge_model(sections); });
}
PcaModel load_pca_model(const std::filesystem::path& path) {
  return load_with(path, [](const Sections& sections) { return get_pca_model(sections); });
}
PerceptronModel load_perceptron_model(const std::filesystem::path& path) {
  return load_with(path, [](const Sections& sections) { return get_perceptron_model(sections); });
}
LogisticModel load_logistic_model(const std::filesystem::path& path) {
  return load_with(path, [](const Sections& sections) { return get_logistic_model(sections); });
}

}  // namespace gramian

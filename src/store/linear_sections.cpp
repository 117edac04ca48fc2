#include <algorithm>
#include <cstdint>
#include <vector>

#include "gramian/front/sections.h"
#include "model/linear_model.h"

namespace gramian {

void put_model(const LinearModel& model, Sections& sections) {
  check_shape(model);
  sections["machine"] = std::string("linear");
  sections["linear.weights"] = model.weights.values;
  sections["linear.intercepts"] = model.intercepts;
  sections["linear.classes"] = model.classes;
  sections["linear.iterations"] = std::vector<std::int64_t>{model.iterations};
  sections["linear.duality_gap"] = std::vector<double>{model.duality_gap};
}

LinearModel get_linear_model(const Sections& sections) {
  expect_machine(sections, "linear");
  const auto& weights = section<std::vector<double>>(sections, "linear.weights");
  const auto& intercepts = section<std::vector<double>>(sections, "linear.intercepts");
  const std::size_t features = weights.size() / std::max<std::size_t>(intercepts.size(), 1);
  LinearModel model = {
      {intercepts.size(), features, weights},
      intercepts,
      section<std::vector<double>>(sections, "linear.classes"),
      sized_section<std::vector<std::int64_t>>(sections, "linear.iterations", 1)[0],
      sized_section<std::vector<double>>(sections, "linear.duality_gap", 1)[0]};
  check_shape(model);
  return model;
}

void save_model(const LinearModel& model, const std::filesystem::path& path) {
  save_with(model, Kernel::linear(), path);
}

LinearModel load_linear_model(const std::filesystem::path& path) {
  return load_with(path, get_linear_model);
}

}  // namespace gramian

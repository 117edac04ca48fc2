// tests/python/test_export.py compares exports with the library. These tests cover the C++ entry
// points, and the machines that only C++ can make.

#include "gramian/export.h"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <fstream>

#include "export/describe.h"
#include "gramian/error.h"
#include "gramian/train.h"
#include "model/model_shape.h"

namespace gramian {
namespace {

class Export : public testing::Test {
 protected:
  void SetUp() override { std::filesystem::create_directories(folder); }
  void TearDown() override { std::filesystem::remove_all(folder); }

  /// The labels do not rise in the order in which they first appear.
  static Dataset waves(std::size_t classes) {
    std::vector<double> values;
    Dataset data;
    for (std::size_t row = 0; row < 40; ++row) {
      const auto label = static_cast<double>(classes - row % classes);
      const auto angle = static_cast<double>(row);
      values.insert(values.end(), {label + std::sin(angle), std::cos(3 * angle)});
      data.targets.push_back(label);
    }
    data.rows = Rows::dense(values, 2);
    return data;
  }

  /// A path for one more model of run_self_tests().
  std::filesystem::path next_path() { return folder / fmt::format("m{}.c", count++); }

  void run_self_tests() const {
#ifdef _WIN32
    GTEST_SKIP() << "Compiling the models needs gcc and a Unix shell.";
#endif
    std::string includes;
    std::string calls;
    std::string flags;
    for (int k = 0; k < count; ++k) {
      includes += fmt::format("#include \"m{}.h\"\n", k);
      calls += fmt::format(" || m{}_self_test()", k);
      flags += fmt::format(" -DM{}_SELF_TEST", k);
    }
    std::ofstream(folder / "main.c") << includes << "int main(void) { return 0" << calls << "; }\n";
    const std::string command =
        fmt::format("cd '{}' && gcc -std=c99 -Wall -Wextra -Werror{} *.c -lm && ./a.out",
                    folder.string(), flags);
    EXPECT_EQ(std::system(command.c_str()), 0);
  }

  std::filesystem::path folder =
      std::filesystem::temp_directory_path() / fmt::format("gramian-export-{}", ::getpid());
  int count = 0;
  Kernel kernel = Kernel::parse("rbf(gamma=0.5)");
};

TEST_F(Export, EachMachinePassesItsSelfTest) {
  const Dataset data = waves(3);
  export_model(train(data, {.kernel = kernel, .probability = true}), next_path());
  export_model(train_ridge(data.rows, {40, 1, data.targets}, {}, {kernel}), next_path());
  export_model(train_logistic(data, {kernel}), next_path());
  export_model(train_perceptron(data, {kernel}), next_path());
  export_model(train_linear(data, {}), next_path());
  run_self_tests();
}

TEST_F(Export, ABarePredictorOfEachKindPassesItsSelfTest) {
  const Expansion one = train_logistic(waves(2), {kernel}).decide;
  const Expansion three = train_logistic(waves(3), {kernel}).decide;
  const std::vector<Predictor> machines = {
      {RidgeModel{one}, {4, 7}},
      {RidgeModel{one}, {4, 7}, {{-2, 0.3}}},
      {RidgeModel{three}, {1, 2, 3}},
      {LogisticModel{three, {1, 2, 3}}, {1, 2, 3}},
      {Model(model_of_functions(Formulation::c_svc, {1, 2, 3}, three)), {1, 2, 3}},
      {Model(model_of_functions(Formulation::one_class, {}, one))},
      {Model(model_of_functions(Formulation::epsilon_svr, {}, one))}};
  for (const Predictor& machine : machines) export_source({machine}, next_path());
  run_self_tests();
}

TEST_F(Export, TheClassesOfAnSvmRise) {
  const Model model = train(waves(3), {.kernel = kernel});
  const PortableModel described = describe_for_export(source_of(model));
  EXPECT_EQ(described.class_rule()->labels, ExportedLabels(std::vector<std::int64_t>{1, 2, 3}));
}

TEST_F(Export, AModelWhosePartsDisagreeIsRefused) {
  LinearModel model = train_linear(waves(3), {});
  model.intercepts.pop_back();
  EXPECT_THROW(export_model(model, folder / "model.onnx"), InputError);
  EXPECT_TRUE(std::filesystem::is_empty(folder));
}

}  // namespace
}  // namespace gramian

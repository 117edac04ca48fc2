// Times the GPU against this machine's CPU. check_gpu.py prepares the data and reads the JSON
// lines.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>

#include "data/row_storage.h"
#include "gram/make_gram.h"
#include "gramian/gramian.h"

namespace {

using namespace gramian;
using Path = std::filesystem::path;

template <class T>
std::vector<T> read_array(const Path& path) {
  std::vector<T> values(std::filesystem::file_size(path) / sizeof(T));
  std::ifstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit);
  file.read(reinterpret_cast<char*>(values.data()),
            static_cast<std::streamsize>(values.size() * sizeof(T)));
  return values;
}

Dataset read_dataset(const Path& folder) {
  Dataset data = {{}, read_array<double>(folder / "labels")};
  if (exists(folder / "pixels")) {
    const auto pixels = read_array<unsigned char>(folder / "pixels");
    std::vector<double> values(pixels.size());
    std::transform(pixels.begin(), pixels.end(), values.begin(), [](double p) { return p / 255; });
    data.rows = Rows::dense(std::move(values), pixels.size() / data.targets.size());
    return data;
  }
  const auto indices = read_array<Index>(folder / "indices");
  data.rows = Rows::sparse(
      read_array<std::int64_t>(folder / "offsets"), indices, read_array<double>(folder / "values"),
      static_cast<std::size_t>(*std::max_element(indices.begin(), indices.end())) + 1);
  return data;
}

template <class Work>
double seconds_for(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Of up to five runs, and fewer where they are long.
template <class Work>
double median_seconds(const Work& work) {
  std::vector<double> times = {seconds_for(work)};
  const std::size_t runs = times[0] > 15 ? 1 : times[0] > 1 ? 3 : 5;
  while (times.size() < runs) times.push_back(seconds_for(work));
  std::sort(times.begin(), times.end());
  return times[runs / 2];
}

void time_fits(const Path& folder, const Options& options, const Context& context) {
  const Dataset data = read_dataset(folder / "train");
  const Dataset test = read_dataset(folder / "test");
  std::optional<Model> model;
  const auto fit = [&] { model = train(data, options, context); };
  // The first call of a process also loads and starts CUDA.
  const double first = context.device == Device::cuda ? seconds_for(fit) : 0;
  const double training = median_seconds(fit);
  std::vector<double> labels;
  const double prediction =
      median_seconds([&] { labels = Model(model->data()).predict(test.rows, context); });
  const std::vector<double> on_cpu = model->predict(test.rows);
  double score = 0;
  double agreeing = 0;
  for (std::size_t r = 0; r < labels.size(); ++r) {
    const double error = labels[r] - test.targets[r];
    score += model->data().classes.empty() ? error * error : error == 0 ? 1 : 0;
    agreeing += std::abs(labels[r] - on_cpu[r]) <= options.tolerance ? 1 : 0;
  }
  double objective = 0;
  for (const FitReport& report : model->data().reports) objective += report.objective;
  const auto count = static_cast<double>(labels.size());
  fmt::print(
      R"({{"first": {}, "train": {}, "predict": {}, "objective": {}, "score": {}, "agreement": {}, "warnings": {}}})",
      first, training, prediction, objective, score / count, agreeing / count,
      model->data().warnings.size());
}

void time_tiles(const Path& folder, const std::string& kernel) {
  const Dataset data = read_dataset(folder / "train");
  const Runtime runtime({.device = Device::cuda});
  const auto gram = make_gram(Kernel::parse(kernel), data.rows, RowRole::training, runtime);
  const std::vector<Index> ids = all_indices(data.rows.size());
  const auto rows = std::span(ids).first(std::min<std::size_t>(ids.size(), 32768));
  const std::vector<double> coefficients(rows.size(), 1);
  const auto columns = gram->columns<float>(ids, Reuse::likely, runtime);
  std::vector<double> sums(padded_width(ids.size()));
  const double time = median_seconds([&] {
    columns->accumulate({&data.rows, rows}, coefficients, sums, runtime);
  });
  fmt::print(R"({{"entries_per_second": {}, "features": {}}})",
             static_cast<double>(rows.size() * ids.size()) / time, data.rows.columns());
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() == 3 && words[0] == "tiles") {
    time_tiles(words[1], words[2]);
  } else if (words.size() == 6) {
    time_fits(words[1],
              {.formulation = static_cast<Formulation>(std::stoi(words[3])),
               .kernel = Kernel::parse(words[2]),
               .c = std::stod(words[4])},
              {.threads = std::stoi(words[5]),
               .device = words[0] == "cuda" ? Device::cuda : Device::cpu});
  } else {
    throw Error(
        "usage: gpu_bench tiles FOLDER KERNEL, or gpu_bench cpu|cuda FOLDER KERNEL TYPE C THREADS");
  }
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}

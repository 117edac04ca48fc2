#include "gramian/export.h"

#include <fmt/format.h>

#include <fstream>

#include "export/c/c_files.h"
#include "export/describe.h"
#include "export/onnx/onnx_model.h"
#include "export/python_estimator.h"
#include "gramian/front/export.h"
#include "gramian/front/files.h"
#include "gramian/front/text.h"

namespace gramian {
namespace {

/// A transformer gives a list of values for each row, even if it has only one.
ExportSource transformer_source(Predictor machine) {
  ExportSource source = {std::move(machine)};
  source.has_flat_target = false;
  return source;
}

ExportSource stored_machine(const Sections& sections) {
  const auto& machine = section<std::string>(sections, "machine");
  if (machine == "table") return source_of(get_table_model(sections));
  if (machine == "svm") return source_of(get_model(sections));
  if (machine == "ridge") return source_of(get_ridge_model(sections));
  if (machine == "logistic") return source_of(get_logistic_model(sections));
  if (machine == "perceptron") return source_of(get_perceptron_model(sections));
  if (machine == "linear") return source_of(get_linear_model(sections));
  if (machine == "compressed") return source_of(get_compressed_model(sections));
  if (machine == "pca") return transformer_source({RidgeModel{get_pca_model(sections).transform}});
  if (machine == "kernel_projection") {
    const auto [kernel, landmarks, directions] = get_kernel_projection(sections);
    return transformer_source(machine_of_directions(kernel, landmarks, directions));
  }
  if (machine == "fourier_features") {
    const auto [frequencies, phases, amplitude] = get_fourier_features(sections);
    ExportSource source = transformer_source(machine_of_weights(frequencies, phases));
    source.amplitude = amplitude;
    return source;
  }
  throw InputError(fmt::format("the machine {} cannot be exported", quote_word(machine)));
}

ExportSource stored_source(const Sections& sections) {
  ExportSource source = stored_machine(sections);
  follow_python_estimator(sections, source);
  return source;
}

/// The user has named only one of the two files of C, and may not know that the other is written.
void protect_companion(const std::filesystem::path& companion, const std::filesystem::path& named) {
  std::error_code ignored;  // Writing will report a path that cannot be reached.
  if (!std::filesystem::is_regular_file(companion, ignored)) return;
  std::string start(c_file_mark.size(), '\0');
  std::ifstream(companion).read(start.data(), std::ssize(start));
  if (start == c_file_mark) return;
  throw FileError(fmt::format(
      "exporting to {} would also replace {}, which gramian did not write; choose another name, "
      "or move that file",
      quote_word(named.filename().string()), quote_word(companion.filename().string())));
}

/// No file is replaced until all are on the disk.
void replace_together(std::span<const std::filesystem::path> paths,
                      std::span<const std::string> contents) {
  std::vector<std::unique_ptr<AtomicFile>> files;
  for (std::size_t k = 0; k < paths.size(); ++k) {
    files.push_back(std::make_unique<AtomicFile>(paths[k]));
    files.back()->write(contents[k]);
  }
  for (const auto& file : files) file->prepare();
  for (const auto& file : files) file->commit();
}

}  // namespace

std::vector<std::filesystem::path> exported_files(const std::filesystem::path& path) {
  if (path.extension() == ".onnx") return {path};
  if (path.extension() == ".c" || path.extension() == ".h") {
    using Path = std::filesystem::path;
    return {Path(path).replace_extension(".c"), Path(path).replace_extension(".h")};
  }
  throw InputError(fmt::format(
      "cannot tell a format from the name {}; end it with .c for C99 or with .onnx for ONNX",
      quote_word(path.filename().string())));
}

void export_source(const ExportSource& source, const std::filesystem::path& path) {
  const std::vector<std::filesystem::path> paths = exported_files(path);
  for (const std::filesystem::path& file : paths) {
    if (file.extension() != path.extension()) protect_companion(file, path);
  }
  const PortableModel model = describe_for_export(source);
  std::vector<std::string> contents;
  if (path.extension() == ".onnx") {
    contents.push_back(write_onnx(model, {}));
  } else {
    CFiles files = write_c(model, path.stem().string());
    contents.push_back(std::move(files.source));
    contents.push_back(std::move(files.header));
  }
  replace_together(paths, contents);
}

void export_model(const Model& model, const std::filesystem::path& path) {
  export_source(source_of(model), path);
}
void export_model(const RidgeModel& model, const std::filesystem::path& path) {
  export_source(source_of(model), path);
}
void export_model(const LogisticModel& model, const std::filesystem::path& path) {
  export_source(source_of(model), path);
}
void export_model(const PerceptronModel& model, const std::filesystem::path& path) {
  export_source(source_of(model), path);
}
void export_model(const LinearModel& model, const std::filesystem::path& path) {
  export_source(source_of(model), path);
}
void export_model(const CompressedModel& model, const std::filesystem::path& path) {
  export_source(source_of(model), path);
}
void export_model(const TableModel& model, const std::filesystem::path& path) {
  export_source(source_of(model), path);
}

void export_sections(const Sections& sections, const std::filesystem::path& path,
                     std::size_t features) {
  ExportSource source = stored_source(sections);
  if (features > 0) source.features = features;
  export_source(source, path);
}

std::string onnx_part(const Sections& sections, const std::string& prefix) {
  return write_onnx(describe_for_export(stored_source(sections)), {prefix, true});
}

}  // namespace gramian

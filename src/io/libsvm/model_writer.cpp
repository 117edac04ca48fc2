#include <fmt/format.h>
#include <fmt/ranges.h>

#include <limits>
#include <span>
#include <string>

#include "data/row_storage.h"
#include "gramian/error.h"
#include "gramian/front/files.h"
#include "gramian/front/libsvm.h"
#include "gramian/front/text.h"
#include "kernel/kernel_node.h"
#include "model/model_shape.h"

namespace gramian {
namespace {

const LibsvmKernelType& kernel_type(const Kernel& kernel) {
  if (!kernel.weights().empty()) {
    throw InputError(
        fmt::format("a LIBSVM model file cannot hold the weights of the kernel {}", kernel.name()));
  }
  for (const LibsvmKernelType& type : libsvm_kernel_types) {
    if (type.name == kernel.name()) return type;
  }
  throw InputError(fmt::format("a LIBSVM model file cannot hold the kernel {}", kernel.str()));
}

std::string header(const ModelData& model) {
  const LibsvmKernelType& kernel = kernel_type(model.kernel);
  std::string text =
      fmt::format("svm_type {}\nkernel_type {}\n",
                  libsvm_svm_types.at(static_cast<std::size_t>(model.formulation)), kernel.in_file);
  const auto parameter = [&](std::string_view key) {
    text += fmt::format("{} {}\n", key, model.kernel.parameter(key).value());
  };
  const auto list = [&text](std::string_view key, std::span<const double> values,
                            void (*append)(std::string&, double) = append_exact) {
    text += key;
    for (const double value : values) append(text += ' ', value);
    text += '\n';
  };
  if (kernel.has_degree) parameter("degree");
  if (kernel.has_gamma) parameter("gamma");
  if (kernel.has_coef0) parameter("coef0");
  const bool classifier = is_classifier(model.formulation);
  text += fmt::format("nr_class {}\ntotal_sv {}\n", classifier ? model.classes.size() : 2,
                      model.support_vectors.size());
  list("rho", model.rho);
  if (classifier) list("label", model.classes, append_label);
  if (!model.probability_a.empty()) list("probA", model.probability_a);
  if (!model.probability_b.empty()) list("probB", model.probability_b);
  if (!model.density_marks.empty()) list("prob_density_marks", model.density_marks);
  if (classifier) text += fmt::format("nr_sv {}\n", fmt::join(model.support_counts, " "));
  return text + "SV\n";
}

}  // namespace

void write_libsvm_model(const Model& model, const TextSink& sink, FirstIndex first,
                        const Context& context) {
  const ModelData& data = model.data();
  require_support_vectors(data, "LIBSVM's model format");
  const RowStorage& vectors = data.support_vectors.storage();
  const auto first_index = static_cast<std::size_t>(index_of_first_column(first));
  const bool precomputed = is_precomputed(data.kernel);
  const auto append_row = [&](std::size_t row, std::string& text) {
    for (std::size_t other = 0; other < data.coefficients.rows; ++other) {
      append_exact(text, data.coefficients(other, row));
      text += ' ';
    }
    if (precomputed) {
      text += fmt::format("0:{} ", static_cast<std::size_t>(vectors.at(row, 0)) + first_index);
    } else {
      vectors.for_each_nonzero(row, [&](std::size_t column, double value) {
        if (column + first_index > std::numeric_limits<Index>::max()) {
          throw InputError(fmt::format("column {} is beyond LIBSVM's largest index", column));
        }
        append_index(text, column + first_index);
        append_exact(text, value);
        text += ' ';
      });
    }
    text += '\n';
  };
  sink(header(data));
  write_rows(vectors.size, vectors.stored_values() + data.coefficients.values.size(), append_row,
             sink, context);
}

void save_libsvm_model(const Model& model, const std::filesystem::path& path, FirstIndex first,
                       const Context& context) {
  AtomicFile file(path);
  write_libsvm_model(
      model, [&file](std::string_view text) { file.write(text); }, first, context);
  file.commit();
}

}  // namespace gramian

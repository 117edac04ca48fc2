#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "base/huge_pages.h"
#include "data/row_storage.h"
#include "gramian/error.h"
#include "gramian/front/libsvm.h"
#include "gramian/front/sections.h"
#include "gramian/model_file.h"
#include "kernel/kernel_node.h"

namespace gramian {
namespace {

using Doubles = std::vector<double>;
using Floats = std::vector<float>;
using Longs = std::vector<std::int64_t>;
using Ints = std::vector<std::int32_t>;

constexpr std::array<std::string_view, 3> warning_names = {"convergence", "data", "probability"};

template <class Enum, std::size_t Size>
Enum by_name(const std::array<std::string_view, Size>& names, const Sections& sections,
             const std::string& name) {
  const auto found = std::find(names.begin(), names.end(), section<std::string>(sections, name));
  if (found == names.end()) throw_missing_section(name);
  return static_cast<Enum>(found - names.begin());
}

/// Requires whole groups of `width` values.
template <class T>
const T& table(const Sections& sections, const std::string& name, std::size_t width) {
  const T& values = section<T>(sections, name);
  if (values.size() % width != 0) throw_missing_section(name);
  return values;
}

std::pair<std::size_t, std::size_t> get_shape(const Sections& sections, const std::string& prefix) {
  const auto& shape = section<Longs>(sections, prefix + ".shape");
  if (shape.size() != 2 || shape[0] < 0 || shape[1] < 0) throw_missing_section(prefix + ".shape");
  return {shape[0], shape[1]};
}

Longs shape_of(std::size_t rows, std::size_t columns) {
  return {static_cast<std::int64_t>(rows), static_cast<std::int64_t>(columns)};
}

void put_support_vectors(const ModelData& data, Sections& sections) {
  put_rows(data.support_vectors, "svm.support_vectors", sections);
  sections["svm.support_counts"] = Longs(data.support_counts.begin(), data.support_counts.end());
  sections["svm.support_indices"] = data.support_indices;
  sections["svm.coefficients.shape"] = shape_of(data.coefficients.rows, data.coefficients.columns);
  sections["svm.coefficients.values"] = data.coefficients.values;
}

void get_support_vectors(const Sections& sections, ModelData& data) {
  data.support_vectors = get_rows(sections, "svm.support_vectors");
  const auto& counts = section<Longs>(sections, "svm.support_counts");
  data.support_counts.assign(counts.begin(), counts.end());
  data.support_indices = section<Ints>(sections, "svm.support_indices");
  const auto [rows, columns] = get_shape(sections, "svm.coefficients");
  data.coefficients = {rows, columns, section<Doubles>(sections, "svm.coefficients.values")};
}

void put_reports(const ModelData& model, Sections& sections) {
  Longs counts;
  Doubles values;
  for (const FitReport& report : model.reports) {
    counts.insert(counts.end(), {report.iterations, report.converged ? 1 : 0,
                                 static_cast<std::int64_t>(report.support_vectors),
                                 static_cast<std::int64_t>(report.bounded_support_vectors)});
    values.insert(values.end(), {report.objective, report.kkt_gap, report.equivalent_parameter});
  }
  sections["svm.reports.counts"] = std::move(counts);
  sections["svm.reports.values"] = std::move(values);
  for (std::size_t w = 0; w < model.warnings.size(); ++w) {
    const Warning& warning = model.warnings[w];
    sections[fmt::format("svm.warnings.{}.kind", w)] =
        std::string(warning_names.at(static_cast<std::size_t>(warning.kind)));
    sections[fmt::format("svm.warnings.{}.message", w)] = warning.message;
  }
}

void get_reports(const Sections& sections, ModelData& model) {
  const auto& counts = table<Longs>(sections, "svm.reports.counts", 4);
  const auto& values = table<Doubles>(sections, "svm.reports.values", 3);
  if (counts.size() / 4 != values.size() / 3) throw_missing_section("svm.reports.values");
  for (std::size_t r = 0; r < values.size() / 3; ++r) {
    model.reports.push_back({counts[4 * r], values[3 * r], values[3 * r + 1],
                             counts[4 * r + 1] != 0, static_cast<std::size_t>(counts[4 * r + 2]),
                             static_cast<std::size_t>(counts[4 * r + 3]), values[3 * r + 2]});
  }
  for (std::size_t w = 0; sections.contains(fmt::format("svm.warnings.{}.kind", w)); ++w) {
    model.warnings.push_back(
        {by_name<Warning::Kind>(warning_names, sections, fmt::format("svm.warnings.{}.kind", w)),
         section<std::string>(sections, fmt::format("svm.warnings.{}.message", w))});
  }
}

Rows read_rows(const Sections& sections, const std::string& prefix, std::size_t columns) {
  const std::string values = prefix + ".values";
  if (sections.contains(prefix + ".text")) {
    const auto& text = section<std::string>(sections, prefix + ".text");
    std::vector<std::string> strings;
    std::size_t begin = 0;
    for (const std::int64_t length : section<Longs>(sections, prefix + ".lengths")) {
      if (static_cast<std::size_t>(length) > text.size() - begin)
        throw_missing_section(prefix + ".lengths");
      begin += strings.emplace_back(text, begin, length).size();
    }
    return Rows::strings(std::move(strings));
  }
  if (sections.contains(prefix + ".offsets")) {
    return Rows::sparse(section<Longs>(sections, prefix + ".offsets"),
                        section<Ints>(sections, prefix + ".indices"),
                        section<Doubles>(sections, values), columns);
  }
  if (sections.contains(values) && std::holds_alternative<Floats>(sections.at(values))) {
    const auto floats = std::make_shared<const Floats>(section<Floats>(sections, values));
    return Rows::view(*floats, columns, floats);
  }
  return Rows::dense(copy_in_huge_pages<Doubles>(section<Doubles>(sections, values)), columns);
}

}  // namespace

void put_rows(const Rows& rows, const std::string& prefix, Sections& sections) {
  const RowStorage& storage = rows.storage();
  sections[prefix + ".shape"] = shape_of(rows.size(), rows.columns());
  if (rows.is_text()) {
    std::string text;
    Longs lengths;
    for (const std::string& row : storage.strings) {
      text += row;
      lengths.push_back(static_cast<std::int64_t>(row.size()));
    }
    sections[prefix + ".text"] = std::move(text);
    sections[prefix + ".lengths"] = std::move(lengths);
  } else if (storage.floats.empty()) {
    sections[prefix + ".values"] = copy_in_huge_pages<Doubles>(storage.doubles);
  } else {
    sections[prefix + ".values"] = copy_in_huge_pages<Floats>(storage.floats);
  }
  if (!rows.is_sparse()) return;
  sections[prefix + ".offsets"] = storage.offsets;
  sections[prefix + ".indices"] = storage.indices;
}

Rows get_rows(const Sections& sections, const std::string& prefix) {
  const auto [size, columns] = get_shape(sections, prefix);
  Rows rows = read_rows(sections, prefix, columns);
  if (rows.size() == size) return rows;
  throw InputError(
      fmt::format("\"{}\" holds {} rows, but should hold {}", prefix, rows.size(), size));
}

void check_storable(const Kernel& kernel) {
  if (!contains(kernel, KernelOp::function)) return;
  throw InputError(
      fmt::format("the kernel {} calls a function, and a model file holds no code", kernel.str()));
}

void put_model(const Model& model, Sections& sections) {
  const ModelData& data = model.data();
  sections["machine"] = "svm";
  sections["kernel"] = data.kernel.str();
  sections["svm.formulation"] =
      std::string(libsvm_svm_types.at(static_cast<std::size_t>(data.formulation)));
  sections["svm.classes"] = data.classes;
  if (data.functions) {
    put_expansion(*data.functions, "svm.functions", sections);
  } else {
    put_support_vectors(data, sections);
  }
  sections["svm.rho"] = data.rho;
  sections["svm.probability_a"] = data.probability_a;
  sections["svm.probability_b"] = data.probability_b;
  sections["svm.density_marks"] = data.density_marks;
  sections["svm.tolerance"] = Doubles{data.tolerance};
  put_reports(data, sections);
}

Model get_model(const Sections& sections, const NamedFunctions& functions) {
  expect_machine(sections, "svm", "a support vector machine");
  ModelData data;
  data.formulation = by_name<Formulation>(libsvm_svm_types, sections, "svm.formulation");
  data.kernel = Kernel::parse(section<std::string>(sections, "kernel"), functions);
  data.classes = section<Doubles>(sections, "svm.classes");
  if (sections.contains("svm.functions.offsets")) {
    data.functions = get_expansion(sections, "svm.functions", functions);
    data.support_vectors = data.functions->centres();
  } else {
    get_support_vectors(sections, data);
  }
  data.rho = section<Doubles>(sections, "svm.rho");
  data.probability_a = section<Doubles>(sections, "svm.probability_a");
  data.probability_b = section<Doubles>(sections, "svm.probability_b");
  data.density_marks = section<Doubles>(sections, "svm.density_marks");
  data.tolerance = sized_section<Doubles>(sections, "svm.tolerance", 1)[0];
  get_reports(sections, data);
  return Model(std::move(data));
}

void save_model(const Model& model, const std::filesystem::path& path) {
  save_with(model, model.data().kernel, path);
}

Model load_model(const std::filesystem::path& path) {
  return load_with(path, [](const Sections& sections) { return get_model(sections); });
}

}  // namespace gramian

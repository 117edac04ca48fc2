// The parts of a model file, for a front end that stores its own beside those of a machine.

#ifndef GRAMIAN_FRONT_SECTIONS_H
#define GRAMIAN_FRONT_SECTIONS_H

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "gramian/error.h"
#include "gramian/feature_maps.h"
#include "gramian/linear.h"
#include "gramian/logistic.h"
#include "gramian/pca.h"
#include "gramian/perceptron.h"
#include "gramian/ridge.h"

namespace gramian {

/// The newest version of the model format that this release reads.
constexpr std::uint32_t model_format_version = 2;

/// Text or bytes, or an array. The position of a type in this list is its code in a file.
using Section = std::variant<std::string, std::vector<double>, std::vector<float>,
                             std::vector<std::int64_t>, std::vector<std::int32_t>>;

/// The content of a model file, by name. docs/reference/model-format.md describes the bytes.
using Sections = std::map<std::string, Section, std::less<>>;

std::string encode_sections(const Sections& sections);

/// Throws InputError, naming `source`, unless the bytes are whole and of a known version.
Sections decode_sections(std::string_view bytes, std::string_view source);

void save_sections(const Sections& sections, const std::filesystem::path& path);
Sections load_sections(const std::filesystem::path& path);

[[noreturn]] void throw_missing_section(std::string_view name);

/// Throws InputError unless there is such a section of type T.
template <class T>
const T& section(const Sections& sections, std::string_view name) {
  const auto found = sections.find(name);
  const T* content = found == sections.end() ? nullptr : std::get_if<T>(&found->second);
  if (content == nullptr) throw_missing_section(name);
  return *content;
}

/// As section(), for an array that must have this size.
template <class T>
const T& sized_section(const Sections& sections, const std::string& name, std::size_t size) {
  const T& values = section<T>(sections, name);
  if (values.size() != size) throw_missing_section(name);
  return values;
}

using NamedFunctions = std::map<std::string, KernelFunction>;

/// Adds the sections whose names start with `prefix` and a dot.
void put_rows(const Rows& rows, const std::string& prefix, Sections& sections);
Rows get_rows(const Sections& sections, const std::string& prefix);

/// Adds "machine", "kernel" and the sections "svm.*". Front ends add theirs beside them.
void put_model(const Model& model, Sections& sections);
Model get_model(const Sections& sections, const NamedFunctions& functions = {});

/// Throws InputError if the kernel calls a function, which a file cannot hold.
void check_storable(const Kernel& kernel);

/// The sections under `prefix`, without the kernel: all expansions of a file share "kernel".
void put_expansion(const Expansion& expansion, const std::string& prefix, Sections& sections);
Expansion get_expansion(const Sections& sections, const std::string& prefix,
                        const NamedFunctions& functions = {});

/// Each adds "machine", "kernel" and the sections that start with the machine's name.
void put_model(const RidgeModel& model, Sections& sections);
void put_model(const PcaModel& model, Sections& sections);
void put_model(const PerceptronModel& model, Sections& sections);
void put_model(const LogisticModel& model, Sections& sections);

RidgeModel get_ridge_model(const Sections& sections, const NamedFunctions& functions = {});
PcaModel get_pca_model(const Sections& sections, const NamedFunctions& functions = {});
PerceptronModel get_perceptron_model(const Sections& sections,
                                     const NamedFunctions& functions = {});
LogisticModel get_logistic_model(const Sections& sections, const NamedFunctions& functions = {});

/// Adds "machine" and the sections "linear.*".
void put_model(const LinearModel& model, Sections& sections);
LinearModel get_linear_model(const Sections& sections);

/// Adds "machine", "kernel" and the sections "projection.*".
void put_kernel_projection(const KernelProjection& projection, Sections& sections);
KernelProjection get_kernel_projection(const Sections& sections,
                                       const NamedFunctions& functions = {});

/// Adds "machine" and the sections "fourier.*".
void put_fourier_features(const FourierFeatures& features, Sections& sections);
FourierFeatures get_fourier_features(const Sections& sections);

class CompressedModel;

/// The "machine" is "compressed". The machine inside has its usual sections.
void put_model(const CompressedModel& model, Sections& sections);
CompressedModel get_compressed_model(const Sections& sections,
                                     const NamedFunctions& functions = {});

class TableModel;

/// The "machine" is "table", so that no reader takes the inner machine without its encoder.
void put_model(const TableModel& model, Sections& sections);
TableModel get_table_model(const Sections& sections);

/// Throws InputError unless the section "machine" has this name. The message calls it by its
/// `description`, if there is one.
void expect_machine(const Sections& sections, std::string_view name, std::string description = "");

/// Saves a model that has a put_model().
template <class AnyMachine>
void save_with(const AnyMachine& model, const Kernel& kernel, const std::filesystem::path& path) {
  check_storable(kernel);
  Sections sections;
  put_model(model, sections);
  save_sections(sections, path);
}

/// Gives `get` the sections of a file, and puts the file's name in front of its errors.
template <class Get>
auto load_with(const std::filesystem::path& path, const Get& get) {
  const Sections sections = load_sections(path);
  try {
    return get(sections);
  } catch (const InputError& error) {
    throw InputError(path.string() + ": " + error.what());
  }
}

}  // namespace gramian

#endif

// Export of whatever a model file holds, for the program and for Python.

#ifndef GRAMIAN_FRONT_EXPORT_H
#define GRAMIAN_FRONT_EXPORT_H

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "gramian/front/sections.h"

namespace gramian {

/// The files that an export to this path writes. Throws InputError for an unknown suffix.
std::vector<std::filesystem::path> exported_files(const std::filesystem::path& path);

/// As export_model() in export.h. If Python wrote the sections, the exported model has the labels
/// and the conventions of that estimator. `features` is the width of the rows, for a model that
/// does not record it, or else 0.
void export_sections(const Sections& sections, const std::filesystem::path& path,
                     std::size_t features = 0);

/// The bytes of an ONNX model that is to become a part of a larger one. Every name in it starts
/// with `prefix`. Its inputs and outputs of numbers are doubles, so that the caller can cast them.
std::string onnx_part(const Sections& sections, const std::string& prefix);

}  // namespace gramian

#endif

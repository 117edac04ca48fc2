#ifndef GRAMIAN_MODEL_FILE_H
#define GRAMIAN_MODEL_FILE_H

#include <filesystem>

#include "gramian/model.h"

namespace gramian {

/// Writes gramian's own format, which keeps every value exactly. The file is replaced whole or not
/// at all. Throws FileError.
void save_model(const Model& model, const std::filesystem::path& path);

/// Reads a model saved by this or an earlier release, from C++ or from Python. Throws FileError, or
/// InputError if the file is damaged or of a newer format.
Model load_model(const std::filesystem::path& path);

}  // namespace gramian

#endif

#ifndef GRAMIAN_EXPORT_H
#define GRAMIAN_EXPORT_H

#include <filesystem>

#include "gramian/compress.h"
#include "gramian/linear.h"
#include "gramian/logistic.h"
#include "gramian/model.h"
#include "gramian/perceptron.h"
#include "gramian/ridge.h"

namespace gramian {

class TableModel;

/// Writes a model in a form that predicts without this library. The suffix of `path` picks the
/// form: ".c" or ".h" for C99, which writes both files, or ".onnx". A file is replaced whole or not
/// at all.
///
/// The exported model answers as the Python estimator of the same model does, so the classes of a
/// `Model` rise. docs/reference/export.md has the details. Throws FileError, or InputError naming
/// the kernel or the column that cannot be exported.
void export_model(const Model& model, const std::filesystem::path& path);
void export_model(const RidgeModel& model, const std::filesystem::path& path);
void export_model(const LogisticModel& model, const std::filesystem::path& path);
void export_model(const PerceptronModel& model, const std::filesystem::path& path);
void export_model(const LinearModel& model, const std::filesystem::path& path);
void export_model(const CompressedModel& model, const std::filesystem::path& path);
void export_model(const TableModel& model, const std::filesystem::path& path);

}  // namespace gramian

#endif

#ifndef GRAMIAN_LIBSVM_FORMAT_H
#define GRAMIAN_LIBSVM_FORMAT_H

#include <filesystem>

#include "gramian/context.h"
#include "gramian/data.h"
#include "gramian/model.h"

namespace gramian {

/// The index that a LIBSVM file gives to column 0. It is never guessed, since a guess can differ
/// between a training file and its test file.
enum class FirstIndex { zero, one };

/// Reads `label index:value ...` lines, plain or compressed with gzip, bzip2 or xz.
/// Throws FileError, or InputError naming the file, the line and the cause.
Dataset read_libsvm_data(const std::filesystem::path& path, FirstIndex first = FirstIndex::one,
                         const Context& context = {});

/// Reads a LIBSVM model file. Throws as read_libsvm_data does.
Model load_libsvm_model(const std::filesystem::path& path, FirstIndex first = FirstIndex::one,
                        const Context& context = {});

/// Writes a model that LIBSVM can load, with exact numbers. The file is replaced whole or not at
/// all. Throws FileError, or InputError if LIBSVM has no way to say this model.
void save_libsvm_model(const Model& model, const std::filesystem::path& path,
                       FirstIndex first = FirstIndex::one, const Context& context = {});

}  // namespace gramian

#endif

#ifndef GRAMIAN_EXPORT_ONNX_ONNX_MODEL_H
#define GRAMIAN_EXPORT_ONNX_ONNX_MODEL_H

#include <string>

#include "export/portable_model.h"

namespace gramian {

struct OnnxOptions {
  std::string prefix = {};   ///< Starts every name.
  bool all_doubles = false;  ///< Whether inputs and outputs of numbers are doubles, and not floats.
};

/// The bytes of an ONNX file. Throws InputError if it would be too large.
std::string write_onnx(const PortableModel& model, const OnnxOptions& options);

}  // namespace gramian

#endif

#ifndef GRAMIAN_EXPORT_C_C_FILES_H
#define GRAMIAN_EXPORT_C_C_FILES_H

#include <string>

#include "export/portable_model.h"

namespace gramian {

struct CFiles {
  std::string source;
  std::string header;
};

/// The text of STEM.c and STEM.h. Throws InputError for a stem that an #include cannot name.
CFiles write_c(const PortableModel& model, const std::string& stem);

}  // namespace gramian

#endif

#ifndef GRAMIAN_EXPORT_C_C_FILES_H
#define GRAMIAN_EXPORT_C_C_FILES_H

#include <string>
#include <string_view>

#include "export/portable_model.h"

namespace gramian {

/// Both files start with this, so a later export can tell them from a user's own.
constexpr std::string_view c_file_mark = "/* A model exported by gramian";

struct CFiles {
  std::string source;
  std::string header;
};

/// The text of STEM.c and STEM.h. Throws InputError for a stem that an #include cannot name.
CFiles write_c(const PortableModel& model, const std::string& stem);

}  // namespace gramian

#endif

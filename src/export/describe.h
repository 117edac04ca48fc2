#ifndef GRAMIAN_EXPORT_DESCRIBE_H
#define GRAMIAN_EXPORT_DESCRIBE_H

#include "export/export_source.h"
#include "export/portable_model.h"

namespace gramian {

/// Throws InputError, naming the kernel or the column, for a model that cannot be exported.
PortableModel describe_for_export(const ExportSource& source);

}  // namespace gramian

#endif

// The parts of an exported C file, in their order in it. Each may use what the earlier ones define.
// The file starts with the types `real` and `feature`, and the counts WIDTH and FUNCTIONS.

#ifndef GRAMIAN_EXPORT_C_C_PARTS_H
#define GRAMIAN_EXPORT_C_C_PARTS_H

#include "export/c/c_text.h"
#include "export/portable_model.h"

namespace gramian {

/// For inputs that are encoded: encode(inputs, x), and the public names of the columns.
void add_c_encoding(const PortableInputs& inputs, CText& c);

/// struct row, start_row(row, x) and kernel(row, centre).
void add_c_kernel(const PortableSums& sums, CText& c);

/// sum_functions(x, values).
void add_c_sums(const PortableSums& sums, CText& c);

/// The public functions that predict. They call evaluate(inputs, values).
void add_c_answers(const PortableModel& model, CText& c);

void add_c_self_test(const PortableModel& model, CText& c);

/// The whole of the header.
void add_c_header(const PortableModel& model, CText& c);

}  // namespace gramian

#endif

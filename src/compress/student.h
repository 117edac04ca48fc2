#ifndef GRAMIAN_COMPRESS_STUDENT_H
#define GRAMIAN_COMPRESS_STUDENT_H

#include <optional>

#include "base/runtime.h"
#include "model/predictor.h"

namespace gramian {

/// A machine that applies the teacher's kind of rule to a student's functions, which are `factor`
/// times the teacher's scores. On these rows its probabilities are calibrated to the teacher's,
/// and a detector's boundary is set.
Predictor student_machine(const Expansion& functions, double factor, const Predictor& teacher,
                          const Rows& rows, const Runtime& runtime);

/// A linear machine needs one vector for each function: its weights. This is the same machine on
/// those, or nothing if its kernel is not linear or it has cells.
std::optional<Predictor> on_weight_vectors(const Predictor& machine);

}  // namespace gramian

#endif

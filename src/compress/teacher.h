#ifndef GRAMIAN_COMPRESS_TEACHER_H
#define GRAMIAN_COMPRESS_TEACHER_H

#include "base/runtime.h"
#include "model/predictor.h"

namespace gramian {

// Compression is distillation: a small model, the student, learns to give the answers of a large
// one, the teacher. These functions hide what kind of machine the teacher is.

bool is_one_class(const Predictor& machine);
/// A one-class machine is not a classifier, even if a table has named its two sides.
bool is_classifier(const Predictor& machine);
bool gives_probabilities(const Predictor& machine);

/// A classifier's score for each class, of which the largest wins, or for two classes one score
/// that is positive for the second. Other machines give the values of their functions. Both may be
/// computed in float.
Matrix teacher_scores(const Predictor& teacher, const Rows& rows, const Runtime& runtime);

/// The labels of Predictor::evaluate(). A classifier computes a row in float wherever that is sure
/// to give the same class.
std::vector<double> labels_of(const Predictor& machine, const Rows& rows, const Context& context);

/// The size of the centres and their coefficients, in double precision.
std::size_t bytes_of(const Expansion& functions);

}  // namespace gramian

#endif

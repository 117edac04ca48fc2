#ifndef GRAMIAN_LEARN_PCA_CENTRED_SPECTRUM_H
#define GRAMIAN_LEARN_PCA_CENTRED_SPECTRUM_H

#include "gramian/pca.h"
#include "linalg/leading_eigenpairs.h"

namespace gramian {

/// The leading eigenpairs of a Gram matrix whose rows and columns have been centred.
struct CentredSpectrum {
  EigenSolution solution;
  Eigen::VectorXd means;  ///< Of each row, before the centring.
  double noise = 0;       ///< An eigenvalue of this size may be nothing but rounding.
};

/// Whether to factorise rather than iterate. Throws InputError if neither fits the memory budget.
bool should_factorise(std::size_t rows, std::size_t wanted, const Runtime& runtime);

CentredSpectrum factorise_centred(const Gram& gram, std::size_t wanted, const Runtime& runtime);

CentredSpectrum iterate_centred(const Gram& gram, std::size_t wanted, const PcaOptions& options,
                                const Runtime& runtime);

}  // namespace gramian

#endif

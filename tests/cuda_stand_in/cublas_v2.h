// The part of cuBLAS that the back end uses, under cuBLAS's own names.
#ifndef GRAMIAN_TESTS_CUDA_STAND_IN_CUBLAS_V2_H
#define GRAMIAN_TESTS_CUDA_STAND_IN_CUBLAS_V2_H

#include "cuda_runtime.h"

enum cublasStatus_t { CUBLAS_STATUS_SUCCESS, CUBLAS_STATUS_ALLOC_FAILED };
enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T };

using cublasHandle_t = struct cublasContext*;

const char* cublasGetStatusString(cublasStatus_t status);
cublasStatus_t cublasCreate(cublasHandle_t* handle);
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream);
cublasStatus_t cublasDestroy(cublasHandle_t handle);

namespace gramian::stand_in {
/// c = alpha · op(a) · op(b) + beta · c, all column-major. The result is m by n.
template <class T>
cublasStatus_t gemm(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m,
                    int n, int k, const T* alpha, const T* a, int lda, const T* b, int ldb,
                    const T* beta, T* c, int ldc);
}  // namespace gramian::stand_in

constexpr auto cublasSgemm = gramian::stand_in::gemm<float>;
constexpr auto cublasDgemm = gramian::stand_in::gemm<double>;

#endif

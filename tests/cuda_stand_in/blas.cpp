// cuBLAS's handles and its matrix product.
#include "cublas_v2.h"
#include "driver.h"
#include "stand_in.h"

struct cublasContext {
  int device;
  cudaStream_t stream = nullptr;
};

namespace gramian::stand_in {
namespace {

/// A column-major matrix, seen through its operation.
template <class T>
class MatrixView {
 public:
  MatrixView(T* values, cublasOperation_t op, int rows, int columns, int stride)
      : values_(values),
        row_step_(op == CUBLAS_OP_N ? 1 : stride),
        column_step_(op == CUBLAS_OP_N ? stride : 1) {
    require(stride >= (op == CUBLAS_OP_N ? rows : columns),
            "a leading dimension must be at least the stored matrix's height");
    require_device_memory(values, (offset(rows - 1, columns - 1) + 1) * sizeof(T));
  }

  T& operator()(int row, int column) const { return values_[offset(row, column)]; }

 private:
  [[nodiscard]] std::size_t offset(int row, int column) const {
    return row * row_step_ + column * column_step_;
  }

  T* values_;
  std::size_t row_step_;
  std::size_t column_step_;
};

}  // namespace

template <class T>
cublasStatus_t gemm(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m,
                    int n, int k, const T* alpha, const T* a, int lda, const T* b, int ldb,
                    const T* beta, T* c, int ldc) {
  const std::lock_guard lock(driver_mutex);
  require(handle->device == current_device, "a handle must be used on the device that made it");
  require_current_device(handle->stream);
  if (call_fails()) return CUBLAS_STATUS_ALLOC_FAILED;
  // cuBLAS reads the two factors before it returns.
  enqueue(handle->stream, [=, factor = *alpha, kept = *beta] {
    const MatrixView left(a, op_a, m, k, lda);
    const MatrixView right(b, op_b, k, n, ldb);
    const MatrixView out(c, CUBLAS_OP_N, m, n, ldc);
    for (int j = 0; j < n; ++j) {
      for (int i = 0; i < m; ++i) {
        T sum = 0;
        for (int p = 0; p < k; ++p) sum += left(i, p) * right(p, j);
        // With a beta of zero, the output need not hold numbers yet.
        out(i, j) = factor * sum + (kept == 0 ? 0 : kept * out(i, j));
      }
    }
  });
  return CUBLAS_STATUS_SUCCESS;
}

template cublasStatus_t gemm(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                             const float*, const float*, int, const float*, int, const float*,
                             float*, int);
template cublasStatus_t gemm(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                             const double*, const double*, int, const double*, int, const double*,
                             double*, int);

}  // namespace gramian::stand_in

using namespace gramian::stand_in;

const char* cublasGetStatusString(cublasStatus_t status) {
  return status == CUBLAS_STATUS_SUCCESS ? "no error" : "out of memory";
}

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  const std::lock_guard lock(driver_mutex);
  if (call_fails()) return CUBLAS_STATUS_ALLOC_FAILED;
  *handle = new cublasContext{current_device};
  ++usage.open_resources;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  const std::lock_guard lock(driver_mutex);
  delete handle;
  --usage.open_resources;
  return CUBLAS_STATUS_SUCCESS;
}

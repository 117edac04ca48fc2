// Prints cuBLAS's float32 rate in FLOP/s on large square matrices, in the fastest of its layouts.
#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

namespace {

void check(int status) {
  if (status == 0) return;
  std::fprintf(stderr, "a CUDA or cuBLAS call failed with status %d\n", status);
  std::exit(1);
}

}  // namespace

int main() {
  constexpr int size = 8192;
  constexpr std::size_t entries = std::size_t{size} * size;
  std::vector<float> values(entries);
  std::minstd_rand random(1);
  for (float& value : values) value = std::uniform_real_distribution<float>(-1, 1)(random);
  float* matrices[3] = {};
  for (float*& matrix : matrices) {
    check(cudaMalloc(&matrix, entries * sizeof(float)));
    check(cudaMemcpy(matrix, values.data(), entries * sizeof(float), cudaMemcpyHostToDevice));
  }
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle));
  const float one = 1;
  const float zero = 0;
  double best = 0;
  for (const cublasOperation_t left : {CUBLAS_OP_N, CUBLAS_OP_T}) {
    for (const cublasOperation_t right : {CUBLAS_OP_N, CUBLAS_OP_T}) {
      std::vector<double> times(7);
      for (double& time : times) {
        const auto start = std::chrono::steady_clock::now();
        check(cublasSgemm(handle, left, right, size, size, size, &one, matrices[0], size,
                          matrices[1], size, &zero, matrices[2], size));
        check(cudaDeviceSynchronize());
        time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
      }
      std::sort(times.begin(), times.end());
      best = std::max(best, 2.0 * entries * size / times[times.size() / 2]);
    }
  }
  std::printf("%g\n", best);
}

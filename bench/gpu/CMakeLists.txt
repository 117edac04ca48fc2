# What is compiled on the GPU's own machine: the back end, and the yardstick for its tiles.
cmake_minimum_required(VERSION 3.24)
set(CMAKE_CUDA_ARCHITECTURES native CACHE STRING "")
project(gramian_gpu_check LANGUAGES CXX CUDA)
find_package(CUDAToolkit REQUIRED)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_subdirectory(../../src/gram/cuda back_end)
add_executable(sgemm_rate sgemm_rate.cu)
target_link_libraries(sgemm_rate PRIVATE CUDA::cublas)

# The CUDA back end needs nothing else of gramian but a few headers, so it also builds on its own.
cmake_minimum_required(VERSION 3.21)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # Machine code for Hopper, and PTX that the driver compiles for any other GPU since Turing.
  set(CMAKE_CUDA_ARCHITECTURES 90-real 75-virtual)
endif()
project(gramian_cuda LANGUAGES CXX CUDA)
find_package(CUDAToolkit 12 REQUIRED)

add_library(gramian_cuda MODULE cuda_accelerator.cu)
target_include_directories(gramian_cuda PRIVATE ../.. ../../../include)
target_link_libraries(gramian_cuda PRIVATE CUDA::cublas)
# CMake before 3.25.2 does not know that nvcc has C++20.
set_target_properties(gramian_cuda PROPERTIES CUDA_STANDARD 17 CUDA_VISIBILITY_PRESET hidden
  INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR})

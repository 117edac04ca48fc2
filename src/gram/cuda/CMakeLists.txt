# The CUDA back end needs nothing else of gramian but a few headers, so it also builds on its own.
cmake_minimum_required(VERSION 3.21)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # The driver can compile this PTX for any GPU from Turing on.
  set(CMAKE_CUDA_ARCHITECTURES 75-virtual)
  # The machine code for Ampere, Ada and Hopper comes from the same PTX, since the source uses nothing
  # newer. In CMake's own list, each GPU would have the source compiled again.
  set(machine_code "--generate-code=arch=compute_75,code=[sm_80,sm_86,sm_89,sm_90]")
endif()
project(gramian_cuda LANGUAGES CXX CUDA)
find_package(CUDAToolkit 12 REQUIRED)

add_library(gramian_cuda MODULE cuda_accelerator.cu)
target_include_directories(gramian_cuda PRIVATE ../.. ../../../include)
target_compile_options(gramian_cuda PRIVATE ${machine_code})
target_link_libraries(gramian_cuda PRIVATE CUDA::cublas)
# CMake before 3.25.2 does not know that nvcc has C++20.
set_target_properties(gramian_cuda PROPERTIES CUDA_STANDARD 17 CUDA_VISIBILITY_PRESET hidden
  INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR})

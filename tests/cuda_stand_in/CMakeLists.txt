# The real CUDA back end, compiled for the host against this folder's stand-in for CUDA.
add_library(cuda_stand_in STATIC back_end.cpp blas.cpp driver.cpp fiber.cpp launch.cpp memory.cpp)
target_include_directories(cuda_stand_in PRIVATE . INTERFACE ..)
target_link_libraries(cuda_stand_in PRIVATE gramian_internal)
gramian_compile_by_folder(cuda_stand_in)
target_compile_options(cuda_stand_in PRIVATE
  # The kernels have nvcc's `#pragma unroll`, and read four values at once through a cast.
  -Wno-unknown-pragmas -fno-strict-aliasing
  # A fortified _longjmp refuses to go to another stack.
  -U_FORTIFY_SOURCE)
if(sanitizers)
  # Unlike the other tests, the kernels run for long. SHELL keeps CMake from dropping a repeated -O1.
  target_compile_options(cuda_stand_in PRIVATE SHELL:-O1)
endif()

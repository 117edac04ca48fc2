# The libraries are static, so their users link what they link.
include(CMakeFindDependencyMacro)
# Libraries that the build downloaded are linked from where it put them.
list(PREPEND CMAKE_PREFIX_PATH @bundle_prefix@)
find_dependency(hwy)
find_dependency(TBB)
find_dependency(fmt)
find_dependency(Threads)
if(NOT gramian_FIND_COMPONENTS STREQUAL "core")
  find_dependency(LibArchive)
  find_dependency(ZLIB)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/gramianTargets.cmake)
